// When a wide part (see context.hpp) may be used as it is.
//
// Sums and products have the same low 32 bits in either width, so they can stay wide. The width shows only when a part
// is compared, divided or widened. A position is then taken in 64 bits, and anything else, such as a hash of the id, is
// first wrapped into its C type.
#pragma once

#include "frontends/opencl_c/context.hpp"

namespace weft::opencl_c {

/// How far a sum of products of ids, sizes and counters may stray from them and still count as a position.
struct PositionLimits {
  std::int64_t id_factor;
  std::int64_t counter_factor;
  bool adds_data;  // Whether a number that was read, or that a loop carries, may be added to it.
};

/// It overflows only if an array has about 2^31 elements, where C itself could not count them.
constexpr PositionLimits like_an_id{1, 64, false};
/// It may also count the lanes of vectors.
constexpr PositionLimits like_an_offset{64, 64, false};
/// It may also be a neighbour's, or a loop's over rows. For `int` alone, whose overflow C leaves undefined.
constexpr PositionLimits like_an_index{64, 1 << 16, true};

bool is_position(const Context& context, const Polynomial& value, const PositionLimits& limits);

/// Whether the sum or product can stay wide. What a loop carries may only be stepped, or it would grow unseen.
bool can_stay_wide(const ir::Graph& graph, ir::Expr result);

/// The offset with `a / b * b + a % b` made `a` again, as where a body finds its row and column and then its element.
ir::Expr with_quotients_joined(ir::Graph& graph, ir::Expr offset);

}  // namespace weft::opencl_c
