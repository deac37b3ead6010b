// Outputs whose elements are not provably the work-items' own, as in `y[r * (w / 2) + c]`.
//
// Each work-item computes its element's value and position, and an UpdateAt puts them in place.
#pragma once

#include "ir/program.hpp"

namespace weft::opencl_c {

/// Whether the position is computed from ids, sizes and parameters alone. One that is read back must also be linear in
/// every id, as a row and a column are; `y[0] += x[i]` is a race, and is left to a driver.
bool can_scatter_to(const ir::Graph& graph, ir::Expr element, std::size_t rank, bool is_read);

/// Zeros of that shape, with each array of `values` written at the flat positions beside it. Those out of range are
/// ignored. All have the shape of the index space.
ir::ArrayId define_scatter(ir::Program& program, const ir::Shape& shape, std::span<const ir::ArrayId> values,
                           std::span<const ir::ArrayId> positions);

/// The most times that one of `size` places is among the positions, as an int32.
ir::Expr most_writes(ir::Program& program, ir::Expr size, std::span<const ir::ArrayId> positions);

}  // namespace weft::opencl_c
