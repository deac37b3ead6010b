#include "backends/cpu/gemm/panels.hpp"

#include <algorithm>
#include <cstring>

#include "backends/cpu/run/vectorised.hpp"

namespace weft::cpu::gemm {
namespace {

bool is_dense(Offsets offsets) {
  std::int64_t misplaced = 0;
  for (std::int64_t k = 0; k < std::ssize(offsets); ++k) misplaced |= offsets[k] - offsets[0] - k;
  return misplaced == 0;
}

Offsets part_of(Offsets offsets, std::int64_t first, std::int64_t most) {
  return offsets.subspan(first, std::min(most, std::ssize(offsets) - first));
}

template <class T, int bytes, int rows, int vectors>
struct Loops {
  static constexpr std::int64_t lanes = bytes / sizeof(T);
  static constexpr std::int64_t columns = lanes * vectors;
  using Vector = typename VectorOf<T, lanes>::Type;

  static Vector load(const T* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
  }
  static void store(T* to, const Vector& vector) { std::memcpy(to, &vector, sizeof vector); }

  static void pack_left(const Block<const T>& block, T* packed) {
    const std::int64_t count = std::ssize(block.rows);
    const std::int64_t depth = std::ssize(block.columns);
    if (is_dense(block.columns)) {
      for (std::int64_t row = 0; row < count; ++row)
        std::copy_n(block.data + block.rows[row] + block.columns[0], depth, packed + row * packed_row);
    } else {
      for (std::int64_t k = 0; k < depth; ++k) {
        for (std::int64_t row = 0; row < count; ++row)
          packed[row * packed_row + k] = block.data[block.rows[row] + block.columns[k]];
      }
    }
    for (std::int64_t row = count; row % rows != 0; ++row) std::fill_n(packed + row * packed_row, depth, T{});
  }

  static void pack_right(const Block<const T>& block, T* packed) {
    constexpr std::int64_t rows_ahead = 4;
    const std::int64_t depth = std::ssize(block.rows);
    const std::int64_t count = std::ssize(block.columns);
    const std::int64_t copied = is_dense(block.columns) ? count / columns * columns : 0;
    for (std::int64_t k = 0; k < depth; ++k) {
      const T* const row = block.data + block.rows[k] + block.columns[0];
      const T* const later = block.data + block.rows[std::min(k + rows_ahead, depth - 1)] + block.columns[0];
      for (std::int64_t first = 0; first < copied; first += columns) {
        for (std::int64_t at = 0; at < columns; at += lanes) {
          __builtin_prefetch(later + first + at);
          store(packed + first * depth + k * columns + at, load(row + first + at));
        }
      }
    }
    for (std::int64_t first = copied; first < count; first += columns) {
      const Offsets own = part_of(block.columns, first, columns);
      T* to = packed + first * depth;
      for (std::int64_t k = 0; k < depth; ++k, to += columns) {
        store(to + (std::ssize(own) - 1) / lanes * lanes, Vector{});
        for (std::int64_t column = 0; column < std::ssize(own); ++column)
          to[column] = block.data[block.rows[k] + own[column]];
      }
    }
  }

  // `used` is the number of vectors that the tile's columns fill.
  template <int used>
  static void multiply_tile(const T* left, const T* right, std::int64_t depth, const Block<T>& tile, bool is_direct,
                            bool adds) {
    for (const std::int64_t row : tile.rows) {
      for (int vector = 0; vector < used; ++vector) __builtin_prefetch(tile.data + row + tile.columns[vector * lanes]);
    }
    std::array<std::array<Vector, used>, rows> sums{};
#pragma GCC unroll 4
    for (std::int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 8
      for (int row = 0; row < rows; ++row) {
#pragma GCC unroll 4
        for (int vector = 0; vector < used; ++vector)
          sums[row][vector] += left[row * packed_row + k] * load(right + k * columns + vector * lanes);
      }
    }

    std::array<T, rows * columns> aside;
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) {
      T* const to = is_direct ? tile.data + tile.rows[row] + tile.columns[0] : &aside[row * columns];
#pragma GCC unroll 4
      for (int vector = 0; vector < used; ++vector)
        store(to + vector * lanes,
              is_direct && adds ? load(to + vector * lanes) + sums[row][vector] : sums[row][vector]);
    }
    for (std::size_t row = 0; row < tile.rows.size() && !is_direct; ++row) {
      for (std::size_t column = 0; column < tile.columns.size(); ++column) {
        T& element = tile.data[tile.rows[row] + tile.columns[column]];
        element = adds ? element + aside[row * columns + column] : aside[row * columns + column];
      }
    }
  }

  template <int used = vectors>
  static void multiply_narrowest(const T* left, const T* right, std::int64_t depth, const Block<T>& tile,
                                 bool has_dense_rows, bool adds) {
    if constexpr (used > 1) {
      if (std::ssize(tile.columns) <= (used - 1) * lanes)
        return multiply_narrowest<used - 1>(left, right, depth, tile, has_dense_rows, adds);
    }
    const bool is_whole = std::ssize(tile.rows) == rows && std::ssize(tile.columns) == used * lanes;
    multiply_tile<used>(left, right, depth, tile, has_dense_rows && is_whole, adds);
  }

  // A panel of the left block stays in the first-level cache while the right block passes by from the second.
  static void multiply(const T* left, const T* right, std::int64_t depth, const Block<T>& result, bool adds) {
    const bool has_dense_rows = is_dense(result.columns);
    for (std::int64_t row = 0; row < std::ssize(result.rows); row += rows) {
      for (std::int64_t column = 0; column < std::ssize(result.columns); column += columns) {
        const Block<T> tile{result.data, part_of(result.rows, row, rows), part_of(result.columns, column, columns)};
        multiply_narrowest(left + row * packed_row, right + column * depth, depth, tile,
                           has_dense_rows || is_dense(tile.columns), adds);
      }
    }
  }

  template <template <auto> class Compiled>
  static Panels<T> table() {
    return {rows, columns, lanes, Compiled<pack_left>::call, Compiled<pack_right>::call, Compiled<multiply>::call};
  }
};

// The function is inlined into `call`, and so takes its instruction set.
template <auto function>
struct For128 {
  template <class... Arguments>
  [[gnu::flatten]] static void call(Arguments... arguments) {
    function(arguments...);
  }
};

#if defined(__x86_64__)
template <auto function>
struct For256 {
  template <class... Arguments>
  [[gnu::flatten, gnu::target("avx2,fma")]] static void call(Arguments... arguments) {
    function(arguments...);
  }
};

template <auto function>
struct For512 {
  template <class... Arguments>
  [[gnu::flatten, gnu::target("avx512f,avx512dq,fma")]] static void call(Arguments... arguments) {
    function(arguments...);
  }
};
#endif

}  // namespace

// Each tile leaves registers for one row of the right panel and one element of the left.
template <class T>
Panels<T> panels_for([[maybe_unused]] int vector_bits) {
#if defined(__x86_64__)
  if (vector_bits == 512) return Loops<T, 64, 8, 3>::template table<For512>();
  if (vector_bits == 256) return Loops<T, 32, 6, 2>::template table<For256>();
#endif
  return Loops<T, 16, 4, 2>::template table<For128>();
}

template Panels<float> panels_for(int);
template Panels<double> panels_for(int);

}  // namespace weft::cpu::gemm
