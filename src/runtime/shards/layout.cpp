#include "runtime/shards/layout.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "ir/reduction.hpp"

namespace weft::runtime {
namespace {

// An axis is split if its ranks then do at least this part of what the busiest does.
constexpr double least_evenness = 0.8;
// A face across the second axis is not contiguous, and one across the last is read a cache line for each element.
constexpr double cost_of_second_axis = 1.5;
constexpr double cost_of_last_axis = 8;

std::int64_t granules_in(const Extents& extents, SplitChoice choice) {
  return (extents[choice.axis] + choice.granule - 1) / choice.granule;
}

double evenness(std::int64_t granules, int count) {
  const std::int64_t most = (granules + count - 1) / count;
  return static_cast<double>(granules) / static_cast<double>(most * count);
}

bool are_alike(const Extents& a, const Extents& b) {
  return std::ranges::equal(a, b, [](std::int64_t x, std::int64_t y) { return std::abs(x - y) <= std::max(x, y) / 8; });
}

// Along the last axis the bounds are rounded to the leaves of a sum, where that hardly unbalances them.
std::vector<std::int64_t> bounds_for(std::span<const double> weights, std::int64_t extent, std::int64_t granule,
                                     bool is_last_axis) {
  constexpr std::int64_t granules_in_a_share = 128;
  if (is_last_axis && std::has_single_bit(ir::to_bits(granule))) {
    const auto fine = std::bit_floor(ir::to_bits(extent / std::ssize(weights) / granules_in_a_share));
    granule = std::max(granule, std::min(static_cast<std::int64_t>(fine), ir::row_leaf));
  }
  std::vector<std::int64_t> bounds{0};
  double so_far = 0;
  for (const double weight : weights) {
    so_far += weight;
    const double granules = so_far * static_cast<double>(extent) / static_cast<double>(granule);
    bounds.push_back(std::min(static_cast<std::int64_t>(std::llround(granules)) * granule, extent));
  }
  bounds.back() = extent;
  return bounds;
}

}  // namespace

SharedLayout replicated(std::span<const std::int64_t> extents) {
  return std::make_shared<Layout>(Layout{{extents.begin(), extents.end()}});
}

SharedLayout sharded(std::span<const std::int64_t> extents, std::vector<std::optional<Box>> shards) {
  if (std::ranges::count(extents, 0) > 0) return replicated(extents);
  for (std::optional<Box>& shard : shards) {
    if (shard && volume_of(*shard) == 0) shard.reset();
  }
  return std::make_shared<Layout>(Layout{{extents.begin(), extents.end()}, std::move(shards)});
}

SharedLayout on_first_rank(std::span<const std::int64_t> extents, int ranks) {
  std::vector<std::optional<Box>> shards(ranks);
  shards[0] = whole_box(extents);
  return sharded(extents, std::move(shards));
}

Box Grid::box_of(int rank) const {
  Box box = whole_box(extents);
  for (const Axis& axis : std::views::reverse(axes)) {
    box[axis.number] = {axis.bounds[rank % axis.count()], axis.bounds[rank % axis.count() + 1]};
    rank /= axis.count();
  }
  return box;
}

SharedLayout Grid::layout() const {
  int ranks = 1;
  for (const Axis& axis : axes) ranks *= axis.count();
  std::vector<std::optional<Box>> shards;
  while (std::ssize(shards) < ranks) shards.emplace_back(box_of(static_cast<int>(shards.size())));
  return sharded(extents, std::move(shards));
}

const Grid::Axis* Grid::find(int axis) const {
  const auto found = std::ranges::find(axes, axis, &Axis::number);
  return found != axes.end() ? &*found : nullptr;
}

RankGroup Grid::line_of(int rank, int axis) const {
  const int stride = axes.back().number == axis ? 1 : axes.back().count();
  const int count = find(axis)->count();
  return {rank - rank / stride % count * stride, stride, count};
}

void Partitioner::set_shares(std::vector<double> shares) {
  shares_ = std::move(shares);
  ++version_;
}

Grid Partitioner::grid_for(const Extents& extents, std::span<const SplitChoice> choices, std::size_t most_axes) {
  Grid grid{extents};
  int stride = ranks();
  for (const auto [axis, count] : divisions_for(extents, choices, most_axes)) {
    stride /= count;
    std::vector<double> weights(count);
    for (int rank = 0; rank < ranks(); ++rank) weights[rank / stride % count] += shares_[rank];
    const std::int64_t granule = std::ranges::find(choices, axis, &SplitChoice::axis)->granule;
    grid.axes.push_back({axis, bounds_for(weights, extents[axis], granule, axis + 1 == std::ssize(extents))});
  }
  return grid;
}

// Arrays of about one shape, such as a field and its inside, are divided alike. Else they would be sent in every step.
Partitioner::Divisions Partitioner::divisions_for(const Extents& extents, std::span<const SplitChoice> choices,
                                                  std::size_t most_axes) {
  const auto is_allowed = [&](Division division) {
    const auto choice = std::ranges::find(choices, division.axis, &SplitChoice::axis);
    return choice != choices.end() && granules_in(extents, *choice) >= division.count;
  };
  for (const auto& [earlier, divisions] : chosen_) {
    if (are_alike(earlier, extents) && divisions.size() <= most_axes && std::ranges::all_of(divisions, is_allowed))
      return divisions;
  }
  Divisions divisions = choose(extents, choices, most_axes);
  if (std::ranges::all_of(divisions, is_allowed)) chosen_.emplace_back(extents, divisions);
  return divisions;
}

Partitioner::Divisions Partitioner::choose(const Extents& extents, std::span<const SplitChoice> choices,
                                           std::size_t most_axes) const {
  const auto evenness_of = [&](SplitChoice choice) {
    return std::min(evenness(granules_in(extents, choice), ranks()), least_evenness);
  };
  const SplitChoice slabs = *std::ranges::max_element(choices, {}, evenness_of);
  Divisions best{{slabs.axis, ranks()}};
  if (bar_for_two_axes_ == 0 || std::min(choices.size(), most_axes) < 2) return best;

  // A rank's faces, over the volume of the whole.
  const auto faces = [&](SplitChoice choice, int count) {
    const double cost = choice.axis == choices[0].axis           ? 1
                        : choice.axis + 1 == std::ssize(extents) ? cost_of_last_axis
                                                                 : cost_of_second_axis;
    return cost * count / static_cast<double>(extents[choice.axis]);
  };
  double least_faces = evenness_of(slabs) < least_evenness ? HUGE_VAL : faces(slabs, ranks()) * bar_for_two_axes_;
  for (int rows = 2; rows <= ranks() / 2; ++rows) {
    const int columns = ranks() / rows;
    const double own = faces(choices[0], rows) + faces(choices[1], columns);
    if (rows * columns != ranks() || own >= least_faces ||
        evenness(granules_in(extents, choices[0]), rows) * evenness(granules_in(extents, choices[1]), columns) <
            evenness_of(slabs))
      continue;
    least_faces = own;
    best = {{choices[0].axis, rows}, {choices[1].axis, columns}};
  }
  return best;
}

}  // namespace weft::runtime
