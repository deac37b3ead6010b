// Loops and branches inside one run. Each function that is given is called once, only to describe the work.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "weft/array.hpp"

namespace weft {

using IterationStep = std::function<std::vector<Array>(const std::vector<Array>& carried)>;
/// From the arrays before and after a step, a condition without axes.
using StopCondition = std::function<Array(const std::vector<Array>& before, const std::vector<Array>& after)>;

/// Starts from `initial` and computes `carried = step(carried)`, `count` times or until `stop` is true after a step.
/// The step may do anything with the arrays, but must keep each one's shape and type.
std::vector<Array> iterate(const Extent& count, const std::vector<Array>& initial, const IterationStep& step,
                           const StopCondition& stop = {}, const Caller& caller = {});

/// Starts from `initial` and computes `carried = step(i, carried)` for each i from `begin` up to, but not including,
/// `end`. The step must keep the shape and the type. With `update`, this is how to write a loop that assigns elements.
Array for_loop(const Extent& begin, const Extent& end, const Operand& initial,
               const std::function<Array(const Extent& i, const Array& carried)>& step);
std::vector<Array> for_loop_many(
    const Extent& begin, const Extent& end, const std::vector<Array>& initial,
    const std::function<std::vector<Array>(const Extent& i, const std::vector<Array>& carried)>& step,
    const Caller& caller = {});

/// The result of one arm, by a condition without axes. The other arm is not computed, and its checks are not made.
/// The two results are broadcast and promoted together, as in `where`.
Array branch(const Operand& condition, const std::function<Array()>& if_true, const std::function<Array()>& if_false);
std::vector<Array> branch_many(const Operand& condition, const std::function<std::vector<Array>()>& if_true,
                               const std::function<std::vector<Array>()>& if_false);

/// `batch(0)`, `batch(1)` and so on up to `count`, joined along their first axis, whose extent may depend on the data.
/// Only one batch is computed at a time, which bounds the memory that it takes to do so.
Array concatenate_batches(const Extent& count, const std::function<Array(const Array& number)>& batch,
                          const Caller& caller = {});

/// Both take the number of steps so far, too.
using WhileCondition = std::function<Array(const std::vector<Array>& carried, const Array& steps)>;
using WhileStep = std::function<std::vector<Array>(const std::vector<Array>& carried, const Array& steps)>;

/// For each element by itself, `while (condition(carried)) carried = step(carried)`, at most `limit` times.
/// The arrays are broadcast to one shape, and may be used only element by element, as in `fold`.
std::vector<Array> while_loop(const std::vector<Array>& initial, const WhileCondition& condition, const WhileStep& step,
                              const std::optional<Extent>& limit = {}, const Caller& caller = {});

}  // namespace weft
