// Showing a field of floats as colours.
#pragma once

#include "weft/buffer.hpp"

namespace weft::formats {

/// Gives uint8 red, green and blue on a new last axis.
///
/// A field with both signs runs from red through white, at zero, to blue. Any other runs from black through purple
/// and orange to pale yellow. NaN is green, which neither scale has. The most extreme hundredth of the values takes
/// the end colours, so that a few spikes (a potential next to an atom) do not flatten the rest.
Buffer colour_map(const Buffer& field);

}  // namespace weft::formats
