#include "runtime/shards/shard_store.hpp"

#include <algorithm>
#include <ranges>

namespace weft::runtime {

ShardStore::ShardStore(const ir::Program& program, ir::Frame& frame, Cluster& cluster)
    : ArrayStore(program, frame), cluster_(cluster) {
  frame.fetch = [this](std::byte* to, const std::byte* handle, std::size_t offset, std::size_t /*bytes*/) {
    fetch(to, handle, offset);
  };
}

void ShardStore::put(ir::ArrayId array, Shard shard) {
  ir::StoredArray& stored = frame().arrays[slot(array)];
  std::ranges::copy(shard.layout->extents, stored.extents.begin());
  shard.block.type = program()[array].type;
  auto entry = std::make_unique<Entry>(Entry{std::move(shard), array, made_++});
  stored.data = reinterpret_cast<std::byte*>(entry.get());
  shards_.emplace(stored.data, std::move(entry));
}

void ShardStore::make_unique(Shard& shard) const {
  if (shard.block.memory.use_count() > 1) shard.block = cluster_.device.clone(shard.block, shard.block.box);
}

std::vector<std::pair<ir::ArrayId, Shard*>> ShardStore::live() const {
  std::map<std::int64_t, std::pair<ir::ArrayId, Shard*>> by_serial;
  for (const std::unique_ptr<Entry>& entry : std::views::values(shards_))
    by_serial[entry->serial] = {entry->array, entry.get()};
  const auto in_order = std::views::values(by_serial);
  return {in_order.begin(), in_order.end()};
}

// Whatever fills the array gives it a block.
void ShardStore::provide_memory(ir::ArrayId array) {
  const Box box = whole_box(extents_of(array));
  put(array, {replicated(extents_of(array)),
              volume_of(box) == 0 ? cluster_.device.allocate(program()[array].type, box) : Block()});
}

void ShardStore::release(std::span<const ir::ArrayId> arrays) {
  for (const ir::ArrayId array : arrays) shards_.erase(frame()[array].data);
}

void ShardStore::copy(ir::ArrayId to, ir::ArrayId from) { put(to, (*this)[from]); }

// The joined array is replicated, and its block has room for more rows.
void ShardStore::append(ir::ArrayId onto, ir::ArrayId rows) {
  Entry& joined = *shards_.at(frame()[onto].data);
  Block added = redistribute(cluster_, (*this)[rows], replicated(extents_of(rows))).block;
  Block old = redistribute(cluster_, joined, replicated(extents_of(onto))).block;
  const bool keeps_room = joined.layout->is_replicated();
  const std::int64_t before = frame()[onto].extents[0];
  set_length(onto, before + frame()[rows].extents[0]);
  joined.layout = replicated(extents_of(onto));
  joined.block = {old.type, whole_box(extents_of(onto)), old.memory};
  if (const std::int64_t volume = volume_of(joined.block.box); !keeps_room || volume > joined.room) {
    joined.room = 2 * volume;
    joined.block.memory =
        cluster_.device.allocate(old.type, volume > 0 ? Box{{0, joined.room}} : joined.block.box).memory;
    cluster_.device.copy(joined.block, old, old.box);
  }
  added.box[0] = {before, frame()[onto].extents[0]};
  cluster_.device.copy(joined.block, added, added.box);
}

void ShardStore::fetch(std::byte* to, const std::byte* handle, std::size_t offset) const {
  const Shard& shard = *shards_.at(handle);
  const std::size_t size = size_of(shard.block.type);
  Box element = whole_box(shard.layout->extents);
  if (volume_of(element) == 0) return;
  auto number = static_cast<std::int64_t>(offset / size);
  for (Range& range : std::views::reverse(element)) {
    const std::int64_t position = number % range.end;
    number /= range.end;
    range = {position, position + 1};
  }
  all_gather_into({shard.block.type, element, {to, [](std::byte*) {}}}, cluster_, shard);
}

}  // namespace weft::runtime
