// Running a kernel on all ranks, as its Sharding says.
#pragma once

#include <deque>

#include "runtime/shards/shard_store.hpp"
#include "runtime/shards/sharding.hpp"

namespace weft::runtime {

/// One launch, whose transfers are under way.
class ShardLaunch {
 public:
  ShardLaunch(Cluster& on, ShardStore& store, ShardKernel& of, Sharding& as);

  const ir::Program& program() const { return arrays.program(); }
  /// For a method that has no pieces: just what this rank needs of an input, if anything.
  std::optional<Block> input(std::size_t which);
  void run(Piece& piece, std::span<const Block> outputs) { run(piece, piece.variant->code, {}, outputs); }
  /// The `inputs` come before the operands.
  void run(Piece& piece, LocalProgram& code, std::vector<Block> inputs, std::span<const Block> outputs);
  /// New blocks for the outputs of the piece's program.
  std::vector<Block> outputs_for(const Piece& piece, const Box& box) const;
  /// Makes a program for this kernel once, and runs it.
  void run_helper(const std::string& name, const std::function<ir::Program()>& make,
                  std::span<const ir::Bits> variables, std::span<const Block> inputs, std::span<const Block> outputs);
  /// Gives a result its block, which has the sharding's layout.
  void put(std::size_t result, Block block);
  void wait();

  Cluster& cluster;
  ShardStore& arrays;
  ShardKernel& kernel;
  Sharding& sharding;

 private:
  std::deque<Fetch> fetches_;
};

/// What a rank has computed of the kernels that were split.
struct Effort {
  double cost = 0;
  double seconds = 0;
};

class Launcher {
 public:
  Launcher(Cluster& cluster, Partitioner& partitioner, ShardStore& arrays);

  /// An update's result must have been handed its base, if it is in place.
  void launch(ShardKernel& kernel);
  Sharder& sharder() { return sharder_; }

  /// Since the last call.
  Effort take_effort();
  /// Times a little of a long kernel that needs nothing from other ranks, or gives nothing on any rank.
  std::optional<Effort> sample(ShardKernel& kernel);
  /// By rank: its items of the costliest kernel so far.
  std::vector<std::int64_t> items() const;

 private:
  void run(ShardKernel& kernel, Sharding& sharding);

  Cluster& cluster_;
  Partitioner& partitioner_;
  ShardStore& arrays_;
  Sharder sharder_;
  Effort effort_;
  double backlog_seconds_ = cluster_.device.totals().backlog_seconds;
  double heaviest_ = -1;
  SharedLayout heaviest_work_;
};

}  // namespace weft::runtime
