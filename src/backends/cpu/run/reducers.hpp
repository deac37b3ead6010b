// Reducing a tile's values, for each operation and type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "ir/reduction.hpp"

namespace weft::cpu {

/// Dense values of shape [outer, length, inner], to be reduced along the middle axis.
struct TileValues {
  const std::byte* data;
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
  /// From a position along the tile's middle axis to that in the whole reduction. It keeps their order.
  const std::function<std::int64_t(std::int64_t)>& position_of;
};

/// The partial results for `outer * inner` outputs. Where the order matters, the tiles must come in order and form a
/// subtree, and a tile of rows must hold whole leaves.
class Partials {
 public:
  virtual ~Partials() = default;

  virtual void add(const TileValues& tile) = 0;
  /// `other` comes from the same arguments to `make_partials`.
  virtual void join(Partials& other) = 0;
  /// Writes `count` results, from number `first` on. The type is the result's, or float64 for a subtree.
  virtual void write(std::int64_t first, std::int64_t count, DType type, std::byte* destination) = 0;
};

std::unique_ptr<Partials> make_partials(ir::Reduction kind, DType type, const ir::Leaves& leaves, std::int64_t outputs);

/// Reduces one row, and writes the result. `identity` is that of the elements.
using RowReducer = void (*)(const std::byte* row, const std::byte* factors, std::int64_t length, ir::Bits identity,
                            std::byte* result);
/// Only a sum of floats may have factors, each of which multiplies an element of the row.
RowReducer row_reducer(ir::Reduction kind, DType type, bool has_factors);

}  // namespace weft::cpu
