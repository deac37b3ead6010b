#include "runtime/shards/launcher.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/ranges/part_geometry.hpp"
#include "runtime/shards/collectives.hpp"
#include "runtime/shards/fourier.hpp"

namespace weft::runtime {
namespace {

using Method = Sharding::Method;

// In additions. For less, waking a thread to move the halos on would cost more than it saves. Within a host
// it always would, since the copy takes a core.
constexpr double least_overlapped_cost = 2e7;
constexpr double least_sampled_cost = 1e10;
constexpr double most_cost_of_sample = 2e9;
constexpr double most_sampled_part = 1.0 / 32;

// Their launches may be put off.
bool is_elementwise(Method method) { return method == Method::in_parts || method == Method::update; }

double cost_on(int rank, const Sharding& sharding) {
  const std::optional<Box> own = sharding.work->of(rank);
  const auto all = static_cast<double>(volume_of(whole_box(sharding.work->extents)));
  return own && all > 0 ? sharding.cost * static_cast<double>(volume_of(*own)) / all : 0;
}

// The piece that covers the rank's box, if there is one, computes straight into the results.
void launch_in_parts(ShardLaunch& launch) {
  LocalDevice& device = launch.cluster.device;
  const Layout& layout = *launch.sharding.result;
  const std::optional<Box> own = layout.of(launch.cluster.rank);
  std::vector<Block> results(launch.kernel.kernel.results.size());
  for (std::size_t k = 0; k < results.size() && own && volume_of(*own) == 0; ++k)
    results[k] = device.allocate(launch.program()[launch.kernel.kernel.results[k]].type, *own);
  for (Piece& piece : launch.sharding.pieces) {
    const Box computed = result_box(piece.variant->part, piece.window, layout.extents);
    const Box right = result_box(piece.variant->part, piece.range, layout.extents);
    const std::vector<Block> blocks = launch.outputs_for(piece, computed);
    launch.run(piece, blocks);
    for (std::size_t k = 0; k < results.size() && own; ++k) {
      if (!results[k].memory && contains(computed, *own)) {
        results[k] = device.crop(blocks[k], *own);
        continue;
      }
      if (!results[k].memory) results[k] = device.allocate(blocks[k].type, *own);
      device.copy(results[k], blocks[k], right);
    }
  }
  for (std::size_t k = 0; k < results.size(); ++k) launch.put(k, std::move(results[k]));
}

// The elements of the base that an update's box replaces, or none if they do not fill a box.
Box window_in_base(const ir::Update& update, const ir::Point& start, Box box) {
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    box[axis] =
        update.step[axis] == 1 ? Range{start.at(axis) + box[axis].begin, start.at(axis) + box[axis].end} : Range();
  }
  return box;
}

LocalProgram& copying_code(ShardKernel::Variant& variant) {
  if (variant.copying) return *variant.copying;
  ir::Program program = variant.part.program;
  for (ir::Definition& definition : program.definitions) {
    if (auto* const input = std::get_if<ir::Input>(&definition.operation)) input->is_donated = false;
  }
  return variant.copying.emplace(std::move(program));
}

// A new array gets the rest of the base from the first piece, if the device can do that in the same pass.
void launch_update(ShardLaunch& launch) {
  LocalDevice& device = launch.cluster.device;
  const auto& update = std::get<ir::Update>(launch.kernel.kernel.collective);
  const ir::Point start = ir::evaluate_shape(launch.program().graph, update.start, launch.arrays.frame());
  const Block base = launch.arrays[update.base].block;
  const bool is_new = launch.kernel.kernel.writing == compiler::Writing::to_new_array;
  const Block target = is_new && base.memory ? device.allocate(base.type, base.box) : base;
  if (is_new) launch.put(0, target);
  bool piece_copies = is_new && device.fuses_updates() && !launch.sharding.pieces.empty();
  if (is_new && base.memory && !piece_copies) {
    const std::optional<Box> own = launch.sharding.work->of(launch.cluster.rank);
    for (const Box& rest : own ? difference(base.box, window_in_base(update, start, *own)) : std::vector<Box>{base.box})
      device.copy(target, base, rest);
  }
  for (Piece& piece : launch.sharding.pieces) {
    const PartProgram& part = piece.variant->part;
    for (std::size_t axis = 0; axis < part.starts.size(); ++axis) {
      piece.own.variables[slot(part.program.variable_of(part.starts[axis]))] =
          ir::to_bits(start.at(axis) + update.step[axis] * piece.range[axis].begin - target.box[axis].begin);
    }
    if (std::exchange(piece_copies, false)) {
      launch.run(piece, copying_code(*piece.variant), {base}, {&target, 1});
    } else {
      launch.run(piece, piece.variant->code, {target}, {&target, 1});
    }
  }
}

}  // namespace

