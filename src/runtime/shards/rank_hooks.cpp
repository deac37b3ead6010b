#include "runtime/shards/rank_hooks.hpp"

#include "base/timed.hpp"
#include "ir/guard.hpp"
#include "runtime/shards/shard_files.hpp"

namespace weft::runtime {

struct RankHooks::Order {
  enum class Kind : std::uint8_t { gather, write, read, checksum, go_on };

  Kind kind;
  ir::ArrayId array{};
  Extents extents{};
  std::int64_t done = 0;
  std::int64_t iterations = 0;

  static auto fields(auto& self) { return std::tie(self.kind, self.array, self.extents, self.done, self.iterations); }
};

RankHooks::RankHooks(Cluster& cluster, ShardStore& arrays, Launcher& launcher, Rebalancer* rebalancer,
                     std::vector<LoopHook*> hooks)
    : cluster_(cluster),
      arrays_(arrays),
      launcher_(launcher),
      rebalancer_(rebalancer),
      hooks_(std::move(hooks)),
      pace_(std::chrono::milliseconds(120)) {}

std::int64_t RankHooks::enter(LoopState& state) {
  settle();
  Order order{Order::Kind::go_on};
  if (cluster_.rank == 0) {
    LoopState own{state.loop, *this, state.warnings, state.count};
    order.iterations = enter_all(hooks_, own);
    order.done = own.done;
    if (rebalancer_ != nullptr) order.iterations = std::min(order.iterations, pace_.start(own));
    from_first_rank(cluster_.ranks(), order);
  } else {
    order = serve();
  }
  launcher_.take_effort();
  state.done = order.done;
  return order.iterations;
}

std::int64_t RankHooks::visit(const LoopState& state) {
  if (rebalancer_ != nullptr && !state.has_ended() && rebalancer_->consider(launcher_.take_effort())) {
    double seconds = 0;
    timed(seconds, [&] { settle(); });
    rebalancer_->note_move(seconds);
  }
  if (cluster_.rank > 0) return serve().iterations;
  Order order{Order::Kind::go_on};
  order.iterations = visit_all(hooks_, {state.loop, *this, state.warnings, state.count, state.done, state.has_stopped});
  if (rebalancer_ != nullptr) order.iterations = std::min(order.iterations, pace_.next(state));
  return from_first_rank(cluster_.ranks(), order).iterations;
}

// Puts each large array where the loop's kernels will want it. Else one that it only reads would be sent in every step.
void RankHooks::settle() {
  for (const auto& [array, shard] : arrays_.live()) {
    if (shard->layout->is_replicated()) continue;
    const SharedLayout resting = launcher_.sharder().resting_layout(array, shard->layout->extents);
    if (!resting->is_replicated()) *shard = redistribute(cluster_, *shard, resting);
  }
}

RankHooks::Order RankHooks::serve() {
  for (;;) {
    const Order order = from_first_rank(cluster_.ranks(), Order{});
    switch (order.kind) {
      case Order::Kind::gather: gather(order.array); break;
      case Order::Kind::write: write_shards(cluster_, arrays_[order.array], nullptr); break;
      case Order::Kind::read: replace(order.array, order.extents, nullptr); break;
      case Order::Kind::checksum: sum_checksums(order.array); break;
      case Order::Kind::go_on: return order;
    }
  }
}

Buffer RankHooks::contents_of(ir::ArrayId array) {
  from_first_rank(cluster_.ranks(), Order{Order::Kind::gather, array});
  return gather(array).view().clone();
}

void RankHooks::write(ir::ArrayId array, const ArrayWriter& writer) {
  from_first_rank(cluster_.ranks(), Order{Order::Kind::write, array});
  write_shards(cluster_, arrays_[array], &writer);
}

void RankHooks::read(ir::ArrayId array, const ArrayReader& reader) {
  from_first_rank(cluster_.ranks(), Order{Order::Kind::read, array, reader.source.extents});
  replace(array, reader.source.extents, &reader);
}

std::uint64_t RankHooks::checksum(ir::ArrayId array) {
  from_first_rank(cluster_.ranks(), Order{Order::Kind::checksum, array});
  return sum_checksums(array);
}

Block RankHooks::gather(ir::ArrayId array) {
  return gather_on_first(cluster_, arrays_[array], whole_box(extents_of(array)));
}

void RankHooks::replace(ir::ArrayId array, const Extents& extents, const ArrayReader* reader) {
  arrays_.renew(array, extents);
  arrays_[array] =
      read_shards(cluster_, program()[array].type, launcher_.sharder().resting_layout(array, extents), reader);
}

std::uint64_t RankHooks::sum_checksums(ir::ArrayId array) {
  const auto& [layout, block] = arrays_[array];
  const std::uint64_t own =
      block.memory ? checksum_of(cluster_.device.to_host(block, block.box).view(), block.box, layout->extents) : 0;
  return layout->is_replicated() ? own : all_reduce_one(cluster_.ranks(), own, std::plus());
}

}  // namespace weft::runtime
