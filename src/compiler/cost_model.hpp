// The cost model: the numbers by which the passes and the Schedule choose, for a machine. None changes a result.
//
// Costs are in additions. `ir::info` has that of each operation, and measure.hpp sums them over an expression.
#pragma once

#include <algorithm>
#include <cstdint>

#include "compiler/machine.hpp"

namespace weft::compiler::cost {

// Fusion

/// Of storing an element and loading it again.
constexpr std::int64_t memory_pass = 8;
constexpr std::int64_t gather = 8;
/// Of a single number that each of its readers computes for itself.
constexpr std::int64_t max_repeated_scalar = 32;
/// A generated vector that costs more than this is worth its memory.
constexpr std::int64_t max_regenerated = 64;
/// A costlier value of a masked assignment is better computed for the chosen elements alone, which may be few.
constexpr std::int64_t max_predicated = 128;
/// For each element of a row in a loop nest. A heavier kernel is better launched, to run on all threads.
constexpr std::int64_t max_in_nest = 256;
/// Two loops become one if that spares this much in an iteration, and leaves no more than so many values to carry.
constexpr std::int64_t least_shared_by_loops = 12;
constexpr std::size_t max_fused_slots = 6;

// Blocks of vectors

constexpr std::int64_t cache_line = 64;
/// The most operations in one block, which bounds compile time.
constexpr std::int64_t max_block_size = 1600;
/// The most in a stage that sums its own values. A larger one gains too little for the time to compile it.
constexpr std::int64_t max_summed_size = 128;
/// In bytes. A reduction only reads, and by itself keeps too few loads in flight to use all of the memory's bandwidth.
/// Down the columns, a tile has only a few pages of each row.
constexpr int prefetch_along_rows = 3072;
constexpr int prefetch_down_columns = 512;
/// The iterations that are run again where a speculation fails: enough to hide the test for that.
constexpr int speculated_iterations = 256;

// Tiles

/// Enough to hide a tile's set-up, and little enough to balance.
constexpr double tile_work = 1 << 23;
/// To wake other threads for less, which is about 20 microseconds' worth, would only lose time.
constexpr double min_parallel_work = 1 << 20;
/// A map this small is one tile, whatever its shape: to choose another would take a tenth of its time.
constexpr std::int64_t single_tile_elements = 4096;
/// What an element is taken to read and write, beside its stages' scratch.
constexpr std::int64_t streamed_bytes_per_element = 8;
/// A tile is at least this many times as long as the halo that it computes again.
constexpr std::int64_t inner_halo_factor = 8;
constexpr std::int64_t outer_halo_factor = 4;
constexpr std::int64_t min_row_length = 256;
/// A tile of one row would do nothing for a reduction down the columns.
constexpr std::int64_t reduced_rows = 8;
constexpr std::int64_t transposed_rows = 64;

/// A tile's scratch and its rows of input and output share the second-level cache. Past the limit, a larger tile saves
/// nothing, and balances worse. A band is sized alike.
constexpr std::int64_t tile_bytes(const Processor& processor) {
  return std::min<std::int64_t>(processor.second_cache * 3 / 4, 384 << 10);
}
/// The elements of the rows that a stencil reads again, which should still be in that cache.
constexpr std::int64_t window_elements(const Processor& processor) { return tile_bytes(processor) / 3; }
/// A tile that is read again at once, by a reduction or an update, stays in the first-level cache.
constexpr std::int64_t passed_on_elements(const Processor& processor) { return processor.first_cache / 8; }
/// So do the float64 totals of a stage that sums, in half of it.
constexpr std::int64_t totals_in_tile(const Processor& processor) { return processor.first_cache / 16; }
/// A very large cache is shared with many other cores.
constexpr std::int64_t usable_last_cache(const Processor& processor) {
  return std::min<std::int64_t>(processor.last_cache, 32 << 20);
}
/// Results this large would leave the caches before anything read them, so they are written past the caches, which
/// saves reading the old contents first.
constexpr std::int64_t min_streamed_bytes(const Processor& processor) { return usable_last_cache(processor) * 3 / 4; }

// Bands and wavefronts

/// Where the thinnest band would be so many times too large, the kernels run one after another.
constexpr std::int64_t max_band_excess = 4;
/// What one step of a wavefront touches. With the rows that trail it, that should stay in the last-level cache.
constexpr std::int64_t wavefront_bytes(const Processor& processor) { return usable_last_cache(processor) / 8; }
/// Launches that touch no more than this in all find it in that cache anyway.
constexpr std::int64_t cached_bytes(const Processor& processor) { return usable_last_cache(processor) / 2; }

}  // namespace weft::compiler::cost
