#include "frontends/graph/kernel_reader.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "ir/scalar.hpp"

namespace weft::graph {
namespace {

using opencl_c::Point;

constexpr std::size_t max_dimensions = 3;

Point read_point(const std::string& name, const Place& place, std::optional<Point::Role> role = {}) {
  constexpr std::string_view letters = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (name.empty() || name.find_first_not_of(letters) != std::string::npos || letters.find(name[0]) < 10)
    place.fault("a point's name is a variable in the body, so it must be letters, digits and '_', with no digit first");
  const auto type = opencl_c::parse_type(place["data"].text());
  if (!type)
    place["data"].fault(
        "'{}' is not one of char, uchar, short, ushort, int, uint, long, ulong, float and double, alone or with a "
        "width of 2, 4, 8 or 16",
        place["data"].text());
  if (role) return {name, *role, type->first, type->second};
  const std::string direction = place["type"].text();
  if (direction != "InputPoint" && direction != "OutputPoint")
    place["type"].fault("it must be InputPoint or OutputPoint, not '{}'", direction);
  return {name, direction == "InputPoint" ? Point::Role::input : Point::Role::output, type->first, type->second};
}

catalog::Parameter read_parameter(const Point& point, const Place& place) {
  if (point.width > 1) place["data"].fault("a parameter is one number; make a vector a constant");
  catalog::Numbers kind = numbers_of_type(point.type);
  if (place.has("least")) kind.least = std::max(kind.least, place["least"].number());
  if (place.has("most")) kind.most = std::min(kind.most, place["most"].number());
  catalog::Parameter parameter{point.name, kind, "",
                               place.has("help") ? place["help"].text() : opencl_c::type_name(point.type, 1)};
  if (!place.has("default")) return parameter;
  parameter.default_text = fmt::format("{}", place["default"].number());
  const std::string path = place["default"].path();
  located({.message = path, .pointer = path}, [&] { return catalog::Settings({&parameter, 1}, {}); });
  return parameter;
}

// Any key was once allowed, so "params" of another form is someone's own.
bool has_parameters(const Place& kernel) {
  return kernel.has("params") && kernel["params"].json().is_object() &&
         std::ranges::all_of(kernel["params"].json(), [](const Json& each) { return each.is_object(); });
}

opencl_c::WorkItems read_work_items(const Place& place, Kernel& kernel) {
  if (!place.json().is_string()) return place.whole();
  const auto parameter = std::ranges::find(kernel.parameters, place.text(), &catalog::Parameter::name);
  if (parameter == kernel.parameters.end() || !std::get<catalog::Numbers>(parameter->kind).whole)
    place.fault("'{}' is not a parameter of an integer type", place.text());
  double& least = std::get<catalog::Numbers>(parameter->kind).least;
  least = std::max(least, 0.0);
  return place.text();
}

}  // namespace

catalog::Numbers numbers_of_type(DType type) {
  const auto bound = [&](ir::Bits extreme) {
    return std::clamp(ir::from_bits<double>(ir::convert(extreme, type, DType::float64)), -0x1p53, 0x1p53);
  };
  return is_float(type) ? catalog::Numbers{}
                        : catalog::Numbers{1, true, bound(ir::lowest(type)), bound(ir::highest(type))};
}

Kernel read_kernel(const Place& place) {
  Kernel kernel{{place["body"].text(), place.has("extra") ? place["extra"].text() : ""}};
  if (place.has("groupsize")) kernel.group_size = place["groupsize"].whole(1);
  for (const auto& [name, point] : place.members("io")) kernel.points.push_back(read_point(name, point));
  for (const auto& [name, point] : place.members("const"))
    kernel.points.push_back(read_point(name, point, Point::Role::constant));
  if (has_parameters(place)) {
    for (const auto& [name, point] : place.members("params"))
      kernel.parameters.push_back(
          read_parameter(kernel.points.emplace_back(read_point(name, point, Point::Role::parameter)), point));
  }
  if (place.has("workitems")) {
    const Place items = place["workitems"];
    for (const Place& each : items.json().is_array() ? items.items() : std::vector{items})
      kernel.work_items.push_back(read_work_items(each, kernel));
    if (kernel.work_items.empty() || kernel.work_items.size() > max_dimensions)
      items.fault("it has from 1 to {} dimensions, not {}", max_dimensions, kernel.work_items.size());
  }
  std::ranges::stable_sort(kernel.points, {}, &Point::name);
  const auto count = [&](Point::Role role) { return std::ranges::count(kernel.points, role, &Point::role); };
  if (kernel.points.size() > max_points)
    place.fault("it has {} points, over the limit of {}", kernel.points.size(), max_points);
  if (const auto twice = std::ranges::adjacent_find(kernel.points, {}, &Point::name); twice != kernel.points.end())
    place.fault("'{}' is the name of two points, constants or parameters", twice->name);
  if (count(Point::Role::output) == 0) place.fault("it has no OutputPoint in \"io\"");
  if (count(Point::Role::input) == 0 && kernel.work_items.empty())
    place.fault("it needs an InputPoint or \"workitems\", to tell how many elements to make");
  return kernel;
}

}  // namespace weft::graph
