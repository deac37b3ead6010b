#include "runtime/ranges/box.hpp"

#include <algorithm>

namespace weft::runtime {
namespace {

// The first of the axes that together are one stretch of memory.
std::size_t first_contiguous_axis(const Box& within, const Box& part) {
  std::size_t axis = std::max<std::size_t>(part.size(), 1) - 1;
  while (axis > 0 && part[axis] == within[axis]) --axis;
  return axis;
}

std::int64_t volume_of_axes(std::span<const Range> ranges) {
  std::int64_t volume = 1;
  for (const Range range : ranges) volume *= std::max<std::int64_t>(range.length(), 0);
  return volume;
}

}  // namespace

Box whole_box(std::span<const std::int64_t> extents) {
  Box box;
  for (const std::int64_t extent : extents) box.push_back({0, extent});
  return box;
}

Extents extents_of(const Box& box) {
  Extents extents(box.size());
  std::ranges::transform(box, extents.begin(), &Range::length);
  return extents;
}

std::int64_t volume_of(const Box& box) { return volume_of_axes(box); }

Box intersection(Box a, const Box& b) {
  std::ranges::transform(a, b, a.begin(), [](Range x, Range y) { return intersection(x, y); });
  return a;
}

Box hull(Box a, const Box& b) {
  std::ranges::transform(a, b, a.begin(), [](Range x, Range y) { return hull(x, y); });
  return a;
}

bool contains(const Box& outer, const Box& inner) {
  return std::ranges::equal(outer, inner, [](Range x, Range y) { return x.begin <= y.begin && y.end <= x.end; });
}

std::vector<Box> difference(Box outer, const Box& inner) {
  if (volume_of(outer) == 0) return {};
  if (volume_of(inner) == 0) return {outer};
  std::vector<Box> parts;
  for (std::size_t axis = 0; axis < outer.size(); ++axis) {
    for (const Range side : {Range{outer[axis].begin, inner[axis].begin}, Range{inner[axis].end, outer[axis].end}}) {
      if (side.length() > 0) parts.emplace_back(outer)[axis] = side;
    }
    outer[axis] = inner[axis];
  }
  return parts;
}

std::int64_t offset_in(const Box& within, const Box& part) {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < part.size(); ++axis)
    offset = offset * within[axis].length() + part[axis].begin - within[axis].begin;
  return offset;
}

bool is_contiguous_in(const Box& within, const Box& part) {
  return volume_of_axes(std::span(part).first(first_contiguous_axis(within, part))) == 1;
}

void for_each_stretch(const Box& part, const Box& a, const Box& b,
                      const std::function<void(std::int64_t, std::int64_t, std::int64_t)>& visit) {
  if (volume_of(part) == 0) return;
  const std::size_t outer = std::max(first_contiguous_axis(a, part), first_contiguous_axis(b, part));
  const std::int64_t count = volume_of_axes(std::span(part).subspan(outer));
  if (outer == 0) return visit(offset_in(a, part), offset_in(b, part), count);
  const std::int64_t pitch_a = volume_of_axes(std::span(a).subspan(outer));
  const std::int64_t pitch_b = volume_of_axes(std::span(b).subspan(outer));
  for (Box at = part;;) {
    const std::int64_t in_a = offset_in(a, at);
    const std::int64_t in_b = offset_in(b, at);
    for (std::int64_t row = 0; row < part[outer - 1].length(); ++row)
      visit(in_a + row * pitch_a, in_b + row * pitch_b, count);
    std::size_t axis = outer - 1;
    for (; axis > 0 && ++at[axis - 1].begin == part[axis - 1].end; --axis) at[axis - 1] = part[axis - 1];
    if (axis == 0) return;
  }
}

}  // namespace weft::runtime
