#include "runtime/shards/transfer.hpp"

#include <algorithm>

namespace weft::runtime {
namespace {

// If the ranks need this much of one box on average, all get all of it.
constexpr double least_gathered_part = 0.9;

// A part of a need, within the array, and how far that is from where the need has it.
struct Image {
  Box box;
  Extents shift;
};

std::vector<Image> images_of(const Box& need, const Extents& extents) {
  std::vector<Image> images{{}};
  for (std::size_t axis = 0; axis < need.size(); ++axis) {
    const std::int64_t extent = extents[axis];
    const std::int64_t lap = need[axis].begin - (need[axis].begin % extent + extent) % extent;
    std::vector<Image> longer;
    for (const Image& image : images) {
      for (std::int64_t shift = lap; shift < need[axis].end; shift += extent) {
        longer.push_back(image);
        longer.back().box.push_back(intersection(Range{need[axis].begin - shift, need[axis].end - shift}, {0, extent}));
        longer.back().shift.push_back(shift);
      }
    }
    images = std::move(longer);
  }
  return images;
}

std::int64_t volume_in(const std::optional<Box>& shard, const Box& box) {
  return shard ? volume_of(intersection(*shard, box)) : 0;
}

void add_parcels(const std::vector<Image>& need, const std::optional<Box>& shard, int peer,
                 std::vector<Transfer::Parcel>& parcels) {
  for (const Image& image : need) {
    if (volume_in(shard, image.box) > 0) parcels.push_back({peer, intersection(image.box, shard.value())});
  }
}

Communicator::Message message_of(int peer, const Block& on_host) { return {peer, on_host.memory, on_host.bytes()}; }

}  // namespace

Transfer plan_transfer(const Layout& from, std::span<const std::optional<Box>> needs, int rank) {
  Transfer transfer;
  if (from.is_replicated()) return transfer;
  const int ranks = static_cast<int>(needs.size());
  std::vector<std::vector<Image>> images(ranks);
  std::optional<Box> all;
  double needed = 0;
  double remote = 0;
  for (int each = 0; each < ranks; ++each) {
    if (const std::optional<Box>& need = needs[each]; need && volume_of(*need) > 0)
      images[each] = images_of(*need, from.extents);
    std::int64_t lacking = 0;
    for (const Image& image : images[each]) {
      all = hull(all.value_or(image.box), image.box);
      needed += static_cast<double>(volume_of(image.box));
      lacking += volume_of(image.box) - volume_in(from.shards[each], image.box);
    }
    remote += static_cast<double>(lacking);
    transfer.most_received = std::max(transfer.most_received, lacking);
  }
  if (!all || remote == 0) return transfer;
  if (needed >= least_gathered_part * ranks * static_cast<double>(volume_of(*all)))
    return {Transfer::Kind::all_gather, volume_of(*all), *all};
  const bool are_most_in_need = 2 * count_present(needs) > ranks;
  transfer.kind = are_most_in_need && 4 * remote > needed ? Transfer::Kind::all_to_all : Transfer::Kind::halo;
  for (int peer = 0; peer < ranks; ++peer) {
    if (peer == rank) continue;
    add_parcels(images[peer], from.shards[rank], peer, transfer.sends);
    add_parcels(images[rank], from.shards[peer], peer, transfer.receives);
  }
  return transfer;
}

Fetch::Fetch(Cluster& cluster, const Shard& shard, const Transfer& transfer, bool is_overlapped, bool copies)
    : cluster_(cluster), extents_(shard.layout->extents), at_hand_(shard.block) {
  LocalDevice& device = cluster.device;
  if (transfer.kind == Transfer::Kind::none) return;
  if (transfer.kind == Transfer::Kind::all_gather) {
    const Block all = device.allocate_on_host(shard.block.type, transfer.gathered);
    all_gather_into(all, cluster, shard);
    at_hand_ = device.to_device(all);
    return;
  }
  std::vector<Communicator::Message> sends;
  std::vector<Communicator::Message> receives;
  for (const auto& [peer, box] : transfer.sends)
    sends.push_back(message_of(
        peer, copies && device.is_on_host() ? device.clone(shard.block, box) : device.to_host(shard.block, box)));
  for (const auto& [peer, box] : transfer.receives)
    receives.push_back(message_of(peer, received_.emplace_back(device.allocate_on_host(shard.block.type, box))));
  if (transfer.kind == Transfer::Kind::all_to_all) {
    cluster.ranks().all_to_all(sends, receives);
    for (Block& block : received_) block = device.to_device(block);
  } else if (!sends.empty() || !receives.empty()) {
    exchange_ = cluster.ranks().start(std::move(sends), std::move(receives), is_overlapped);
  }
}

void Fetch::wait() {
  if (!exchange_) return;
  cluster_.device.work_while([&] { return !exchange_->has_arrived(); });
  exchange_->wait();
  exchange_.reset();
  for (Block& block : received_) block = cluster_.device.to_device(block);
}

Block Fetch::assemble(const Box& box) const {
  LocalDevice& device = cluster_.device;
  if (at_hand_.memory && contains(at_hand_.box, box)) return device.crop(at_hand_, box);
  Block whole = device.allocate(at_hand_.type, box);
  if (volume_of(box) == 0) return whole;
  for (const Image& image : images_of(box, extents_)) {
    Block shifted = whole;
    for (std::size_t axis = 0; axis < box.size(); ++axis)
      shifted.box[axis] = {box[axis].begin - image.shift[axis], box[axis].end - image.shift[axis]};
    if (at_hand_.memory) device.copy(shifted, at_hand_, intersection(image.box, at_hand_.box));
    for (const Block& block : received_) device.copy(shifted, block, intersection(image.box, block.box));
  }
  return whole;
}

// Slabs follow one another in the result, so they are gathered in place. Other shards are gathered packed.
void all_gather_into(const Block& all, Cluster& cluster, const Shard& shard) {
  LocalDevice& device = cluster.device;
  const auto copy_own = [&](const Block& to, const Box& part) {
    copy_box(to, device.to_host(shard.block, device.is_on_host() ? shard.block.box : part), part);
  };
  if (shard.layout->is_replicated()) return copy_own(all, all.box);
  std::vector<Block> parts;
  std::vector<std::size_t> sizes;
  bool is_in_place = true;
  std::int64_t so_far = 0;
  for (const std::optional<Box>& box : shard.layout->shards) {
    const std::int64_t volume = volume_in(box, all.box);
    parts.push_back({all.type, volume > 0 ? intersection(box.value(), all.box) : Box()});
    sizes.push_back(volume * size_of(all.type));
    is_in_place = is_in_place && (volume == 0 || (is_contiguous_in(all.box, parts.back().box) &&
                                                  offset_in(all.box, parts.back().box) == so_far));
    so_far += volume;
  }
  const Block packed = is_in_place ? all : device.allocate_on_host(all.type, all.box);
  for (std::size_t rank = 0, offset = 0; rank < parts.size(); offset += sizes[rank++])
    parts[rank].memory = {packed.memory, packed.memory.get() + offset};
  if (sizes[cluster.rank] > 0) copy_own(parts[cluster.rank], parts[cluster.rank].box);
  cluster.ranks().all_gather(packed.memory.get(), sizes);
  for (std::size_t rank = 0; rank < parts.size() && !is_in_place; ++rank) {
    if (sizes[rank] > 0) copy_box(all, parts[rank], parts[rank].box);
  }
}

Shard redistribute(Cluster& cluster, const Shard& shard, const SharedLayout& to) {
  if (are_same(shard.layout, to)) return {to, shard.block};
  std::vector<std::optional<Box>> needs(cluster.traits.ranks);
  for (int rank = 0; std::optional<Box> & need : needs) need = to->of(rank++);
  Fetch fetch(cluster, shard, plan_transfer(*shard.layout, needs, cluster.rank));
  fetch.wait();
  const std::optional<Box>& own = needs[cluster.rank];
  return {to, own ? fetch.assemble(*own) : Block{shard.block.type}};
}

}  // namespace weft::runtime
