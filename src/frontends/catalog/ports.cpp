#include "frontends/catalog/ports.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/checks.hpp"
#include "weft/complex.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft::catalog {

namespace {

[[noreturn]] void refuse_shape(const Port& port, const std::string& source, const std::string& found) {
  std::vector<std::string> choices;
  for (const std::vector<Axis>& axes : port.shapes) {
    std::vector<std::string> words;
    for (const Axis& axis : axes) words.push_back(axis.required ? std::to_string(*axis.required) : axis.name);
    choices.push_back(fmt::format("[{}]", fmt::join(words, ", ")));
  }
  if (port.width > 0) choices = {fmt::format("[..., {}]", port.width), "a flat array"};
  refuse("{} has {}, but '{}' takes {}", source, found, port.name, fmt::join(choices, " or "));
}

}  // namespace

Shape shape_for(const Port& port, const InputType& given) {
  Shape shape;
  if (port.shapes.empty()) {
    while (shape.size() < given.extents.size()) shape.emplace_back(fmt::format("{} {}", port.name, shape.size()));
    if (port.width < 2 || shape.size() == 1) return shape;
    if (!shape.empty() && given.extents.back() == port.width) return shape.back() = port.width, shape;
  }
  const auto suits = [](const Axis& axis, std::int64_t extent) { return axis.required.value_or(extent) == extent; };
  for (const std::vector<Axis>& axes : port.shapes) {
    if (!std::ranges::equal(axes, given.extents, suits)) continue;
    for (const Axis& axis : axes) {
      const std::int64_t extent = given.extents[shape.size()];
      const bool is_fixed = axis.required || (axis.is_fixed_if_short && extent <= max_fixed_extent);
      shape.push_back(is_fixed ? Extent(extent) : Extent(axis.name));
    }
    return shape;
  }
  refuse_shape(port, given.source, "the shape " + format_extents(given.extents));
}

Array reshaped_for(const Port& port, const Array& given, const std::string& source) {
  if (port.shapes.empty()) return given;
  const auto axes = std::ranges::find(port.shapes, given.shape().size(), &std::vector<Axis>::size);
  if (axes == port.shapes.end()) refuse_shape(port, source, fmt::format("{} axes", given.rank()));
  Shape shape = given.shape();
  Array checked = given;
  for (std::size_t k = 0; const Axis& axis : *axes) {
    Extent& extent = shape[k++];
    if (!axis.required || extent.known() == axis.required) continue;
    if (extent.known()) refuse_shape(port, source, fmt::format("an axis of {}", *extent.known()));
    checked = require(checked, Array(extent) == *axis.required,
                      fmt::format("'{}' takes an axis of {}, not {{}}", port.name, *axis.required), {extent});
    extent = *axis.required;
  }
  return reshape(checked, shape);
}

Array beside(const Shape& other, const Array& given) {
  Shape shape = given.shape();
  for (std::size_t k = 1; k <= std::min(shape.size(), other.size()); ++k) {
    Extent& extent = shape[shape.size() - k];
    if (!extent.known() && !lazy::surely_equal(extent, other[other.size() - k])) extent = maximum(extent, 0);
  }
  return reshape(given, shape);
}

Array converted_for(const Port& port, const Array& given, const std::string& source) {
  if (!port.is_strict || given.dtype() == port.type) return given;
  if (is_complex(given.dtype()) && port.width > 1 && is_float(port.type))
    return cast(stack({real(given), imag(given)}, -1), port.type);
  if (is_complex(given.dtype()) && !is_complex(port.type))
    refuse("{} is complex, but '{}' takes {}", source, port.name, name_of(port.type));
  Array converted = cast(given, port.type);
  if (is_float(part_of(port.type)) && !is_integer(given.dtype())) return converted;
  // The round trip catches rounding that comparing in float64 would hide; the second test, wrapping and saturation.
  const Array is_kept = cast(converted, given.dtype()) == given && converted == given;
  return require(converted, is_kept,
                 fmt::format("{} holds {} values that '{}' cannot take exactly as {}", source, name_of(given.dtype()),
                             port.name, name_of(port.type)));
}

InputType example_for(const Port& port) {
  constexpr std::int64_t long_extent = 1024;
  if (port.shapes.empty()) return {port.type, {long_extent}};
  Extents extents;
  for (const Axis& axis : port.shapes[0]) extents.push_back(axis.required.value_or(long_extent));
  return {port.type, extents};
}

}  // namespace weft::catalog
