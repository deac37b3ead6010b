#include "backends/cpu/run/reducers.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "backends/cpu/run/operations.hpp"
#include "backends/cpu/run/vectorised.hpp"

namespace weft::cpu {
namespace {

using ir::Reduction;

// The number of interleaved partial results is the same for every instruction set, so the bits are too.
template <class Operation, class T>
[[gnu::always_inline]] inline typename Operation::Partial reduce_row(const T* row, std::int64_t length,
                                                                     typename Operation::Partial identity) {
  using Partial = typename Operation::Partial;
  constexpr std::int64_t width = std::min<std::int64_t>(256 / sizeof(Partial), 64);
  Partial total = identity;
  std::int64_t done = 0;
  if (length >= width) {
    std::array<Partial, width> lanes;
    lanes.fill(identity);
    for (; done + width <= length; done += width) {
      for (std::int64_t lane = 0; lane < width; ++lane)
        lanes[lane] = Operation::join(lanes[lane], static_cast<Partial>(row[done + lane]));
    }
    for (std::int64_t half = width / 2; half > 0; half /= 2) {
      for (std::int64_t lane = 0; lane < half; ++lane) lanes[lane] = Operation::join(lanes[lane], lanes[lane + half]);
    }
    total = lanes[0];
  }
  for (; done < length; ++done) total = Operation::join(total, static_cast<Partial>(row[done]));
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

  void join(const Partials& other) override {
    std::ranges::transform(values_, static_cast<const ValuePartials&>(other).values_, values_.begin(), Operation::join);
  }

  void write(std::int64_t first, std::int64_t count, std::byte* destination) const override {
    std::copy_n(values_.begin() + first, count, reinterpret_cast<T*>(destination));
  }

 private:
  Partial identity_;
  std::vector<Partial> values_;
};

// The extreme of each output over a tile comes first, in vectors. Only where it is a new best is its position sought.
template <class T, class Operation>
class PositionPartials final : public Partials {
 public:
  PositionPartials(T identity, std::int64_t outputs) : identity_(identity), best_(outputs, {identity, nowhere}) {}

  void add(const TileValues& tile) override {
    const T* const values = reinterpret_cast<const T*>(tile.data);
    extremes_.assign(best_.size(), identity_);
    accumulate<Operation>(values, tile, identity_, extremes_.data());
    const std::int64_t earliest = tile.position_of(0);
    for (std::int64_t outer = 0, output = 0; outer < tile.outer; ++outer) {
      for (std::int64_t inner = 0; inner < tile.inner; ++inner, ++output) {
        if (Operation::beats(best_[output].value, extremes_[output]) ||
            !beats({extremes_[output], earliest}, best_[output]))
          continue;
        const T* const column = values + outer * tile.length * tile.inner + inner;
        std::int64_t k = 0;
        while (column[k * tile.inner] != extremes_[output] && !is_nan(column[k * tile.inner])) ++k;
        offer(best_[output], {extremes_[output], tile.position_of(k)});
      }
    }
  }

  void join(const Partials& other) override {
    for (std::size_t k = 0; k < best_.size(); ++k)
      offer(best_[k], static_cast<const PositionPartials&>(other).best_[k]);
  }

  void write(std::int64_t first, std::int64_t count, std::byte* destination) const override {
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
};

}  // namespace

std::unique_ptr<Partials> make_partials(Reduction kind, DType type, std::int64_t outputs) {
  std::unique_ptr<Partials> partials;
  with_operation(kind, type, [&]<class Operation, class T>(Operation, T identity) {
    if constexpr (requires { Operation::beats(identity, identity); }) {
      if (ir::gives_position(kind)) partials = std::make_unique<PositionPartials<T, Operation>>(identity, outputs);
    }
    if (!partials) partials = std::make_unique<ValuePartials<T, Operation>>(identity, outputs);
  });
  return partials;
}

}  // namespace weft::cpu
