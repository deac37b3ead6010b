#include "runtime/shards/shard_files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "base/shared_file.hpp"
#include "base/temporary_file.hpp"
#include "base/text.hpp"

namespace weft::runtime {
namespace {

constexpr std::int64_t most_gathered_bytes = 64 << 20;

std::vector<Communicator::FileStretch> stretches_of(const Block& on_host, const Extents& whole, std::int64_t start) {
  std::vector<Communicator::FileStretch> stretches;
  const auto size = static_cast<std::int64_t>(size_of(on_host.type));
  if (!on_host.memory) return stretches;
  for_each_stretch(
      on_host.box, on_host.box, whole_box(whole), [&](std::int64_t here, std::int64_t there, std::int64_t count) {
        stretches.push_back({start + there * size, std::span(on_host.memory.get() + here * size, count * size)});
      });
  return stretches;
}

Block read_box(LocalDevice& device, const Source& source, DType type, const Box& box, const Extents& whole) {
  Block block = device.allocate_on_host(type, box);
  for (const auto& [offset, memory] : stretches_of(block, whole, 0)) source.read(offset, memory);
  return block;
}

void write_through_first(Cluster& cluster, const Shard& shard, const Sink& sink) {
  Box rows = whole_box(shard.layout->extents);
  const std::int64_t bytes = volume_of(rows) * static_cast<std::int64_t>(size_of(shard.block.type));
  const std::int64_t length = bytes > most_gathered_bytes ? rows[0].length() : 0;
  const std::int64_t step = length > 0 ? std::max<std::int64_t>(most_gathered_bytes / (bytes / length), 1) : 1;
  std::int64_t first = 0;
  do {
    if (length > 0) rows[0] = {first, std::min(first + step, length)};
    if (const Block block = gather_on_first(cluster, shard, rows); cluster.rank == 0) sink(block.view());
  } while ((first += step) < length);
}

}  // namespace

Shard read_shards(Cluster& cluster, DType type, const SharedLayout& layout, const ArrayReader* reader) {
  Communicator& ranks = cluster.ranks();
  const std::optional<Box> own = layout->of(cluster.rank);
  std::optional<std::pair<FileLocation, std::string>> shared;
  if (!layout->is_replicated()) {
    if (reader != nullptr && reader->place && cluster.shares_files)
      shared = {*reader->place, file_identity(reader->place->file)};
    shared = from_first_rank(ranks, shared);
  }
  const bool sees_it = shared && !shared->second.empty() && file_identity(shared->first.file) == shared->second;
  Block block{type};
  if (shared && all_reduce_one(ranks, sees_it, std::logical_and())) {
    if (own) block = cluster.device.allocate_on_host(type, *own);
    ranks.read_file(shared->first.file, stretches_of(block, layout->extents, shared->first.offset));
  } else if (reader != nullptr) {
    for (int peer = 1; peer < std::ssize(layout->shards); ++peer) {
      const std::optional<Box>& box = layout->shards[peer];
      if (!box) continue;
      const Block sent = read_box(cluster.device, reader->source, type, *box, layout->extents);
      ranks.start({{peer, sent.memory, sent.bytes()}}, {}, false)->wait();
    }
    if (own) block = read_box(cluster.device, reader->source, type, *own, layout->extents);
  } else if (own) {
    block = cluster.device.allocate_on_host(type, *own);
    if (!layout->is_replicated()) ranks.start({}, {{0, block.memory, block.bytes()}}, false)->wait();
  }
  if (layout->is_replicated()) ranks.broadcast(0, {block.memory.get(), block.bytes()});
  return {layout, own ? cluster.device.to_device(block) : block};
}

void write_shards(Cluster& cluster, const Shard& shard, const ArrayWriter* writer) {
  Communicator& ranks = cluster.ranks();
  const Layout& layout = *shard.layout;
  std::optional<FileLocation> place;
  if (count_present(layout.shards) > 1) {
    if (writer != nullptr && writer->reserve && cluster.shares_files)
      place = writer->reserve(shard.block.type, layout.extents);
    place = from_first_rank(ranks, place);
  }
  if (!place) return write_through_first(cluster, shard, writer != nullptr ? writer->sink : Sink());
  // The file's name is random, so it cannot be another's.
  if (all_reduce_one(ranks, access(place->file.c_str(), W_OK) == 0, std::logical_and())) {
    const Block own = shard.block.memory ? cluster.device.to_host(shard.block, shard.block.box) : shard.block;
    return ranks.write_file(place->file, stretches_of(own, layout.extents, place->offset));
  }
  const Descriptor file(cluster.rank == 0 ? open(place->file.c_str(), O_WRONLY | O_CLOEXEC) : -1);
  write_through_first(cluster, shard, [&, &at = *place](const Buffer& rows) {
    if (!file || !write_at(file.get(), at.offset, {rows.data(), rows.byte_size()}))
      fail("cannot write {}: {}", at.file, describe_errno(errno));
    at.offset += static_cast<std::int64_t>(rows.byte_size());
  });
}

Block gather_on_first(Cluster& cluster, const Shard& shard, const Box& part) {
  std::vector<std::optional<Box>> needs(cluster.traits.ranks);
  needs[0] = part;
  Fetch fetch(cluster, shard, plan_transfer(*shard.layout, needs, cluster.rank));
  fetch.wait();
  return cluster.rank == 0 ? cluster.device.to_host(fetch.assemble(part), part) : Block{shard.block.type};
}

}  // namespace weft::runtime
