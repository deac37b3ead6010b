// The hook of a sharded run. The run's own hooks are on rank 0 alone, and know nothing of ranks: what they ask of the
// loop's arrays goes to all ranks as an order. Between iterations the shards are also balanced.
#pragma once

#include "runtime/loop_hook.hpp"
#include "runtime/shards/rebalancer.hpp"

namespace weft::runtime {

class RankHooks final : public LoopHook, private LoopArrays {
 public:
  /// With no rebalancer, the shares stay as they are.
  RankHooks(Cluster& cluster, ShardStore& arrays, Launcher& launcher, Rebalancer* rebalancer,
            std::vector<LoopHook*> hooks);

  std::int64_t enter(LoopState& state) override;
  std::int64_t visit(const LoopState& state) override;

 private:
  struct Order;

  const ir::Program& program() const override { return arrays_.program(); }
  Extents extents_of(ir::ArrayId array) const override { return arrays_[array].layout->extents; }
  Buffer contents_of(ir::ArrayId array) override;
  void write(ir::ArrayId array, const ArrayWriter& writer) override;
  void read(ir::ArrayId array, const ArrayReader& reader) override;
  std::uint64_t checksum(ir::ArrayId array) override;

  Order serve();
  Block gather(ir::ArrayId array);
  void replace(ir::ArrayId array, const Extents& extents, const ArrayReader* reader);
  std::uint64_t sum_checksums(ir::ArrayId array);
  void settle();

  Cluster& cluster_;
  ShardStore& arrays_;
  Launcher& launcher_;
  Rebalancer* rebalancer_;
  std::vector<LoopHook*> hooks_;
  Pace pace_;
};

}  // namespace weft::runtime
