// A matrix product over strided memory. Rows, columns and depth may each be several axes of an array, so a contraction
// needs no transposed copy.
//
// An element is summed in order within each `block_depth` terms, and then block by block. So its bits depend on neither
// the threads nor the other extents, and a range of rows has the bits that it has in the whole.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/cpu/run/workers.hpp"
#include "compiler/machine.hpp"

namespace weft::cpu::gemm {

constexpr std::int64_t block_depth = 256;

/// The three matrices of `result = left * right`.
enum Side : std::uint8_t { left, right, result };

/// Axes that count as one, in row-major order.
class Axes {
 public:
  using Strides = std::array<std::int64_t, 3>;  // By Side, in elements.

  /// Adds an innermost axis.
  void add(std::int64_t extent, const Strides& strides);
  std::int64_t count() const { return count_; }
  /// Whether neighbouring positions are neighbours in that matrix's memory, except where the last axis ends.
  bool runs_along(Side side) const { return axes_.empty() || axes_.back().strides.at(side) == 1; }
  /// The offsets in one matrix of the positions from `first` on.
  void find_offsets(Side side, std::int64_t first, std::span<std::int64_t> offsets) const;
  /// With `left` and `right` exchanged.
  Axes mirrored() const;
  /// Whether it steps through `left` as the other does through `right`.
  bool mirrors(const Axes& other) const;

 private:
  struct Axis {
    std::int64_t extent;
    Strides strides;
  };
  std::vector<Axis> axes_;
  std::int64_t count_ = 1;
};

template <class T>
struct Product {
  const T* left;
  const T* right;
  T* result;
  Axes batch{};
  Axes rows{};
  Axes columns{};
  Axes depth{};
};

/// No extent may be 0.
void multiply(const Product<float>& product, const compiler::Processor& processor, Workers& workers);
void multiply(const Product<double>& product, const compiler::Processor& processor, Workers& workers);

}  // namespace weft::cpu::gemm
