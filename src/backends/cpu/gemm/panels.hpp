// The inner loops of a matrix product: packing its operands into panels, and multiplying two panels in registers.
#pragma once

#include <cstdint>
#include <span>

#include "backends/cpu/gemm/product.hpp"

namespace weft::cpu::gemm {

using Offsets = std::span<const std::int64_t>;

/// A part of a matrix: element (i, j) is at `data[rows[i] + columns[j]]`.
template <class T>
struct Block {
  T* data;
  Offsets rows;
  Offsets columns;
};

/// The distance between packed rows of the left matrix. It is no power of two, so that they fall in different cache
/// sets.
constexpr std::int64_t packed_row = block_depth + 16;

/// The loops for one vector width. A tile of `rows` by `columns` results stays in registers.
template <class T>
struct Panels {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t lanes;
  /// Writes the rows `packed_row` apart, and then rows of zeros up to a multiple of `rows`.
  void (*pack_left)(const Block<const T>& block, T* packed);
  /// Writes a panel for each `columns` columns, row by row. The last is filled with zeros up to a whole vector.
  void (*pack_right)(const Block<const T>& block, T* packed);
  /// Writes the product of two packed blocks to the result or, with `adds`, adds it.
  void (*multiply)(const T* left, const T* right, std::int64_t depth, const Block<T>& result, bool adds);
};

template <class T>
Panels<T> panels_for(int vector_bits);

}  // namespace weft::cpu::gemm
