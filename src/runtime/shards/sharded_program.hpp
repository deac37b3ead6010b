// A program for the ranks of a cluster, which all run it at once, each on its shards of the arrays.
#pragma once

#include "runtime/array_files.hpp"
#include "runtime/executor.hpp"
#include "runtime/shards/cluster.hpp"
#include "runtime/shards/layout.hpp"
#include "runtime/shards/shard_kernel.hpp"

namespace weft::runtime {

/// The plan is the same whatever the ranks' devices. Each rank compiles its kernels when it first needs them.
class ShardedPlan {
 public:
  explicit ShardedPlan(ir::Program program);

  const PreparedPlan& prepared() const { return *prepared_; }
  const compiler::Plan& plan() const { return prepared_->plan; }

  std::vector<ShardKernel> kernels;

 private:
  std::unique_ptr<PreparedPlan> prepared_;
};

/// If one rank fails, all throw its error, and the cluster cannot be used again. A check of the program's that fails,
/// or a fault in the arguments, does no such harm.
class ShardedProgram {
 public:
  /// With `balances`, the shares follow the ranks' speeds.
  ShardedProgram(const ir::Program& program, Cluster& cluster, bool balances = true);

  const ShardedPlan& plan() const { return plan_; }
  /// All ranks must change theirs alike.
  Partitioner& partitioner() { return partitioner_; }
  /// The kernels that this rank's runs have compiled so far, and the time that took.
  std::size_t compiled() const { return compiled_; }
  double compile_seconds() const { return compile_seconds_; }
  /// The plan, with its sharding for these arguments, or else for those of the last run if there was one.
  std::string explain(const std::vector<Argument>* arguments = nullptr) const;

  /// Every rank gives the same arguments, and gets all results.
  Results run(std::span<const Argument> arguments, const std::stop_token& stop = {}, const Observers& observers = {});

  /// Rank 0 has the arguments and gets the results, as in a run in chunks, while the others call `follow`. The shares
  /// have no names.
  JobResults lead(std::vector<Argument> arguments, const Streams& streams, const FileLocations& places,
                  const Observers& observers);
  void follow();

 private:
  class Run;

  Cluster& cluster_;
  ir::Program program_;
  std::string fingerprint_;
  ShardedPlan plan_;
  Partitioner partitioner_;
  bool balances_;
  std::size_t compiled_ = 0;
  double compile_seconds_ = 0;
  std::optional<std::vector<Argument>> latest_;  // With placeholders for the arrays.
};

}  // namespace weft::runtime
