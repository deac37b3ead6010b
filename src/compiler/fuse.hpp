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
  /// Keyed by the definition at whose place in the program the kernel runs. Each stage has its shape, results and halo;
  /// its values still load the arrays that are to be inlined.
  std::map<std::size_t, Kernel> kernels;
  std::vector<bool> inlined;  // By definition.
};

Fusion fuse(ir::Program& program, const Machine& machine);

}  // namespace weft::compiler
