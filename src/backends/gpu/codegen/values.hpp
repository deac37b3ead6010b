// Expressions as C statements.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "backends/gpu/codegen/dialect.hpp"
#include "backends/gpu/codegen/narrowing.hpp"
#include "backends/gpu/codegen/text.hpp"
#include "ir/graph.hpp"

namespace weft::gpu {

/// The elements ("places") that one thread computes together. Values that are the same for all of them are computed
/// once; the rest go in a loop over `u`, which the compiler unrolls or vectorises.
struct ThreadElements {
  ir::AxisSet varying = 0;  // The `index` nodes that depend on `u`. With none, there is one place and no loop.
  int elements_per_thread = 1;
  std::string loop{};      // The head of the loop.
  std::string prologue{};  // Declares those indices.
};

/// The local memory of a group whose threads all run the same code. Where an inner loop loads values that are the same
/// for every thread, each thread loads those of one iteration into local memory, and all threads read them from there.
struct LocalMemory {
  int threads;
  std::int64_t bytes_left;
  Text declarations{};
};

struct Printing {
  const ir::Graph& graph;
  const Dialect& dialect;
  ThreadElements places{};
  LocalMemory* sharing = nullptr;
  /// A load has one operand, its offset. By default it is `a7[offset]`.
  std::function<std::string(const ir::Node& load, const std::string& offset)> load{};
  Narrowing narrowing{};
};

/// Computes the roots, and calls `use` with their names at each place. The surrounding code must declare `at3` for
/// `index` node 3, and `p5` for variable 5.
void print_values(Text& text, const Printing& printing, std::span<const ir::Expr> roots,
                  const std::function<void(std::span<const std::string>)>& use);

std::string array_name(ir::ArrayId array);
std::string variable_name(std::size_t which);

}  // namespace weft::gpu
