// The processor that code is generated for.
#pragma once

#include <string>

namespace weft::cpu {

struct Target {
  std::string triple;
  std::string processor;
  std::string features;  // In LLVM's syntax, such as "+avx2,-avx512f".
  int vector_bits = 128;
  int vector_registers = 16;
  bool is_x86 = false;
};

/// The host at the given vector width. With 0, the width is WEFT_VECTOR_BITS or else the host's widest.
/// A narrower width also gives up AVX-512's other instructions, so the code is what a narrower processor would get.
Target host_target(int vector_bits);

}  // namespace weft::cpu
