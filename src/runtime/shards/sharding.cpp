#include "runtime/shards/sharding.hpp"

#include <algorithm>

#include "base/memory.hpp"
#include "ir/reduction.hpp"
#include "runtime/shards/fourier.hpp"
#include "runtime/shards/pieces.hpp"

namespace weft::runtime {
namespace {

using ir::ArrayId;
using Method = Sharding::Method;
using Boxes = std::vector<std::optional<Box>>;

// A rank's box must cost so many times the least split cost to be worth more launches than one.
constexpr double least_cost_of_pieces = 16;
// To look an element up on its rank costs about as much as to gather this many.
constexpr double cost_of_lookup = 16;

std::vector<SplitChoice> each_of(ir::AxisSet axes) {
  std::vector<SplitChoice> choices;
  for (; axes != 0; axes &= axes - 1) choices.push_back({std::countr_zero(axes)});
  return choices;
}

// The indices i below `count` for which `start + step * i` is in the range.
Range indices_in(Range range, std::int64_t start, std::int64_t step, std::int64_t count) {
  const auto at_least = [](std::int64_t distance, std::int64_t stride) {
    return distance <= 0 ? 0 : (distance - 1) / stride + 1;
  };
  return intersection(step > 0
                          ? Range{at_least(range.begin - start, step), at_least(range.end - start, step)}
                          : Range{at_least(start + 1 - range.end, -step), at_least(start + 1 - range.begin, -step)},
                      {0, count});
}

// The way for a kernel that is split along an axis that its collective runs along, if it is.
std::optional<Method> method_across(const ir::Program& program, const compiler::Kernel& kernel, const Grid& grid,
                                    const ir::Frame& frame) {
  if (grid.axes.empty()) return std::nullopt;
  const auto along = [&](std::int64_t axis, Method method) {
    return grid.find(static_cast<int>(axis)) != nullptr ? std::optional(method) : std::nullopt;
  };
  const std::int64_t last = std::ssize(grid.extents) - 1;
  return std::visit(ir::Overloaded{[&](const ir::Scan& scan) {
                                     const bool has_segments = ir::evaluate_size(program.graph, scan.segment, frame) <
                                                               grid.extents[scan.axis];
                                     return has_segments || scan.backwards ? std::nullopt
                                                                           : along(scan.axis, Method::scan);
                                   },
                                   [&](const ir::NthElement&) { return along(last, Method::select); },
                                   [&](const ir::Sort&) { return along(last, Method::sort); },
                                   [&](const ir::Fourier&) { return along(last - 1, Method::fourier); },
                                   [&](const ir::Compact&) { return along(0, Method::compact); },
                                   [&](const ir::Scatter&) { return along(0, Method::scatter); },
                                   [](const auto&) { return std::optional<Method>(); }},
                    kernel.collective);
}

}  // namespace

Sharding& Sharder::operator()(ShardKernel& kernel) {
  const auto value_of = [&](ir::VariableId variable) { return frame_.variables[slot(variable)]; };
  if (const Sharding* const latest = kernel.latest.get();
      latest != nullptr && latest->version == partitioner_.version() &&
      std::ranges::equal(latest->geometry, kernel.geometry, {}, {}, value_of) &&
      std::ranges::equal(latest->layouts, kernel.reads, are_same, {}, layout_of_))
    return *kernel.latest;
  Sharding made = shard(kernel);
  made.version = partitioner_.version();
  std::ranges::transform(kernel.geometry, std::back_inserter(made.geometry), value_of);
  std::ranges::transform(kernel.reads, std::back_inserter(made.layouts), layout_of_);
  kernel.latest = std::make_shared<Sharding>(std::move(made));
  return *kernel.latest;
}

Extents Sharder::measure(const ir::Shape& shape) const {
  const ir::Point all = ir::evaluate_shape(program_.graph, shape, frame_);
  Extents extents(all.begin(), all.begin() + std::ssize(shape));
  element_count(DType::uint8, extents);  // It refuses what is too large to count.
  return extents;
}

SharedLayout Sharder::resting_layout(ArrayId array, const Extents& extents) {
  const std::vector<SplitChoice> choices = each_of(compiler::long_axes(program_.graph, program_[array].shape));
  const auto volume = static_cast<double>(volume_of(whole_box(extents)));
  if (choices.empty() || volume == 0 || volume < traits_.least_split_cost) return replicated(extents);
  return partitioner_.grid_for(extents, choices).layout();
}

std::vector<SplitChoice> Sharder::choices_for(const compiler::Kernel& kernel, const Extents& space) const {
  std::vector<SplitChoice> choices = each_of(compiler::long_axes(program_.graph, iteration_space(program_, kernel)));
  const auto drop = [&](const auto& is_unsuited) {
    std::erase_if(choices, [&](SplitChoice choice) { return is_unsuited(choice.axis); });
  };
  std::visit(
      ir::Overloaded{
          [&](const ir::Reduce& reduce) {
            if (!ir::depends_on_order(reduce.kind, program_[reduce.source].type)) return;
            for (SplitChoice& choice : choices) choice.granule = leaf_along(program_, reduce, space, choice.axis);
            std::erase_if(choices, [](SplitChoice choice) { return choice.granule == 0; });
          },
          [&](const ir::Scan& scan) {
            const auto own = std::ranges::find(choices, scan.axis, &SplitChoice::axis);
            const std::int64_t segment = ir::evaluate_size(program_.graph, scan.segment, frame_);
            if (own == choices.end()) return;
            own->granule = segment < space[scan.axis] || scan.backwards
                               ? std::clamp<std::int64_t>(segment, 1, space[scan.axis])
                               : ir::scan_leaf;
          },
          [&](const ir::Fourier&) {
            const bool goes_across = needs_four_steps(program_[kernel.results[0]].type, space, traits_);
            drop([&](int axis) { return axis + (goes_across ? 1 : 2) >= std::ssize(space); });
          },
          [&](const ir::Contract&) { choices.resize(std::min<std::size_t>(choices.size(), 1)); },
          // The order in which a scatter adds floats is each device's own.
          [&](const ir::Scatter& scatter) { drop([&](int) { return is_float(program_[scatter.values].type); }); },
          [&](const ir::Segmented&) { choices.clear(); }, [&](const ir::Native&) { choices.clear(); },
          [](const auto&) {}},
      kernel.collective);
  return choices;
}

Sharding Sharder::shard(ShardKernel& kernel) {
  const compiler::Kernel& own = kernel.kernel;
  Sharding sharding{Method::in_parts, cost_of(program_, own, frame_)};
  if (std::holds_alternative<ir::Update>(own.collective)) return shard_update(kernel, sharding.cost);
  if (const auto* const update = std::get_if<ir::UpdateAt>(&own.collective)) {
    sharding.method = Method::update_at;
    sharding.result = layout_of_(update->base);
    sharding.work = replicated(measure(program_[update->values].shape));
    return shard_across(kernel, std::move(sharding));
  }
  if (kernel.lookup) {
    sharding.method = Method::lookup;
    sharding.work = sharding.result = layout_of_(kernel.lookup->offsets);
    if (!layout_of_(kernel.lookup->table)->is_replicated()) return sharding;
    sharding.method = Method::in_parts;
  }

  const Extents space = measure(iteration_space(program_, own));
  const bool is_cheap = sharding.cost < traits_.least_split_cost || volume_of(whole_box(space)) == 0;
  const std::vector<SplitChoice> choices = is_cheap ? std::vector<SplitChoice>() : choices_for(own, space);
  if (choices.empty()) {
    const bool may_differ = !traits_.is_uniform || std::holds_alternative<ir::Scatter>(own.collective) ||
                            std::holds_alternative<ir::Native>(own.collective);
    sharding.work = replicated(space);
    if (may_differ || !is_cheap) {
      Boxes first(traits_.ranks);
      first[0] = whole_box(space);
      sharding.work = std::make_shared<Layout>(Layout{space, first});
    }
  } else {
    sharding.grid = partitioner_.grid_for(space, choices, own.stages.empty() ? 1 : 2);
    sharding.work = sharding.grid.layout();
  }
  if (const std::optional<Method> method = method_across(program_, own, sharding.grid, frame_)) {
    sharding.method = *method;
    return shard_across(kernel, std::move(sharding));
  }
  std::vector<int> axes;
  for (const Grid::Axis& axis : sharding.grid.axes) axes.push_back(axis.number);
  return shard_in_parts(kernel, std::move(sharding), axes);
}

// The rank that has an element computes its new value.
Sharding Sharder::shard_update(ShardKernel& kernel, double cost) {
  const auto& update = std::get<ir::Update>(kernel.kernel.collective);
  Sharding sharding{.method = Method::update, .cost = cost, .result = layout_of_(update.base)};
  const Extents all = sharding.result->extents;
  const auto volume = static_cast<double>(volume_of(whole_box(all)));
  const std::vector<SplitChoice> choices = each_of(compiler::long_axes(program_.graph, program_[update.base].shape));
  const bool copies = kernel.kernel.writing == compiler::Writing::to_new_array;
  if (cost + (copies ? volume : 0) >= traits_.least_split_cost && !choices.empty() && volume > 0) {
    sharding.result = partitioner_.grid_for(all, choices).layout();
  } else if (sharding.result->is_replicated() && !traits_.is_uniform) {
    sharding.result = resting_layout(update.base, all);
    if (sharding.result->is_replicated()) sharding.result = on_first_rank(all, traits_.ranks);
  }

  const Extents space = measure(program_[update.values].shape);
  const ir::Point start = ir::evaluate_shape(program_.graph, update.start, frame_);
  Boxes windows = sharding.result->shards;
  std::set<int> axes;
  for (std::optional<Box>& window : windows) {
    if (!window) continue;
    for (std::size_t axis = 0; axis < space.size(); ++axis)
      (*window)[axis] = indices_in((*window)[axis], start.at(axis), update.step[axis], space[axis]);
    for (std::size_t axis = 0; axis < space.size() && volume_of(*window) > 0; ++axis) {
      if ((*window)[axis].length() < space[axis]) axes.insert(static_cast<int>(axis));
    }
  }
  sharding.work = sharded(space, std::move(windows));
  if (volume_of(whole_box(space)) == 0) return sharding;
  return shard_in_parts(kernel, std::move(sharding), {axes.begin(), axes.end()});
}

void Sharder::add_input(Sharding& sharding, ArrayId array, const Layout& layout, const Boxes& needs) const {
  sharding.inputs.push_back({array, plan_transfer(layout, needs, rank_), needs[rank_]});
}

// The sources that run along the iteration space are needed by the work's boxes, and a scatter's base whole.
Sharding Sharder::shard_across(const ShardKernel& kernel, Sharding sharding) const {
  const std::vector<ArrayId> sources = sources_of(kernel.kernel);
  for (std::size_t k = sharding.method == Method::update_at ? 1 : 0; k < sources.size(); ++k) {
    const Layout& layout = *layout_of_(sources[k]);
    Boxes needs;
    while (std::ssize(needs) < traits_.ranks) {
      needs.push_back(sharding.method == Method::scatter && k == 0 ? whole_box(layout.extents)
                                                                   : sharding.work->of(static_cast<int>(needs.size())));
    }
    add_input(sharding, sources[k], layout, needs);
  }
  if (sharding.method == Method::select || sharding.method == Method::scatter)
    sharding.result = replicated(measure(program_[kernel.kernel.results[0]].shape));
  if (!sharding.result) sharding.result = sharding.work;
  return sharding;
}

bool Sharder::gathers_from_much(const ShardKernel& kernel, const Sharding& sharding) const {
  const double own = static_cast<double>(volume_of(whole_box(sharding.work->extents))) /
                     (sharding.work->is_replicated() ? 1 : traits_.ranks);
  return !kernel.steps.empty() && own > 0 && std::ranges::any_of(kernel.tables, [&](ArrayId table) {
    const Layout& layout = *layout_of_(table);
    const auto volume = static_cast<double>(volume_of(whole_box(layout.extents)));
    const double bytes = volume * static_cast<double>(size_of(program_[table].type));
    return !layout.is_replicated() && volume > traits_.least_split_cost &&
           volume > (4 * bytes > traits_.memory ? 1 : cost_of_lookup) * own;
  });
}

Sharding Sharder::shard_in_parts(ShardKernel& kernel, Sharding sharding, const std::vector<int>& axes) const {
  ShardKernel::Variant* const variant = variant_for(program_, kernel, axes);
  if (variant == nullptr || gathers_from_much(kernel, sharding)) return {Method::in_steps};
  const PartProgram& part = variant->part;
  const PieceCutter cutter(program_, kernel, *variant, frame_);
  std::vector<Boxes> needs(part.operands.size(), Boxes(traits_.ranks));
  for (int rank = 0; rank < traits_.ranks; ++rank) {
    const std::optional<Box> range = sharding.work->of(rank);
    std::vector<Box> own = range ? cutter.piece_for(*range).needs : std::vector<Box>();
    for (std::size_t k = 0; k < own.size(); ++k) needs[k][rank] = std::move(own[k]);
  }

  const auto* const update = std::get_if<ir::Update>(&kernel.kernel.collective);
  const auto is_base = [&](ArrayId array) { return update != nullptr && array == update->base; };
  const auto layout_of = [&](ArrayId array) { return is_base(array) ? sharding.result : layout_of_(array); };
  std::set<ArrayId> kept;
  for (std::size_t k = 0; const Operand& operand : part.operands) {
    add_input(sharding, operand.array, *layout_of(operand.array), needs[k++]);
    Sharding::Input& input = sharding.inputs.back();
    input.is_kept = input.transfer.kind == Transfer::Kind::all_gather && !is_base(input.array) &&
                    input.transfer.gathered == whole_box(layout_of(input.array)->extents) &&
                    kept.insert(input.array).second;
  }
  Boxes at_hand;
  for (Sharding::Input& input : sharding.inputs) {
    const SharedLayout layout = layout_of(input.array);
    if (kept.contains(input.array) && !input.is_kept) input.transfer = {};
    at_hand.push_back(kept.contains(input.array)                          ? whole_box(layout->extents)
                      : input.transfer.kind == Transfer::Kind::all_gather ? input.transfer.gathered
                                                                          : layout->of(rank_));
  }
  if (const std::optional<Box> own = sharding.work->of(rank_))
    sharding.pieces =
        cutter.cut(*own, at_hand, sharding.cost < least_cost_of_pieces * traits_.least_split_cost * traits_.ranks);
  if (update != nullptr) return sharding;

  // Of the ranks that join their totals, the first keeps the result, unless that is all of it.
  const Extents result = measure(program_[kernel.kernel.results[0]].shape);
  const auto removed = std::ranges::count(part.cuts, Cut::no_axis, &Cut::result_axis);
  Boxes shards = removed > 0 && removed == std::ssize(part.cuts) ? Boxes() : sharding.work->shards;
  for (int rank = 0; rank < std::ssize(shards); ++rank) {
    const bool is_first = std::ranges::all_of(part.cuts, [&](const Cut& cut) {
      return cut.result_axis != Cut::no_axis || sharding.grid.line_of(rank, cut.axis).first == rank;
    });
    std::optional<Box>& shard = shards[rank];
    if (removed > 0) shard = is_first ? std::optional(sharding.grid.box_of(rank)) : std::nullopt;
    if (shard) shard = result_box(part, *shard, result);
  }
  if (removed > 0) sharding.method = Method::reduce;
  sharding.result = sharded(result, std::move(shards));
  return sharding;
}

Piece Sharder::piece_for(ShardKernel& kernel, const Sharding& sharding, const Box& range) const {
  return PieceCutter(program_, kernel, *sharding.pieces.at(0).variant, frame_).piece_for(range);
}

Box result_box(const PartProgram& part, const Box& in_space, const Extents& result) {
  Box box = whole_box(result);
  for (const Cut& cut : part.cuts) {
    if (cut.result_axis != Cut::no_axis) box[cut.result_axis] = in_space[cut.axis];
  }
  return box;
}

// A whole axis serves any need, since the load's edge rule then does what the need has assumed.
bool covers(const Box& block, const Operand& operand, const Box& need, const Extents& extents) {
  for (std::size_t axis = 0; axis < need.size(); ++axis) {
    const bool is_whole = block[axis] == Range{0, extents[axis]} && !operand.is_exact;
    if (!is_whole && hull(block[axis], need[axis]) != block[axis]) return false;
  }
  return true;
}

std::int64_t leaf_along(const ir::Program& program, const ir::Reduce& reduce, const Extents& space, int axis) {
  if (axis < reduce.first_axis || axis >= reduce.end_axis) return 1;
  ir::Point extents{};
  std::ranges::copy(space, extents.begin());
  const ir::Leaves leaves = ir::leaves_of(program, reduce, extents);
  return axis < leaves.axis ? 1 : axis == leaves.axis ? leaves.length : 0;
}

}  // namespace weft::runtime
