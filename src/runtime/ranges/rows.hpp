// A row-major array seen along one axis, as [outer, extent, bytes].
#pragma once

#include <algorithm>

#include "base/memory.hpp"
#include "runtime/ranges/range.hpp"
#include "weft/buffer.hpp"

namespace weft::runtime {

struct Rows {
  Rows(DType type, const Extents& extents, int axis)
      : outer(element_count(DType::uint8, std::span(extents).first(axis))),
        extent(extents[axis]),
        bytes(element_count(type, std::span(extents).subspan(axis + 1)) * static_cast<std::int64_t>(size_of(type))) {}

  std::int64_t offset(std::int64_t sheet, std::int64_t row) const { return (sheet * extent + row) * bytes; }

  /// Visits the stretches of bytes that make up a part, in order. The part may go round the ends.
  template <class Visit>
  void for_each_stretch(Range part, const Visit& visit) const {
    for (std::int64_t sheet = 0; sheet < outer && bytes > 0; ++sheet) {
      for (std::int64_t at = part.begin; at < part.end;) {
        const std::int64_t row = (at % extent + extent) % extent;
        const std::int64_t count = std::min(part.end - at, extent - row);
        visit(Range{offset(sheet, row), offset(sheet, row + count)});
        at += count;
      }
    }
  }

  std::int64_t outer;
  std::int64_t extent;
  std::int64_t bytes;
};

}  // namespace weft::runtime
