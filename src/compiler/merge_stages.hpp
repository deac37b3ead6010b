// Horizontal fusion inside a kernel.
#pragma once

#include "compiler/plan.hpp"

namespace weft::compiler {

/// Joins staged arrays of one shape that read the same array and not each other, such as the two outputs of a filter
/// bank, so that they share their loads. It needs the stages' final values, and comes before access analysis.
void merge_stages(const ir::Graph& graph, Kernel& kernel);

}  // namespace weft::compiler
