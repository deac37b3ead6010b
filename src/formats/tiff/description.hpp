// The shape that a TIFF file's first page states for all of them, in the ways of tifffile, ImageJ and OME.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/buffer.hpp"

namespace weft::formats {

struct StatedShape {
  Extents extents;
  std::int64_t pages;
  bool is_one_stack;               // Whether all those pages must be in this file. An OME image may lie in several.
  bool has_one_directory = false;  // Whether it says that only the first of them has a directory.
};

/// Nothing if the text states no shape that is made of such pages, whose pixels have that many samples.
std::optional<StatedShape> shape_in_description(const std::string& text, const Extents& page, std::int64_t samples);

/// For a file that has just the stated pages: which of them comes at each place of the shape. OME-XML may give any
/// order. Nothing if it does not give each place a page of its own.
std::optional<std::vector<std::size_t>> order_of_pages(const std::string& text, std::size_t pages,
                                                       std::int64_t samples);

/// The description that states a shape, as tifffile reads it.
std::string describe_shape(const Extents& extents);

}  // namespace weft::formats
