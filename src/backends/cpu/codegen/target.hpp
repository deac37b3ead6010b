// The processor that code is generated for.
#pragma once

#include <string>

#include "compiler/machine.hpp"

namespace weft::cpu {

struct Target {
  std::string triple;
  std::string processor;
  std::string features;  // In LLVM's syntax, such as "+avx2,-avx512f".
  int vector_bits = 128;
  bool is_x86 = false;
};

/// The host at the given vector width. With 0, the width is WEFT_VECTOR_BITS or else the host's widest.
/// A narrower width also gives up AVX-512's other instructions, so the code is what a narrower processor would get.
Target host_target(int vector_bits);

/// With the caches that the host reports.
compiler::Processor describe_host(const Target& target);

}  // namespace weft::cpu
