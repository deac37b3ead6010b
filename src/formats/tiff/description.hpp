// The shape that a TIFF file's first page states for all of them, in the ways of tifffile, ImageJ and OME.
#pragma once

#include <optional>
#include <string>

#include "weft/buffer.hpp"

namespace weft::formats {

struct StatedShape {
  Extents extents;
  std::int64_t pages;
  bool is_one_stack;  // Whether all those pages must be in this file. An OME image may lie in several.
};

/// Nothing if the text states no shape that is made of such pages.
std::optional<StatedShape> shape_in_description(const std::string& text, const Extents& page);

/// The description that states a shape, as tifffile reads it.
std::string describe_shape(const Extents& extents);

}  // namespace weft::formats
