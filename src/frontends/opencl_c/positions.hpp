// Decides when a wide part (see context.hpp) can be used without truncating it to its C type.
//
// Sums and products have the same low 32 bits in either width, so they can stay wide. The width matters only when a
// part is compared, divided or widened. A value that looks like an array position then keeps its 64 bits; anything
// else, such as a hash of the id, is first wrapped into its C type.
#pragma once

#include "frontends/opencl_c/context.hpp"

namespace weft::opencl_c {

/// The largest coefficients with which a polynomial of ids, sizes and loop counters still counts as a position.
struct PositionLimits {
  std::int64_t id_factor;
  std::int64_t counter_factor;
  bool adds_data;  // Whether a loaded or loop-carried value may be added to it.
};

/// Such a value overflows only if an array has about 2^31 elements, where C itself could not count them.
constexpr PositionLimits like_an_id{1, 64, false};
/// Also allows an id to be scaled, as by a vector's width.
constexpr PositionLimits like_an_offset{64, 64, false};
/// Also allows added data, and counters that step by rows. For `int` alone, whose overflow C leaves undefined.
constexpr PositionLimits like_an_index{64, 1 << 16, true};

bool is_position(const Context& context, const Polynomial& value, const PositionLimits& limits);

/// Whether the sum or product can stay wide. A loop-carried value may only have a small step added, or it could
/// overflow its C type unnoticed.
bool can_stay_wide(const ir::Graph& graph, ir::Expr result);

/// Simplifies `a / b * b + a % b` to `a`, as where a body splits its id into a row and a column and rejoins them.
ir::Expr with_quotients_joined(ir::Graph& graph, ir::Expr offset);

}  // namespace weft::opencl_c
