#include "backends/cpu/run/reducers.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <vector>

#include "backends/cpu/run/operations.hpp"
#include "backends/cpu/run/vectorised.hpp"
#include "compiler/cost_model.hpp"

namespace weft::cpu {
namespace {

using ir::Reduction;

template <class T, std::size_t count>
using Factors = std::array<const T*, count>;

template <std::int64_t count, class T>
[[gnu::always_inline]] inline void prefetch_beyond(const T* elements) {
  namespace cost = compiler::cost;
  for (std::size_t byte = 0; byte < count * sizeof(T); byte += cost::cache_line)
    __builtin_prefetch(reinterpret_cast<const char*>(elements) + cost::prefetch_along_rows + byte);
}

// One leaf of the tree in ir/reduction.hpp. The lanes are four vectors, and the last elements are padded in a register.
// With two factors, each element is their product.
template <class Operation, class T, std::size_t count_of_factors>
[[gnu::always_inline]] inline double reduce_leaf(const Factors<T, count_of_factors>& leaf, std::int64_t length,
                                                 double identity) {
  constexpr bool has_two = count_of_factors == 2;
  constexpr int width = 8;
  static_assert(ir::row_lanes == 4 * width);
  using Stored = typename VectorOf<T, width>::Type;
  using Lanes = typename VectorOf<double, width>::Type;
  const auto add = [&](Lanes& lanes, std::int64_t at, std::int64_t count) __attribute__((always_inline)) {
    if (count <= 0) return;
    Stored stored = Stored{} + static_cast<T>(identity);
    if (count >= width) {
      std::memcpy(&stored, leaf[0] + at, sizeof stored);
      if constexpr (has_two) {
        Stored other;
        std::memcpy(&other, leaf[1] + at, sizeof other);
        stored *= other;
      }
    }
#pragma GCC unroll 8
    for (int k = 0; k < width - 1; ++k) {
      if (count < width && k < count) stored[k] = has_two ? leaf[0][at + k] * leaf.back()[at + k] : leaf[0][at + k];
    }
    Operation::join_into(lanes, __builtin_convertvector(stored, Lanes));
  };
  Lanes a = Lanes{} + identity, b = a, c = a, d = a;
  const auto add_all = [&](std::int64_t at, std::int64_t count) __attribute__((always_inline)) {
    add(a, at, count);
    add(b, at + width, count - width);
    add(c, at + 2 * width, count - 2 * width);
    add(d, at + 3 * width, count - 3 * width);
  };
  std::int64_t done = 0;
  for (; done + ir::row_lanes <= length; done += ir::row_lanes) {
    if constexpr (!has_two) prefetch_beyond<ir::row_lanes>(leaf[0] + done);
    add_all(done, ir::row_lanes);
  }
  add_all(done, length - done);
  Operation::join_into(a, c);
  Operation::join_into(b, d);
  Operation::join_into(a, b);
  Operation::join_into(a, __builtin_shufflevector(a, a, 4, 5, 6, 7, 4, 5, 6, 7));
  Operation::join_into(a, __builtin_shufflevector(a, a, 2, 3, 2, 3, 2, 3, 2, 3));
  return Operation::join(a[0], a[1]);
}

template <class Operation, std::int64_t width, class Partial>
[[gnu::always_inline]] inline Partial fold_halves(std::array<Partial, width>& lanes) {
  if constexpr (width == 1) {
    return lanes[0];
  } else {
    std::array<Partial, width / 2> half;
#pragma GCC unroll 1
    for (std::int64_t lane = 0; lane < width / 2; ++lane)
      half[lane] = in_turn<Operation>(lanes[lane + width / 2], lanes[lane]);
    return fold_halves<Operation, width / 2>(half);
  }
}

// The row has at least `width` elements. The last of its blocks overlaps the one before.
template <class Operation, std::int64_t width, class T, class Partial>
[[gnu::always_inline]] inline Partial reduce_in_lanes(const T* row, std::int64_t length, Partial identity) {
  std::array<Partial, width> lanes;
  const auto repeated = static_cast<int>((width - length % width) % width);
#pragma GCC unroll 1
  for (int lane = 0; lane < width; ++lane) {
    const Partial value = row[length - width + lane];
    lanes[lane] = lane < repeated ? identity : value;
  }
  for (std::int64_t done = 0; done + width < length; done += width) {
    prefetch_beyond<width>(row + done);
    for (std::int64_t lane = 0; lane < width; ++lane) lanes[lane] = in_turn<Operation>(row[done + lane], lanes[lane]);
  }
  return fold_halves<Operation, width>(lanes);
}

// For the operations whose order does not matter.
template <class Operation, class T>
[[gnu::always_inline]] inline typename Operation::Partial reduce_row(const T* row, std::int64_t length,
                                                                     typename Operation::Partial identity) {
  using Partial = typename Operation::Partial;
  constexpr std::int64_t wide = std::min<std::int64_t>(256 / sizeof(Partial), 64);
  constexpr std::int64_t narrow = wide / 4;
  Partial total = identity;
  if (length >= wide) {
    total = reduce_in_lanes<Operation, wide>(row, length, identity);
  } else if (length >= narrow) {
    total = reduce_in_lanes<Operation, narrow>(row, length, identity);
  } else {
    for (std::int64_t k = 0; k < length; ++k) total = in_turn<Operation>(row[k], total);
  }
  if constexpr (std::is_floating_point_v<T>) {
    // The extreme is a zero, of either sign. It is the other if the row has that one and it wins.
    const T other = -total;
    const auto is_other = [&](T each) { return std::bit_cast<WordFor<T>>(each) == std::bit_cast<WordFor<T>>(other); };
    if (total == 0 && is_other(Operation::join(total, other)) && std::count_if(row, row + length, is_other) > 0)
      return other;
  }
  return total;
}

template <class Operation, class T>
WEFT_VECTORISED void accumulate(const T* __restrict values, const TileValues& tile,
                                typename Operation::Partial identity,
                                typename Operation::Partial* __restrict partials) {
  const std::int64_t inner = tile.inner;
  for (std::int64_t outer = 0; outer < tile.outer; ++outer, partials += inner) {
    if (inner == 1) {
      *partials = Operation::join(*partials, reduce_row<Operation>(values, tile.length, identity));
      values += tile.length;
      continue;
    }
    for (std::int64_t row = 0; row < tile.length; ++row, values += inner) {
      for (std::int64_t k = 0; k < inner; ++k)
        partials[k] = Operation::join(partials[k], static_cast<typename Operation::Partial>(values[k]));
    }
  }
}

template <class T, class Operation>
class ValuePartials final : public Partials {
 public:
  using Partial = typename Operation::Partial;

