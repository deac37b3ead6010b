// Fusion: deciding, for each Map, whether to inline it, stage it for each tile, or store it whole.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "compiler/machine.hpp"
#include "compiler/plan.hpp"

namespace weft::compiler {

/// The most operations in one stage. It bounds the size of every function that a device compiles,
/// which keeps compile time linear in the size of the program.
constexpr std::int64_t max_stage_size = 384;

struct Fusion {
  /// By the definition whose place each takes in the program's order. A stage has its shape, results and halo,
  /// and values that still load the arrays to be inlined.
  std::map<std::size_t, Kernel> kernels;
  std::vector<bool> inlined;  // By definition.
};

Fusion fuse(ir::Program& program, const Machine& machine);

}  // namespace weft::compiler