ShardLaunch::ShardLaunch(Cluster& on, ShardStore& store, ShardKernel& of, Sharding& as)
    : cluster(on), arrays(store), kernel(of), sharding(as) {
  for (const Sharding::Input& input : sharding.inputs) {
    Shard& shard = arrays[input.array];
    if (input.is_kept && !shard.layout->is_replicated())
      shard = {replicated(shard.layout->extents), Fetch(cluster, shard, input.transfer).at_hand()};
  }
  const bool is_overlapped = cluster.has_network && !sharding.pieces.empty() && !sharding.pieces[0].waits &&
                             cost_on(cluster.rank, sharding) > least_overlapped_cost;
  const std::optional<ir::ArrayId> base = base_of(kernel.kernel);
  const Transfer none;
  for (const Sharding::Input& input : sharding.inputs)
    fetches_.emplace_back(cluster, arrays[input.array], input.is_kept ? none : input.transfer, is_overlapped,
                          input.array == base);
}

void ShardLaunch::wait() {
  for (Fetch& fetch : fetches_) fetch.wait();
}

std::optional<Block> ShardLaunch::input(std::size_t which) {
  wait();
  const std::optional<Box>& need = sharding.inputs[which].need;
  return need ? std::optional(fetches_[which].assemble(*need)) : std::nullopt;
}

std::vector<Block> ShardLaunch::outputs_for(const Piece& piece, const Box& box) const {
  const ir::Program& own = piece.variant->part.program;
  std::vector<Block> blocks;
  for (const ir::Output& output : own.outputs) blocks.push_back(cluster.device.allocate(own[output.array].type, box));
  return blocks;
}

void ShardLaunch::run(Piece& piece, LocalProgram& code, std::vector<Block> inputs, std::span<const Block> outputs) {
  const PartProgram& part = piece.variant->part;
  if (piece.waits) wait();
  import_values(program(), part, arrays.frame(), piece.own);
  for (std::size_t k = 0; const Operand& operand : part.operands) {
    const Block& at_hand = fetches_[k].at_hand();
    const bool will_do =
        !operand.is_exact && at_hand.memory &&
        (!piece.waits || covers(at_hand.box, operand, piece.needs[k], arrays[operand.array].layout->extents));
    const Block& block = inputs.emplace_back(will_do ? at_hand : fetches_[k].assemble(piece.needs[k]));
    for (const Operand::Axis& axis : operand.axes)
      piece.own.variables[slot(part.program.variable_of(axis.origin))] = ir::to_bits(block.box[axis.number].begin);
    ++k;
  }
  cluster.device.enqueue(code, piece.own.variables, inputs, outputs);
  if (!is_elementwise(sharding.method)) cluster.device.finish();
}

void ShardLaunch::run_helper(const std::string& name, const std::function<ir::Program()>& make,
                             std::span<const ir::Bits> variables, std::span<const Block> inputs,
                             std::span<const Block> outputs) {
  auto known = kernel.helpers.find(name);
  if (known == kernel.helpers.end()) known = kernel.helpers.try_emplace(name, make()).first;
  cluster.device.run(known->second, variables, inputs, outputs);
}

void ShardLaunch::put(std::size_t result, Block block) {
  arrays.put(kernel.kernel.results[result], {sharding.result, std::move(block)});
}

Launcher::Launcher(Cluster& cluster, Partitioner& partitioner, ShardStore& arrays)
    : cluster_(cluster),
      partitioner_(partitioner),
      arrays_(arrays),
      sharder_(arrays.program(), cluster.traits, cluster.rank, partitioner, arrays.frame(),
               [&arrays](ir::ArrayId array) -> const SharedLayout& { return arrays[array].layout; }) {}

