// The sharding pass. For one kernel, once the run's sizes and its operands' layouts are known, it decides which box
// each rank computes, what must travel first, and how the results are joined. It moves no data, so `explain` runs it
// too.
#pragma once

#include "runtime/shards/shard_kernel.hpp"
#include "runtime/shards/transfer.hpp"

namespace weft::runtime {

/// One launch of a variant by one rank.
struct Piece {
  ShardKernel::Variant* variant;
  Box range;               // The part of the iteration space that it is for.
  Box window;              // What it computes: the range with a halo, whose results are wrong.
  ir::Frame own;           // The variant's parameters.
  std::vector<Box> needs;  // By operand.
  bool waits = true;       // If not, it takes its operands as they are at hand.
};

struct Sharding {
  enum class Method : std::uint8_t {
    in_steps,  // The kernel's `steps` run in its place.
    in_parts,  // Each rank computes a box of the results.
    update,
    // These go across the ranks, each in a way of its own.
    reduce,
    scan,
    select,
    sort,
    fourier,
    compact,
    scatter,
    update_at,
    lookup,
  };

  struct Input {
    ir::ArrayId array;
    Transfer transfer;
    std::optional<Box> need;  // This rank's.
    bool is_kept = false;     // It is gathered whole, and stays replicated.
  };

  Method method;
  double cost = 0;
  Grid grid{};          // With no axes, every rank does it all, or else the first.
  SharedLayout work{};  // Of the iteration space.
  SharedLayout result{};
  std::vector<Input> inputs{};  // By operand.
  std::vector<Piece> pieces{};  // Those that do not wait come first.

  // What it holds for.
  int version = 0;
  std::vector<ir::Bits> geometry{};
  std::vector<SharedLayout> layouts{};
};

class Sharder {
 public:
  using LayoutOf = std::function<const SharedLayout&(ir::ArrayId)>;

  /// The frame and the layouts are those of the run, as they are at each call.
  Sharder(const ir::Program& program, const ClusterTraits& traits, int rank, Partitioner& partitioner,
          const ir::Frame& frame, LayoutOf layout_of)
      : program_(program),
        traits_(traits),
        rank_(rank),
        partitioner_(partitioner),
        frame_(frame),
        layout_of_(std::move(layout_of)) {}

  /// It is kept in the kernel, and made again only if what it rests on has changed. An update's base must then be given
  /// the result's layout.
  Sharding& operator()(ShardKernel& kernel);
  /// Where an array is best kept that no kernel has placed: in shards, unless it is small.
  SharedLayout resting_layout(ir::ArrayId array, const Extents& extents);
  /// For timing: a piece of a sharding that has no transfers.
  Piece piece_for(ShardKernel& kernel, const Sharding& sharding, const Box& range) const;

 private:
  Sharding shard(ShardKernel& kernel);
  Sharding shard_update(ShardKernel& kernel, double cost);
  Sharding shard_across(const ShardKernel& kernel, Sharding sharding) const;
  Sharding shard_in_parts(ShardKernel& kernel, Sharding sharding, const std::vector<int>& axes) const;
  std::vector<SplitChoice> choices_for(const compiler::Kernel& kernel, const Extents& space) const;
  bool gathers_from_much(const ShardKernel& kernel, const Sharding& sharding) const;
  void add_input(Sharding& sharding, ir::ArrayId array, const Layout& layout,
                 const std::vector<std::optional<Box>>& needs) const;
  Extents measure(const ir::Shape& shape) const;

  const ir::Program& program_;
  const ClusterTraits& traits_;
  int rank_;
  Partitioner& partitioner_;
  const ir::Frame& frame_;
  LayoutOf layout_of_;
};

/// The box of a kernel's results that a box of its iteration space gives.
Box result_box(const PartProgram& part, const Box& in_space, const Extents& result);

/// Whether the block holds enough for the operand, given what is needed of an array with these extents.
bool covers(const Box& block, const Operand& operand, const Box& need, const Extents& extents);

/// A range of a float sum must begin at a multiple of this along the axis. It is 0 for an axis that lies within a leaf.
std::int64_t leaf_along(const ir::Program& program, const ir::Reduce& reduce, const Extents& space, int axis);

}  // namespace weft::runtime
