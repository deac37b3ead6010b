// Stable sorts, and the keys that they share with selections and atomics.
#pragma once

#include "backends/gpu/codegen/script.hpp"

namespace weft::gpu {

/// `$key` is an unsigned integer of the type $K that sorts as the $T `x` does, with -0.0 below 0.0, unless that is NaN.
/// `$value` is the $T of the u64 `key`. `$all` is the greatest key, and `$nan` a NaN, or else 0.
Blanks key_blanks(DType type);

/// Counts `bin` in the local `bins`, unless it is negative. All threads must come to it. Most keys of a warp fall in
/// one bin as a rule, so its first thread counts for all that are like it.
constexpr std::string_view count_bin_form = R"(
  const bool is_like_first = bin == SHUFFLE(bin, 0);
  const u32 alike = VOTES(is_like_first);
  if (bin >= 0 && (THREAD % WARP == 0 || !is_like_first)) COUNT(bins[bin], is_like_first ? alike : 1U);)";

struct Sorted {
  ir::ArrayId values;
  ir::ArrayId positions;  // Empty unless they were asked for.
};

/// Sorts each row of the source's last axis into scratch arrays. It is little code, and suits short rows.
Sorted merge_sort(Script& script, ir::ArrayId source, bool with_positions);

/// Sorts a vector, with its positions, into scratch arrays.
Sorted sort_vector(Script& script, ir::ArrayId source);

/// Sorts a vector of positions into scratch arrays. Those that are not in [0, limit) become `limit`.
Sorted sort_positions(Script& script, ir::ArrayId positions, const Size& length, const Size& limit);

}  // namespace weft::gpu