  ValuePartials(T identity, std::int64_t outputs) : identity_(identity), values_(outputs, identity_) {}

  void add(const TileValues& tile) override {
    accumulate<Operation>(reinterpret_cast<const T*>(tile.data), tile, identity_, values_.data());
  }

  void join(Partials& other) override {
    std::ranges::transform(values_, static_cast<const ValuePartials&>(other).values_, values_.begin(), Operation::join);
  }

  void write(std::int64_t first, std::int64_t count, DType /*type*/, std::byte* destination) override {
    std::copy_n(values_.begin() + first, count, reinterpret_cast<T*>(destination));
  }

 private:
  Partial identity_;
  std::vector<Partial> values_;
};

template <class Operation, class T>
WEFT_VECTORISED void add_leaves(const T* __restrict values, std::int64_t outer, std::int64_t stride,
                                std::int64_t length, double identity, double* __restrict totals) {
  for (std::int64_t k = 0; k < outer; ++k)
    totals[k] = reduce_leaf<Operation>(std::array{values + k * stride}, length, identity);
}

template <class Operation, class T>
WEFT_VECTORISED void add_rows(const T* __restrict values, std::int64_t rows, std::int64_t inner,
                              double* __restrict totals) {
  for (std::int64_t row = 0; row < rows; ++row, values += inner) {
    for (std::int64_t k = 0; k < inner; ++k) totals[k] = Operation::join(totals[k], values[k]);
  }
}

// A stack of the totals of whole subtrees, like the digits of a binary counter of leaves. On top is the open leaf.
template <class T, class Operation>
class TreePartials final : public Partials {
 public:
  TreePartials(T identity, const ir::Leaves& leaves, std::int64_t outputs)
      : identity_(identity), leaf_(leaves.length * leaves.group), has_lanes_(leaves.lanes > 1), outputs_(outputs) {}

