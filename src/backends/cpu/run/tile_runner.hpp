// Computing one tile of a kernel.
#pragma once

#include <memory>
#include <vector>

#include "backends/cpu/run/geometry.hpp"

namespace weft::cpu {

/// One thread's scratch memory, and the code that drives the stage functions over it.
///
/// It works back from the tile to the part of each stage that is needed, and then computes those parts in order.
/// Each part is split into an interior, which reads arrays in place, and borders, which read padded copies.
class TileRunner {
 public:
  struct Stores {
    bool streams = false;          // Whether they pass the caches by.
    const Held* window = nullptr;  // Where the values of an update or a sum go, if not to scratch.
  };

  /// Returns the tile's values, densely, if they are in scratch; they last until the next call.
  const std::byte* run(const Geometry& geometry, const Box& tile, const Stores& stores);
  /// For a last stage that sums its values (see Layout). Returns that box of the totals, densely, until the next call.
  const std::byte* sum(const Geometry& geometry, const Box& tile, const Box& totals);
  /// For the contracted arrays of a band. It lasts until the next call of this.
  std::byte* band_memory(std::size_t bytes) { return band_.reserve(bytes); }

 private:
  class Scratch {
   public:
    std::byte* reserve(std::size_t bytes);

   private:
    std::shared_ptr<std::byte> data_;
    std::size_t size_ = 0;
  };

  struct StageState {
    std::array<std::vector<Span>, ir::max_rank> needs;
    Box arcs;
    bool is_needed = false;
    std::vector<Held> results;
  };

  void find_arcs(std::size_t stage);
  void note_needs(std::size_t stage);
  void hold_results(std::size_t stage);
  void compute_pieces(std::size_t stage, Box& box, std::size_t axis);
  void compute(std::size_t stage, Box box);
  void call(std::size_t stage, const Box& box);
  void pass_access(std::size_t stage, std::size_t which, const Box& box);
  void pass_operand(std::size_t place, const Held& held, const Box& box, const Point& extents, std::size_t rank,
                    std::size_t element_size);
  void merge_axes(std::size_t stage);

  const Geometry* geometry_ = nullptr;
  std::vector<StageState> states_;
  std::vector<Scratch> slots_;
  std::vector<Scratch> pads_;
  Scratch totals_;
  Scratch band_;
  std::vector<std::int64_t> arguments_;
  Stores stores_;
};

}  // namespace weft::cpu