void Launcher::launch(ShardKernel& kernel) {
  Sharding& sharding = sharder_(kernel);
  if (sharding.method == Method::in_steps) {
    for (ShardKernel& step : kernel.steps) launch(step);
    for (const ShardKernel& step : std::span(kernel.steps).first(kernel.steps.size() - 1))
      arrays_.release(step.kernel.results);
    return;
  }
  const double before = cluster_.device.totals().run_seconds;
  run(kernel, sharding);
  if (!sharding.work->is_replicated() && !sharding.pieces.empty()) {
    effort_.cost += cost_on(cluster_.rank, sharding);
    effort_.seconds += cluster_.device.totals().run_seconds - before;
  }
  if (sharding.cost < heaviest_) return;
  heaviest_ = sharding.cost;
  heaviest_work_ = sharding.work;
}

void Launcher::run(ShardKernel& kernel, Sharding& sharding) {
  if (sharding.method == Method::update || sharding.method == Method::update_at) {
    Shard& base = arrays_[sources_of(kernel.kernel)[0]];
    base = redistribute(cluster_, base, sharding.result);
    if (base_of(kernel.kernel) && sharding.work->of(cluster_.rank)) arrays_.make_unique(base);
  }
  ShardLaunch launch(cluster_, arrays_, kernel, sharding);
  switch (sharding.method) {
    case Method::update: launch_update(launch); break;
    case Method::reduce: reduce_across(launch); break;
    case Method::scan: scan_across(launch); break;
    case Method::select: select_across(launch); break;
    case Method::sort: sort_across(launch); break;
    case Method::fourier: transform_across(launch, partitioner_); break;
    case Method::compact: compact_across(launch); break;
    case Method::scatter: scatter_across(launch); break;
    case Method::update_at: update_across(launch); break;
    case Method::lookup: look_up_across(launch); break;
    default: launch_in_parts(launch);
  }
  launch.wait();
  if (!is_elementwise(sharding.method)) cluster_.device.finish();
}

std::optional<Effort> Launcher::sample(ShardKernel& kernel) {
  Sharding& sharding = sharder_(kernel);
  const double each = sharding.cost / cluster_.traits.ranks;
  if (sharding.method != Method::in_parts || sharding.grid.axes.empty() || each < least_sampled_cost ||
      !std::ranges::all_of(sharding.layouts, &Layout::is_replicated))
    return std::nullopt;
  if (sharding.pieces.empty()) return Effort();
  Box range = sharding.pieces[0].range;
  Range& rows = range[sharding.grid.axes[0].number];
  const auto all = static_cast<double>(rows.length());
  const double count = std::floor(all * std::min(most_sampled_part, most_cost_of_sample / each));
  if (count < 1) return Effort();
  rows.end = rows.begin + static_cast<std::int64_t>(count);
  Piece piece = sharder_.piece_for(kernel, sharding, range);
  ShardLaunch launch(cluster_, arrays_, kernel, sharding);
  take_effort();
  const double before = cluster_.device.totals().run_seconds;
  launch.run(piece, launch.outputs_for(piece, result_box(piece.variant->part, piece.window, sharding.result->extents)));
  effort_ = {cost_on(cluster_.rank, sharding) * count / all, cluster_.device.totals().run_seconds - before};
  return take_effort();
}

// Only large launches are put off, and those are split.
Effort Launcher::take_effort() {
  cluster_.device.finish();
  const double before = std::exchange(backlog_seconds_, cluster_.device.totals().backlog_seconds);
  effort_.seconds += backlog_seconds_ - before;
  return std::exchange(effort_, {});
}

// An item is a position along the outermost axis that is split. Ranks that share one count their parts of it.
std::vector<std::int64_t> Launcher::items() const {
  std::vector<std::int64_t> items(cluster_.traits.ranks);
  if (!heaviest_work_) return items;
  const Box all = whole_box(heaviest_work_->extents);
  std::size_t axis = 0;
  const auto is_split = [&](const std::optional<Box>& shard) { return shard && (*shard)[axis] != all[axis]; };
  while (axis < all.size() && std::ranges::none_of(heaviest_work_->shards, is_split)) ++axis;
  if (axis == all.size()) return items[0] = 1, items;
  const std::int64_t in_item = volume_of(all) / all[axis].length();
  std::ranges::transform(heaviest_work_->shards, items.begin(), [&](const std::optional<Box>& shard) {
    return shard ? (volume_of(*shard) + in_item - 1) / in_item : 0;
  });
  return items;
}

}  // namespace weft::runtime
