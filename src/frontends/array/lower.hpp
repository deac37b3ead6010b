// From lazy arrays to the IR: one Map an operation, with a*b+c contracted. Fusing them is the compiler's job.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ir/program.hpp"
#include "weft/array.hpp"

namespace weft::lazy {

using NamedArray = std::pair<std::string, Array>;

/// The program from these input ports, in order, to these outputs. Arrays of data are copied into it.
/// With `statements`, which is a `sequence` (see regions.hpp), the definitions keep its order.
ir::Program lower(std::span<const Array> inputs, std::span<const NamedArray> outputs,
                  const std::optional<Array>& statements = {});

/// A program to be run once, and the buffers to give to its inputs.
struct ClosedProgram {
  ir::Program program;
  std::vector<std::pair<std::string, Buffer>> arguments;
};

/// Data becomes inputs, and long extents parameters, so that other values and lengths give the same kernels.
ClosedProgram lower_closed(std::span<const NamedArray> outputs);

}  // namespace weft::lazy
