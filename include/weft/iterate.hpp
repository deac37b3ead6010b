// Repeating a step over whole arrays, inside one run.
#pragma once

#include <functional>
#include <vector>

#include "weft/array.hpp"

namespace weft {

using IterationStep = std::function<std::vector<Array>(const std::vector<Array>& carried)>;

/// From the arrays before and after a step, a condition without axes.
using StopCondition = std::function<Array(const std::vector<Array>& before, const std::vector<Array>& after)>;

/// Starts from `initial` and computes `carried = step(carried)`, `count` times or until `stop` is true after a step.
///
/// The step may do anything with the arrays but make an extent from them, and must keep each one's shape and type.
/// Both functions are called once, to describe the loop.
std::vector<Array> iterate(const Extent& count, const std::vector<Array>& initial, const IterationStep& step,
                           const StopCondition& stop = {});

}  // namespace weft