  void add(const TileValues& tile) override {
    const T* const values = reinterpret_cast<const T*>(tile.data);
    for (std::int64_t done = 0; done < tile.length;) {
      if (added_ % leaf_ == 0) stack_.resize(stack_.size() + outputs_, identity_);
      double* const open = stack_.data() + stack_.size() - outputs_;
      const std::int64_t count = std::min(leaf_ - added_ % leaf_, tile.length - done);
      if (has_lanes_) add_leaves<Operation>(values + done, tile.outer, tile.length, count, identity_, open);
      for (std::int64_t k = 0; k < tile.outer && !has_lanes_; ++k)
        add_rows<Operation>(values + (k * tile.length + done) * tile.inner, count, tile.inner, open + k * tile.inner);
      done += count;
      added_ += count;
      if (added_ % leaf_ != 0) continue;
      for (std::int64_t leaves = added_ / leaf_; leaves % 2 == 0; leaves /= 2) join_top();
    }
  }

  void join(Partials& other) override {
    std::ranges::transform(totals(), static_cast<TreePartials&>(other).totals(), stack_.begin(), Operation::join);
  }

  void write(std::int64_t first, std::int64_t count, DType type, std::byte* destination) override {
    const double* const from = totals().data() + first;
    if (type == DType::float64) return void(std::copy_n(from, count, reinterpret_cast<double*>(destination)));
    std::copy_n(from, count, reinterpret_cast<float*>(destination));
  }

 private:
  void join_top() {
    const std::size_t top = stack_.size() - outputs_;
    add_rows<Operation>(stack_.data() + top, 1, outputs_, stack_.data() + top - outputs_);
    stack_.resize(top);
  }

  const std::vector<double>& totals() {
    while (std::ssize(stack_) > outputs_) join_top();
    stack_.resize(outputs_, identity_);
    return stack_;
  }

  double identity_;
  std::int64_t leaf_;  // In elements.
  bool has_lanes_;
  std::int64_t outputs_;
  std::int64_t added_ = 0;
  std::vector<double> stack_;
};

// For each output, the first place along the tile's middle axis at which it has its extreme, or NaN.
template <class T>
WEFT_VECTORISED void find_firsts(const T* __restrict values, const TileValues& tile, const T* __restrict extremes,
                                 std::int32_t* __restrict firsts) {
  const auto length = static_cast<std::int32_t>(tile.length);
  const std::int64_t inner = tile.inner;
  const auto place_if_found = [length](std::int32_t place, T value, T extreme) {
    return (value == extreme) | is_nan(value) ? place : length;
  };
  for (std::int64_t outer = 0; outer < tile.outer; ++outer, extremes += inner, firsts += inner) {
    if (inner == 1) {
      std::int32_t first = length;
      for (std::int32_t k = 0; k < length; ++k) first = std::min(first, place_if_found(k, values[k], *extremes));
      *firsts = first;
      values += length;
      continue;
    }
    std::fill_n(firsts, inner, length);
    for (std::int32_t row = 0; row < length; ++row, values += inner) {
      for (std::int64_t k = 0; k < inner; ++k)
        firsts[k] = std::min(firsts[k], place_if_found(row, values[k], extremes[k]));
    }
  }
}

// The extreme of each output over a tile comes first. Only if one is a new best are their positions sought.
template <class T, class Operation>
class PositionPartials final : public Partials {
 public:
  PositionPartials(T identity, std::int64_t outputs) : identity_(identity), best_(outputs, {identity, nowhere}) {}

  void add(const TileValues& tile) override {
    const T* const values = reinterpret_cast<const T*>(tile.data);
    extremes_.assign(best_.size(), identity_);
    accumulate<Operation>(values, tile, identity_, extremes_.data());
    const std::int64_t earliest = tile.position_of(0);
    firsts_.clear();
    for (std::size_t k = 0; k < best_.size(); ++k) {
      if (!beats({extremes_[k], earliest}, best_[k])) continue;
      if (firsts_.empty()) {
        firsts_.resize(best_.size());
        find_firsts(values, tile, extremes_.data(), firsts_.data());
      }
      offer(best_[k], {extremes_[k], tile.position_of(firsts_[k])});
    }
  }

  void join(Partials& other) override {
    for (std::size_t k = 0; k < best_.size(); ++k)
      offer(best_[k], static_cast<const PositionPartials&>(other).best_[k]);
  }

  void write(std::int64_t first, std::int64_t count, DType /*type*/, std::byte* destination) override {
    std::transform(best_.begin() + first, best_.begin() + first + count, reinterpret_cast<std::int64_t*>(destination),
                   [](const Found& found) { return found.position == nowhere ? 0 : found.position; });
  }

