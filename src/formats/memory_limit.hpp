// The memory that a run's inputs may take. A reader asks as soon as it knows a size, before it decodes.
#pragma once

#include <cstdint>
#include <filesystem>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::formats {

struct MemoryLimit {
  std::uint64_t limit = 0;  // With 0, there is none.
  std::uint64_t held = 0;   // Bytes taken by the arrays already read.

  /// Throws RunError unless that many more bytes fit.
  void expect_room(const std::filesystem::path& path, std::uint64_t bytes) const {
    if (limit == 0 || held + bytes < limit) return;
    fail(
        "out of memory: with {} the inputs take {}, as only npy, .bin, TIFF and HDF5 files are read in parts; the "
        "limit is {}",
        path.string(), format_bytes(held + bytes), format_bytes(limit));
  }
};

}  // namespace weft::formats
