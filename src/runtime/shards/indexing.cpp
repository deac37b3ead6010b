// The operations across ranks whose positions come from data.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "ir/edges.hpp"
#include "ir/index/flat.hpp"
#include "ir/reduction.hpp"
#include "runtime/shards/collectives.hpp"

namespace weft::runtime {
namespace {

constexpr std::array<std::optional<std::int64_t>, 1> any_vector{};

// A vector of the same length as `like`.
ir::ArrayId declare_beside(ir::Program& program, ir::ArrayId like, DType type) {
  return program.define(ir::Input{"values"}, {type}, ir::Shape(program[like].shape))[0];
}

// Its parameter is the length of the result, which starts from the identity.
ir::Program scattering_program(ir::Reduction kind, DType type) {
  ir::Program program;
  const ir::Shape shape{program.declare({ir::Variable::Kind::parameter, "length"})};
  const ir::ArrayId positions = declare_block(program, DType::int64, any_vector);
  const ir::ArrayId values = declare_beside(program, positions, type);
  const ir::ArrayId base = program.define_map({program.graph.constant(type, ir::identity_of(kind, type))}, shape)[0];
  add_output(program, program.define(ir::Scatter{kind, base, positions, values}, {type}, shape)[0]);
  return program;
}

// Its parameters are, for each axis: where the shard begins, and the extent of the whole.
ir::Program updating_program(DType type, std::size_t rank) {
  ir::Program program;
  ir::Graph& graph = program.graph;
  std::vector<ir::Expr> origin;
  ir::Shape whole;
  ir::Expr volume = graph.integer(1);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    origin.push_back(program.declare({ir::Variable::Kind::parameter, fmt::format("origin {}", axis)}));
    whole.push_back(program.declare({ir::Variable::Kind::parameter, fmt::format("whole {}", axis)}));
    volume = graph.mul(volume, whole.back());
  }
  const ir::ArrayId base = declare_block(program, type, std::vector<std::optional<std::int64_t>>(rank), true);
  const ir::ArrayId positions = declare_block(program, DType::int64, any_vector);
  const ir::ArrayId values = declare_beside(program, positions, type);
  const ir::Shape shape = program[base].shape;
  const ir::Expr offset = program.load(positions, {graph.index(0)});
  std::vector<ir::Expr> position = ir::unflatten(graph, offset, whole);
  ir::Expr is_own = ir::in_range(graph, offset, volume);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    position[axis] = graph.sub(position[axis], origin[axis]);
    is_own = graph.apply(ir::Op::bit_and, {is_own, ir::in_range(graph, position[axis], shape[axis])});
  }
  const ir::ArrayId own =
      program.define_map({graph.select(is_own, ir::flatten(graph, position, shape), graph.integer(-1))},
                         ir::Shape(program[positions].shape))[0];
  add_output(program, program.define(ir::UpdateAt{base, own, values}, {type}, shape)[0]);
  return program;
}

// Finds which rank has an element, and where in its shard.
class Directory {
 public:
  explicit Directory(const Layout& layout) : extents_(layout.extents), element_(extents_.size()) {
    for (int rank = 0; const std::optional<Box>& shard : layout.shards) {
      if (shard) owners_.push_back({rank, *shard});
      ++rank;
    }
    const auto is_split = [&](const Transfer::Parcel& owner) { return owner.box[axis_].length() < extents_[axis_]; };
    while (axis_ + 1 < extents_.size() && std::ranges::none_of(owners_, is_split)) ++axis_;
  }

  std::pair<int, std::int64_t> find(std::int64_t offset) {
    for (std::size_t axis = extents_.size(); axis-- > 0; offset /= extents_[axis])
      element_[axis] = {offset % extents_[axis], offset % extents_[axis] + 1};
    auto owner = std::ranges::partition_point(
        owners_, [&](const Transfer::Parcel& each) { return each.box[axis_].end <= element_[axis_].begin; });
    while (!contains(owner->box, element_)) ++owner;
    return {owner->peer, offset_in(owner->box, element_)};
  }

