// Interval arithmetic on positions, once the variables are known.
#pragma once

#include <optional>
#include <span>

#include "ir/interpreter.hpp"
#include "runtime/ranges/range.hpp"

namespace weft::runtime {

/// A range that holds every value of an int64 expression over an array of these extents, none of which is 0. Nothing
/// where it would be too wide to compute with.
std::optional<Range> bounds_of(const ir::Graph& graph, ir::Expr position, const ir::Frame& frame,
                               const ir::Point& extents);

}  // namespace weft::runtime
