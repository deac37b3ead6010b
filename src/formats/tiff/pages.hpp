// What the directories of a TIFF file say of its images.
#pragma once

#include <optional>
#include <vector>

#include "formats/tiff/handle.hpp"
#include "weft/buffer.hpp"

namespace weft::formats {

/// What all pages of a stack share.
struct PageFormat {
  DType type;  // In memory.
  std::uint16_t bits;
  std::int64_t planes;
  std::int64_t height;
  std::int64_t width;
  std::int64_t samples;  // Of a pixel in one plane.

  bool operator==(const PageFormat&) const = default;
  Extents extents() const;
  std::uint64_t row_bytes() const { return size_of(type) * width * samples; }
  std::uint64_t page_bytes() const { return row_bytes() * height * planes; }
};

struct TiffPage {
  std::uint64_t directory;
  std::optional<std::uint64_t> start;  // Where the elements lie in one stretch, and need at most their bytes swapped.
};

struct TiffStack {
  PageFormat format;
  std::vector<TiffPage> pages;
  Extents extents;
  std::vector<std::string> warnings;
};

/// The strips or tiles of the current page.
struct TiffBlocks {
  explicit TiffBlocks(const TiffHandle& tiff);

  std::uint32_t height;
  std::uint32_t width;
};

/// Reads every directory, and refuses a file that is cut short, too large or not one array. Thumbnails, masks and the
/// smaller levels of a pyramid are left out.
TiffStack read_pages(TiffHandle& tiff, const std::filesystem::path& path);

}  // namespace weft::formats
