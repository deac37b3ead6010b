// Boxes: a range along each axis of an array.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/ranges/range.hpp"
#include "weft/buffer.hpp"

namespace weft::runtime {

/// That of an array with no axes has one element.
using Box = std::vector<Range>;

Box whole_box(std::span<const std::int64_t> extents);
Extents extents_of(const Box& box);
std::int64_t volume_of(const Box& box);

/// It is empty if they do not meet.
Box intersection(Box a, const Box& b);
Box hull(Box a, const Box& b);
bool contains(const Box& outer, const Box& inner);

/// Boxes that make up what `outer` has beyond `inner`, which is within it or empty. None is empty.
std::vector<Box> difference(Box outer, const Box& inner);

/// The number of the part's first element in a row-major array over `within`.
std::int64_t offset_in(const Box& within, const Box& part);
/// Whether the part's elements follow one another there.
bool is_contiguous_in(const Box& within, const Box& part);

/// Visits, in order, the longest stretches of the part that are contiguous in both of two row-major arrays.
void for_each_stretch(const Box& part, const Box& a, const Box& b,
                      const std::function<void(std::int64_t in_a, std::int64_t in_b, std::int64_t count)>& visit);

}  // namespace weft::runtime
