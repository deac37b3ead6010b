// Reducing a tile's values, for each operation and type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "ir/program.hpp"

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

/// The partial results for `outer * inner` outputs. Floats are added and multiplied as float64.
class Partials {
 public:
  virtual ~Partials() = default;

  virtual void add(const TileValues& tile) = 0;
  /// `other` comes from the same arguments to `make_partials`.
  virtual void join(const Partials& other) = 0;
  /// Writes `count` results, from number `first` on.
  virtual void write(std::int64_t first, std::int64_t count, std::byte* destination) const = 0;
};

std::unique_ptr<Partials> make_partials(ir::Reduction kind, DType type, std::int64_t outputs);

}  // namespace weft::cpu
