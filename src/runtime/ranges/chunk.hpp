// What one range of a phase needs, in numbers.
#pragma once

#include "runtime/ranges/part_geometry.hpp"
#include "runtime/ranges/phase.hpp"

namespace weft::runtime {

struct Chunk {
  Range range;
  Range window;                           // With the halo.
  std::vector<PartGeometry::Need> parts;  // By operand.
  ir::Frame frame;                        // The phase's parameters.
};

/// Cuts a phase into chunks, using the run's current sizes. A phase that runs whole has one item.
class Chunker {
 public:
  Chunker(const ir::Program& program, const compiler::Kernel& kernel, const Phase& phase, const ir::Frame& frame)
      : phase_(phase), geometry_(program, kernel, phase, frame), cost_(cost_of(program, kernel, frame)) {}

  std::int64_t items() const { return phase_.cuts.empty() ? 1 : geometry_.items(0); }
  std::int64_t halo() const { return phase_.cuts.empty() ? 0 : geometry_.halo(0); }
  /// The cost of all items, counted in additions.
  double cost() const { return cost_; }

  Chunk operator()(Range range) const;

 private:
  const Phase& phase_;
  PartGeometry geometry_;
  double cost_;
};

}  // namespace weft::runtime