 private:
  static constexpr std::int64_t nowhere = std::numeric_limits<std::int64_t>::max();

  struct Found {
    T value;
    std::int64_t position;
  };

  static bool beats(const Found& a, const Found& b) {
    return Operation::beats(a.value, b.value) || (!Operation::beats(b.value, a.value) && a.position < b.position);
  }

  static void offer(Found& best, const Found& found) {
    if (beats(found, best)) best = found;
  }

  T identity_;
  std::vector<Found> best_;
  std::vector<T> extremes_;
  std::vector<std::int32_t> firsts_;
};

template <class Operation, class T>
WEFT_VECTORISED typename Operation::Partial total_of_row(const T* row, std::int64_t length, T identity) {
  if constexpr (is_ordered<Operation, T>) {
    return reduce_leaf<Operation>(std::array{row}, length, identity);
  } else {
    return reduce_row<Operation>(row, length, identity);
  }
}

template <class Operation, class T>
typename Operation::Partial total_of_tree(std::int64_t first, std::int64_t length, const auto& total_of_leaf) {
  if (!is_ordered<Operation, T> || length <= ir::row_leaf) return total_of_leaf(first, length);
  const auto half = static_cast<std::int64_t>(std::bit_floor(ir::to_bits(length - 1)));
  return Operation::join(total_of_tree<Operation, T>(first, half, total_of_leaf),
                         total_of_tree<Operation, T>(first + half, length - half, total_of_leaf));
}

template <class T>
WEFT_VECTORISED double total_of_products(const T* a, const T* b, std::int64_t length) {
  return reduce_leaf<Sum<T>>(std::array{a, b}, length, 0);
}

template <class T>
void dot_product(const std::byte* row, const std::byte* factors, std::int64_t length, ir::Bits /*identity*/,
                 std::byte* result) {
  *reinterpret_cast<T*>(result) =
      static_cast<T>(total_of_tree<Sum<T>, T>(0, length, [&](std::int64_t first, std::int64_t count) {
        return total_of_products(reinterpret_cast<const T*>(row) + first, reinterpret_cast<const T*>(factors) + first,
                                 count);
      }));
}

template <class Operation, class T, bool gives_position>
void reduce_one_row(const std::byte* row, const std::byte* /*factors*/, std::int64_t length, ir::Bits identity,
                    std::byte* result) {
  const T* const elements = reinterpret_cast<const T*>(row);
  const auto total = static_cast<T>(total_of_tree<Operation, T>(0, length, [&](std::int64_t first, std::int64_t count) {
    return total_of_row<Operation>(elements + first, count, ir::from_bits<T>(identity));
  }));
  if constexpr (gives_position) {
    *reinterpret_cast<std::int64_t*>(result) =
        std::find_if(elements, elements + length, [&](T each) { return each == total || is_nan(each); }) - elements;
  } else {
    *reinterpret_cast<T*>(result) = total;
  }
}

}  // namespace

std::unique_ptr<Partials> make_partials(Reduction kind, DType type, const ir::Leaves& leaves, std::int64_t outputs) {
  std::unique_ptr<Partials> partials;
  with_operation(kind, type, [&]<class Operation, class T>(Operation, T identity) {
    if constexpr (requires { Operation::beats(identity, identity); }) {
      if (ir::gives_position(kind)) partials = std::make_unique<PositionPartials<T, Operation>>(identity, outputs);
    }
    if constexpr (is_ordered<Operation, T>) {
      partials = std::make_unique<TreePartials<T, Operation>>(identity, leaves, outputs);
    } else if (!partials) {
      partials = std::make_unique<ValuePartials<T, Operation>>(identity, outputs);
    }
  });
  return partials;
}

RowReducer row_reducer(Reduction kind, DType type, bool has_factors) {
  if (has_factors) return type == DType::float32 ? dot_product<float> : dot_product<double>;
  RowReducer reducer = nullptr;
  with_operation(kind, type, [&]<class Operation, class T>(Operation, T identity) {
    reducer = reduce_one_row<Operation, T, false>;
    if constexpr (requires { Operation::beats(identity, identity); }) {
      if (ir::gives_position(kind)) reducer = reduce_one_row<Operation, T, true>;
    }
  });
  return reducer;
}

}  // namespace weft::cpu
