// What one range of a phase needs, in numbers.
#pragma once

#include <vector>

#include "ir/interpreter.hpp"
#include "runtime/ranges/phase.hpp"
#include "runtime/ranges/range.hpp"
#include "weft/arguments.hpp"

namespace weft::runtime {

struct Chunk {
  struct Part {
    Range held;   // Along the operand's axis. It lies within the array, unless the operand wraps.
    Range asked;  // The range that is read, before clipping to the array.
  };

  Range range;
  Range window;             // With the halo.
  std::vector<Part> parts;  // By operand.
  ir::Frame frame;          // The phase's parameters.
};

/// Cuts a phase into chunks, using the run's current sizes. A phase that runs whole has one item.
class Chunker {
 public:
  Chunker(const ir::Program& program, const compiler::Kernel& kernel, const Phase& phase, const ir::Frame& frame);

  std::int64_t items() const { return items_; }
  std::int64_t halo() const { return halo_; }
  /// The cost of all items, counted in additions.
  double cost() const { return cost_; }

  Chunk operator()(Range range) const;
  std::vector<Argument> parameters(const Chunk& chunk) const;

 private:
  Chunk::Part part_of(const Operand& operand, const ir::Frame& own) const;

  const Phase& phase_;
  const ir::Frame& frame_;
  ir::Frame imported_;
  std::int64_t items_ = 1;
  std::int64_t halo_ = 0;
  double cost_;
};

/// The number of elements, as a double because it may overflow an int64.
double volume_of(const ir::Graph& graph, const ir::Shape& shape, const ir::Frame& frame);
/// The cost of one launch of the kernel, counted in additions.
double cost_of(const ir::Program& program, const compiler::Kernel& kernel, const ir::Frame& frame);

}  // namespace weft::runtime
