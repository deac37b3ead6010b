// Where the elements of an array are among the ranks, and the choice of that.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/ranges/box.hpp"
#include "runtime/ranks/communicator.hpp"

namespace weft::runtime {

/// Every rank has all of the array, or else each element is in the shard of just one.
struct Layout {
  Extents extents;
  std::vector<std::optional<Box>> shards{};  // By rank, and so in row-major order. None is empty.

  bool is_replicated() const { return shards.empty(); }
  std::optional<Box> of(int rank) const { return is_replicated() ? whole_box(extents) : shards[rank]; }
  bool operator==(const Layout&) const = default;
};

inline std::int64_t count_present(std::span<const std::optional<Box>> boxes) {
  return std::ranges::count_if(boxes, [](const std::optional<Box>& box) { return box.has_value(); });
}

using SharedLayout = std::shared_ptr<const Layout>;

inline bool are_same(const SharedLayout& a, const SharedLayout& b) { return a == b || *a == *b; }

SharedLayout replicated(std::span<const std::int64_t> extents);
/// Shards that are empty are dropped. An array with no elements is replicated.
SharedLayout sharded(std::span<const std::int64_t> extents, std::vector<std::optional<Box>> shards);
SharedLayout on_first_rank(std::span<const std::int64_t> extents, int ranks);

/// The ranks as a grid over one or two axes, in row-major order.
struct Grid {
  struct Axis {
    int number;
    std::vector<std::int64_t> bounds;  // From 0 to the extent.

    int count() const { return static_cast<int>(bounds.size()) - 1; }
  };

  Extents extents;
  std::vector<Axis> axes{};

  /// It may be empty.
  Box box_of(int rank) const;
  SharedLayout layout() const;
  const Axis* find(int axis) const;
  /// The ranks whose boxes differ from this one's along that axis alone.
  RankGroup line_of(int rank, int axis) const;
};

/// An axis that may be split, at multiples of the granule.
struct SplitChoice {
  int axis;
  std::int64_t granule = 1;
};

/// Chooses grids. All ranks must put the same questions to theirs, and then get the same answers.
class Partitioner {
 public:
  /// Two axes are split where their halos cost less than this part of what those of slabs would.
  Partitioner(int ranks, double bar_for_two_axes) : shares_(ranks, 1.0 / ranks), bar_for_two_axes_(bar_for_two_axes) {}

  int ranks() const { return static_cast<int>(shares_.size()); }
  /// Each rank's part of the work. They add up to 1.
  const std::vector<double>& shares() const { return shares_; }
  void set_shares(std::vector<double> shares);
  /// It changes with the shares.
  int version() const { return version_; }

  /// The choices are in the order of their axes, and there is at least one.
  Grid grid_for(const Extents& extents, std::span<const SplitChoice> choices, std::size_t most_axes = 2);

 private:
  struct Division {
    int axis;
    int count;
  };
  using Divisions = std::vector<Division>;

  Divisions divisions_for(const Extents& extents, std::span<const SplitChoice> choices, std::size_t most_axes);
  Divisions choose(const Extents& extents, std::span<const SplitChoice> choices, std::size_t most_axes) const;

  std::vector<double> shares_;
  double bar_for_two_axes_;
  int version_ = 0;
  std::vector<std::pair<Extents, Divisions>> chosen_;
};

}  // namespace weft::runtime
