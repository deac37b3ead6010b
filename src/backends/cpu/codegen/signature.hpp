// How generated code is called.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compiler/plan.hpp"

namespace weft::cpu {

using compiler::Layout;

/// Computes a box of one stage. It has no code for edges, tiles or threads: every position that it reads must be there.
using StageFunction = void (*)(const std::int64_t* arguments);

/// The layout of a stage function's arguments. The operands are the stage's accesses and then its results; each is the
/// address that position 0 would have, followed by a stride in elements for each axis. An axis that has only short axes
/// after it must be dense, since that stride is compiled in.
struct Signature {
  /// Whether to write the results with non-temporal stores.
  static constexpr std::size_t streaming = 0;
  static constexpr std::size_t begin(std::size_t axis) { return 1 + 2 * axis; }
  static constexpr std::size_t end(std::size_t axis) { return 2 + 2 * axis; }

  Layout layout;
  std::vector<std::size_t> operands;
  std::vector<ir::VariableId> variables;  // They come last.
  std::size_t size = 0;
};

}  // namespace weft::cpu
