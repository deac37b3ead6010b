// Sorting many short rows at once, a row in each lane of a vector.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "backends/cpu/run/operations.hpp"
#include "backends/cpu/run/vectorised.hpp"
#include "backends/cpu/run/workers.hpp"

namespace weft::cpu {

/// Batcher's merge exchange, as in Knuth's algorithm 5.2.2M.
class SortingNetwork {
 public:
  /// Whether it suits rows of that length.
  static bool takes(std::int64_t length) { return length >= 2 && length <= max_length; }

  /// Calls `take(row, sorted)` for each of the dense rows that it can sort, where `sorted(k)` is its element number k,
  /// and `leave(row)` for the others.
  template <class T>
  static void sort_rows(const T* rows, std::int64_t count, std::int64_t length, Workers& workers, const auto& take,
                        const auto& leave) {
    constexpr double work_per_element = 32;
    const SortingNetwork network(length);
    workers.for_each(
        ceil_divide(count, lanes), work_per_element * static_cast<double>(count * length), [&](std::int64_t group) {
          const Span own = intersect({0, count}, {group * lanes, (group + 1) * lanes});
          alignas(64) Columns<T> columns;
          const bool is_sorted = network.sort(rows + own.begin * length, own.length(), columns);
          for (std::int64_t row = own.begin; row < own.end; ++row)
            is_sorted ? take(row, [&](std::int64_t k) { return columns[k][row - own.begin]; }) : leave(row);
        });
  }

 private:
  static constexpr std::int64_t max_length = 127;
  static constexpr std::int64_t lanes = 16;

  template <class T>
  using Columns = std::array<std::array<T, lanes>, max_length>;
  using Exchanges = std::vector<std::array<int, 2>>;

  explicit SortingNetwork(std::int64_t length) : length_(length) {
    const auto top = static_cast<int>(std::bit_floor(ir::to_bits(length - 1)));
    for (int p = top; p > 0; p /= 2) {
      for (int q = top, r = 0, distance = p; distance > 0; distance = q - p, q /= 2, r = p) {
        for (int k = 0; k + distance < length; ++k) {
          if ((k & p) == r) exchanges_.push_back({k, k + distance});
        }
      }
    }
  }

  // Sorts up to `lanes` dense rows into the columns. It is not stable, so it gives false if they have a NaN or a -0.0.
  template <class T>
  bool sort(const T* rows, std::int64_t count, Columns<T>& columns) const {
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
      const T* const row = rows + std::min(lane, count - 1) * length_;
      for (std::int64_t k = 0; k < length_; ++k) columns[k][lane] = row[k];
    }
    return sort_columns(columns, length_, exchanges_);
  }

  template <class T>
  WEFT_VECTORISED static bool sort_columns(Columns<T>& columns, std::int64_t length, const Exchanges& exchanges) {
    if constexpr (std::is_floating_point_v<T>) {
      WordFor<T> specials = 0;
      for (std::int64_t k = 0; k < length; ++k) {
        for (const T value : columns[k])
          specials += static_cast<int>(is_nan(value)) +
                      static_cast<int>(std::bit_cast<WordFor<T>>(value) == std::bit_cast<WordFor<T>>(-T{}));
      }
      if (specials > 0) return false;
    }
    for (const auto [first, second] : exchanges) {
      T* const __restrict low = columns[first].data();
      T* const __restrict high = columns[second].data();
#pragma GCC unroll 1
      for (std::int64_t lane = 0; lane < lanes; ++lane) {
        const T a = low[lane];
        const T b = high[lane];
        low[lane] = a < b ? a : b;
        high[lane] = b < a ? a : b;
      }
    }
    return true;
  }

  std::int64_t length_;
  Exchanges exchanges_;
};

}  // namespace weft::cpu