 private:
  Extents extents_;
  Box element_;
  std::vector<Transfer::Parcel> owners_;
  std::size_t axis_ = 0;  // The first that is split.
};

// The elements of this rank's shard at the int64 offsets, both on the host.
Block read_own(ShardLaunch& launch, const Block& table, const Block& offsets) {
  LocalDevice& device = launch.cluster.device;
  if (offsets.bytes() == 0) return device.allocate_on_host(table.type, offsets.box);
  const auto make = [&] {
    ir::Program program;
    const ir::ArrayId elements = declare_block(program, table.type, any_vector);
    const ir::ArrayId wanted = declare_block(program, DType::int64, any_vector);
    const ir::Expr found = program.load(elements, {program.load(wanted, {program.graph.index(0)})});
    add_output(program, program.define_map({found}, ir::Shape(program[wanted].shape))[0]);
    return program;
  };
  const Block found = device.allocate(table.type, offsets.box);
  launch.run_helper("read", make, {},
                    std::array{Block{table.type, {{0, volume_of(table.box)}}, table.memory}, device.to_device(offsets)},
                    {&found, 1});
  return device.to_host(found, found.box);
}

}  // namespace

std::vector<Block> exchange_vectors(Cluster& cluster, std::span<const Block> sends) {
  const auto exchange = [&](std::span<const Block> out, std::span<const Block> in) {
    std::array<std::vector<Communicator::Message>, 2> messages;
    for (int peer = 0; peer < cluster.traits.ranks; ++peer) {
      if (peer == cluster.rank) continue;
      messages[0].push_back({peer, out[peer].memory, out[peer].bytes()});
      messages[1].push_back({peer, in[peer].memory, in[peer].bytes()});
    }
    cluster.ranks().all_to_all(messages[0], messages[1]);
  };
  const Block lengths = cluster.device.allocate_on_host(DType::int64, {{0, 2 * std::ssize(sends)}});
  std::vector<Block> each;
  for (std::int64_t& length : lengths.elements<std::int64_t>()) {
    length = volume_of(sends[each.size() % sends.size()].box);
    each.push_back({DType::int64, {}, {lengths.memory, reinterpret_cast<std::byte*>(&length)}});
  }
  exchange(std::span(each).first(sends.size()), std::span(each).last(sends.size()));
  std::vector<Block> received;
  for (const std::int64_t length : lengths.elements<std::int64_t>().last(sends.size()))
    received.push_back(std::ssize(received) == cluster.rank
                           ? sends[cluster.rank]
                           : cluster.device.allocate_on_host(sends[0].type, {{0, length}}));
  exchange(sends, received);
  return received;
}

void compact_across(ShardLaunch& launch) {
  LocalDevice& device = launch.cluster.device;
  const std::optional<Block> own = launch.input(0);
  const Block mask = own ? device.to_host(*own, own->box) : Block{DType::boolean, {Range()}};
  const std::int64_t count = std::ranges::count(mask.elements<bool>(), true);
  std::vector<std::optional<Box>> shards;
  std::int64_t total = 0;
  for (const std::int64_t each : all_gather_one(launch.cluster.ranks(), count)) {
    shards.emplace_back(Box{{total, total + each}});
    total += each;
  }
  const Block found = device.allocate_on_host(DType::int64, shards[launch.cluster.rank].value_or(Box()));
  std::int64_t* next = found.elements<std::int64_t>().data();
  for (std::int64_t position = mask.box[0].begin; const bool is_set : mask.elements<bool>()) {
    if (is_set) *next++ = position;
    ++position;
  }
  launch.arrays.put(launch.kernel.kernel.results[0], {sharded(std::array{total}, std::move(shards)),
                                                      count > 0 || total == 0 ? device.to_device(found) : Block()});
}

