#include "catalog/ports.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "weft/checks.hpp"
#include "weft/elementwise.hpp"

namespace weft::catalog {

Shape shape_for(const Port& port, const Given& given) {
  Shape shape;
  if (port.shapes.empty()) {
    while (shape.size() < given.extents.size()) shape.emplace_back(fmt::format("{}{}", port.name, shape.size()));
    return shape;
  }
  const auto suits = [](const Axis& axis, std::int64_t extent) { return axis.required.value_or(extent) == extent; };
  std::vector<std::string> choices;
  for (const std::vector<Axis>& axes : port.shapes) {
    if (std::ranges::equal(axes, given.extents, suits)) {
      for (const Axis& axis : axes) {
        const std::int64_t extent = given.extents[shape.size()];
        const bool is_fixed = axis.required || (axis.is_fixed_if_short && extent <= max_fixed_extent);
        shape.push_back(is_fixed ? Extent(extent) : Extent(axis.name));
      }
      return shape;
    }
    std::vector<std::string> words;
    for (const Axis& axis : axes) words.push_back(axis.required ? std::to_string(*axis.required) : axis.name);
    choices.push_back(fmt::format("[{}]", fmt::join(words, ", ")));
  }
  refuse("{} has the shape {}, but '{}' takes {}", given.source, format_extents(given.extents), port.name,
         fmt::join(choices, " or "));
}

Array converted_for(const Port& port, const Array& given, const std::string& source) {
  if (!port.is_strict || given.dtype() == port.type) return given;
  if (is_complex(given.dtype())) refuse("{} is complex, but '{}' takes {}", source, port.name, name_of(port.type));
  const Array converted = cast(given, port.type);
  if (is_float(port.type) && is_float(given.dtype())) return converted;
  // Going back catches what a comparison in float64 would round away, and the comparison what wraps or saturates.
  const Array is_kept = cast(converted, given.dtype()) == given && converted == given;
  return require(converted, is_kept,
                 fmt::format("{} holds {} values that '{}' cannot take exactly as {}", source, name_of(given.dtype()),
                             port.name, name_of(port.type)));
}

Given example_for(const Port& port) {
  constexpr std::int64_t long_extent = 1024;
  if (port.shapes.empty()) return {port.type, {long_extent}};
  Extents extents;
  for (const Axis& axis : port.shapes[0]) extents.push_back(axis.required.value_or(long_extent));
  return {port.type, extents};
}

}  // namespace weft::catalog