void scatter_across(ShardLaunch& launch) {
  LocalDevice& device = launch.cluster.device;
  const ir::Reduction kind = std::get<ir::Scatter>(launch.kernel.kernel.collective).kind;
  const Block on_device = launch.input(0).value_or(Block());
  const Block base = device.to_host(on_device, on_device.box);
  const auto join = [&](ir::Bits a, ir::Bits b) { return ir::join(kind, base.type, a, b); };
  std::vector<ir::Bits> totals(volume_of(base.box), ir::identity_of(kind, base.type));
  if (const std::optional<Block> positions = launch.input(1)) {
    const Block own = device.allocate(base.type, base.box);
    launch.run_helper("scatter", [&] { return scattering_program(kind, base.type); },
                      std::array{ir::to_bits(totals.size())}, std::array{*positions, launch.input(2).value_or(Block())},
                      {&own, 1});
    const Block on_host = device.to_host(own, own.box);
    for (std::int64_t k = 0; ir::Bits & total : totals) total = ir::read_element(base.type, on_host.memory.get(), k++);
  }
  all_reduce_each(launch.cluster.ranks(), launch.cluster.ranks().everyone(), std::span(totals), join);
  const Block result = device.allocate_on_host(base.type, base.box);
  for (std::int64_t k = 0; k < std::ssize(totals); ++k)
    ir::write_element(base.type, result.memory.get(), k,
                      join(ir::read_element(base.type, base.memory.get(), k), totals[k]));
  launch.put(0, device.to_device(result));
}

void update_across(ShardLaunch& launch) {
  const Shard& base = launch.arrays[launch.kernel.kernel.results[0]];
  const std::array inputs{base.block, launch.input(0).value_or(Block()), launch.input(1).value_or(Block())};
  if (!base.block.memory || base.block.bytes() == 0) return;
  std::vector<ir::Bits> variables;
  for (std::size_t axis = 0; const Range range : base.block.box)
    variables.insert(variables.end(), {ir::to_bits(range.begin), ir::to_bits(base.layout->extents[axis++])});
  launch.run_helper("update", [&] { return updating_program(base.block.type, base.block.box.size()); }, variables,
                    inputs, {&base.block, 1});
}

// Where all ranks want the same elements, each reads those that it has, and an all-reduce merges their bits.
void look_up_across(ShardLaunch& launch) {
  Cluster& cluster = launch.cluster;
  const auto [table_array, offsets_array] = launch.kernel.lookup.value_or(ShardKernel::Lookup());
  const Shard& table = launch.arrays[table_array];
  const Block& own = launch.arrays[offsets_array].block;
  const Block offsets = own.memory ? cluster.device.to_host(own, own.box) : Block{DType::int64, {Range()}};
  Directory directory(*table.layout);
  std::vector<std::vector<std::int64_t>> wanted(cluster.traits.ranks);
  std::vector<int> owners;
  for (const std::int64_t offset : offsets.elements<std::int64_t>()) {
    const auto [owner, place] = directory.find(offset);
    wanted[owners.emplace_back(owner)].push_back(place);
  }
  std::vector<Block> parts;
  for (std::vector<std::int64_t>& places : wanted)
    parts.push_back(
        {DType::int64, {{0, std::ssize(places)}}, {reinterpret_cast<std::byte*>(places.data()), [](std::byte*) {}}});

  const bool is_shared = launch.sharding.work->is_replicated();
  if (!is_shared) parts = exchange_vectors(cluster, parts);
  for (int rank = 0; Block & part : parts) {
    part = !is_shared || rank == cluster.rank ? read_own(launch, table.block, part) : Block();
    ++rank;
  }
  if (!is_shared) parts = exchange_vectors(cluster, parts);
  if (!own.memory) return launch.put(0, {});

  const Block result = cluster.device.allocate_on_host(table.block.type, own.box);
  const std::span bytes(result.memory.get(), result.bytes());
  const std::size_t size = size_of(result.type);
  std::ranges::fill(bytes, std::byte{});
  std::vector<std::size_t> taken(parts.size());
  for (std::size_t k = 0; k < owners.size(); ++k) {
    if (const Block& part = parts[owners[k]]; part.memory)
      std::memcpy(&bytes[k * size], part.memory.get() + taken[owners[k]]++ * size, size);
  }
  if (is_shared) all_reduce_each(cluster.ranks(), cluster.ranks().everyone(), bytes, std::bit_or());
  launch.put(0, cluster.device.to_device(result));
}

}  // namespace weft::runtime
