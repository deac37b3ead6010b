#include "frontends/graph/nodes.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "frontends/array/call.hpp"
#include "frontends/graph/kernel_reader.hpp"
#include "ir/serialise.hpp"
#include "weft/weft.hpp"

namespace weft::graph {
namespace {

using catalog::Labelled;
using catalog::Use;
using opencl_c::Point;
using Role = Point::Role;

Shape with_width(Shape shape, const Point& point) {
  if (point.width > 1) shape.emplace_back(point.width);
  return shape;
}

std::vector<Labelled> with_labels(const std::vector<Array>& outputs, const catalog::Labels& labels) {
  std::vector<Labelled> labelled;
  for (const Array& output : outputs) labelled.emplace_back(output, labels);
  return labelled;
}

// A port named `signal` reads tables and spectra as the input of `denoise` does.
Use use_of(const std::string& port, bool is_pointwise) {
  return port == "signal" ? Use::signal : is_pointwise ? Use::pointwise : Use::array;
}

class KernelNode {
 public:
  KernelNode(opencl_c::Kernel kernel, opencl_c::Lifted lifted, std::string label)
      : kernel_(std::move(kernel)), lifted_(std::move(lifted)), label_(std::move(label)) {}

  std::vector<Labelled> operator()(std::span<const Labelled> inputs, const catalog::Context& context) const {
    const catalog::Labels labels = catalog::derived(inputs);
    std::map<std::string, Array> parameters;
    std::vector<Array> arrays;
    std::optional<std::pair<std::string, Shape>> first;  // The stream that sets the index space.
    for (const Point& point : kernel_.points) {
      if (point.role == Role::output) continue;
      if (point.role == Role::parameter) {
        parameters.emplace(point.name, value_of(point, context));
        arrays.push_back(reshape(cast(parameters.at(point.name), point.type), {1}));
        continue;
      }
      const bool is_set = point.role == Role::constant && context.settings.has(point.name);
      const Array given = is_set ? constant_from(point, context.settings.numbers(point.name)) : Array(inputs.front());
      inputs = inputs.subspan(is_set ? 0 : 1);
      const bool is_stream = point.role == Role::input && kernel_.work_items.empty();
      Array elements = in_elements(point, given, is_stream && lifted_.dimensions > 1);
      const Shape shape(elements.shape().begin(), elements.shape().end() - (point.width > 1 ? 1 : 0));
      if (is_stream && !first) first = {point.name, shape};
      arrays.push_back(is_stream ? in_space(point, elements, first->first, first->second) : elements);
    }
    if (is_sized_by_parameters(kernel_)) arrays.push_back(zeros(work_items(parameters), DType::boolean));
    std::vector<Array> outputs = lazy::call(lifted_.program, arrays, {}, label_);
    for (auto output = outputs.begin(); const Point& point : kernel_.points) {
      if (point.role != Role::output) continue;
      if (first && std::ssize(first->second) < lifted_.dimensions)
        *output = reshape(*output, with_width(first->second, point));
      ++output;
    }
    return with_labels(outputs, labels);
  }

 private:
  static Array value_of(const Point& point, const catalog::Context& context) {
    if (!context.settings.has(point.name)) refuse("the parameter '{}' has no default, so it must be set", point.name);
    return is_float(point.type) ? context.real(point.name) : context.whole(point.name);
  }

  Shape work_items(const std::map<std::string, Array>& parameters) const {
    const ir::Overloaded extent_of{[](std::int64_t count) { return Extent(count); },
                                   [&](const std::string& name) { return Extent(parameters.at(name)); }};
    Shape space;
    for (const opencl_c::WorkItems& items : kernel_.work_items)
      space.insert(space.begin(), std::visit(extent_of, items));
    return space;
  }

  Array constant_from(const Point& point, const std::vector<double>& numbers) const {
    const Buffer elements(point.type, {std::ssize(numbers)});
    for (std::int64_t k = 0; const double number : numbers) {
      if (!ir::fits(ir::to_bits(number), DType::float64, point.type) ||
          (is_integer(point.type) && std::abs(number) >= 0x1p53))
        refuse("the constant '{}' is {}, which cannot be set to {} exactly", point.name,
               opencl_c::type_name(point.type, 1), number);
      ir::write_element(point.type, elements.mutable_data(), k++,
                        ir::convert(ir::to_bits(number), DType::float64, point.type));
    }
    return array(elements);
  }

  // Reshapes the array to [n, width], or to [n] for a width of 1. With `keeps_shape`, an array whose last axis already
  // fits the width keeps all of its axes.
  Array in_elements(const Point& point, const Array& given, bool keeps_shape) const {
    const bool has_width = point.width == 1 || (given.rank() > 1 && given.extent(-1).known() == point.width);
    if (has_width && (keeps_shape || given.rank() == (point.width == 1 ? 1 : 2))) return given;
    if (point.width == 1) return flatten(given);
    const Array whole = require(given, Array(given.size()) % point.width == 0,
                                fmt::format("{}: '{}' is {}, but is given {{}} numbers", lazy::as_plain_text(label_),
                                            point.name, opencl_c::type_name(point.type, point.width)),
                                {given.size()});
    return reshape(whole, {given.size() / point.width, point.width});
  }

  Array in_space(const Point& point, const Array& elements, const std::string& first, Shape space) const {
    if (std::ssize(space) > lifted_.dimensions) {
      refuse(
          "the body uses {} dimensions, but '{}' has {} axes; give the point a vector type for the last, or use "
          "dimension {}",
          lifted_.dimensions, first, space.size(), space.size() - 1);
    }
    const bool is_flat = space.size() == 1 && lifted_.dimensions > 1;
    space.insert(space.begin(), lifted_.dimensions - space.size(), 1);
    if (point.name == first) {
      if (std::ssize(with_width(space, point)) == elements.rank()) return elements;
      return warn(reshape(elements, with_width(space, point)), !is_flat,
                  fmt::format("{}: '{}' is flat, so the body sees it as one row", lazy::as_plain_text(label_), first));
    }
    const Extent length = elements.size() / point.width;
    const Extent wanted = zeros(space, DType::boolean).size();
    const Array checked =
        require(elements, Array(length) == wanted,
                fmt::format("{}: its inputs must have equal lengths, but '{}' has {{}} and '{}' has {{}}",
                            lazy::as_plain_text(label_), first, point.name),
                {wanted, length});
    return space.size() == 1
               ? checked
               : reshape(checked.rank() == 1 ? catalog::beside({wanted}, checked) : checked, with_width(space, point));
  }

  opencl_c::Kernel kernel_;
  opencl_c::Lifted lifted_;
  std::string label_;
};

std::vector<std::string> reasons_not_lifted(const ir::Program& program) {
  std::vector<std::string> reasons;
  for (const ir::Definition& definition : program.definitions) {
    if (const auto* native = std::get_if<ir::Native>(&definition.operation)) reasons.push_back(native->reason);
  }
  return reasons;
}

catalog::Port saved_port(const ir::Program& program, const ir::Input& input, ir::ArrayId array) {
  const ir::ArrayType port = ir::port_type(program[array], input.is_complex);
  std::vector<catalog::Axis> axes;
  for (const ir::Expr extent : port.shape) {
    const std::optional<std::int64_t> known = program.graph.as_integer(extent);
    axes.emplace_back(known ? "" : program.variables[program.graph[extent].payload].name.c_str()).required = known;
  }
  return {input.name, std::string(name_of(port.type)),     {axes}, port.type, true, 0,
          "",         use_of(input.name, axes.size() == 1)};
}

}  // namespace

catalog::Entry kernel_entry(const Kernel& kernel, const opencl_c::Lifted& lifted, const std::string& label,
                            const std::set<std::string>& set) {
  catalog::Entry entry{.name = label,
                       .parameters = kernel.parameters,
                       .build = KernelNode(kernel, lifted, label),
                       .unlifted = reasons_not_lifted(*lifted.program)};
  const auto is_wide_stream = [](const Point& point) { return point.role != Role::constant && point.width > 1; };
  const bool is_pointwise =
      kernel.work_items.empty() && lifted.dimensions == 1 && std::ranges::none_of(kernel.points, is_wide_stream);
  for (const Point& point : kernel.points) {
    if (point.role == Role::parameter) continue;
    const std::string type = opencl_c::type_name(point.type, point.width);
    catalog::Port port{point.name, type, {}, point.type, true, point.width};
    port.is_flattened = lifted.dimensions == 1 || !kernel.work_items.empty() || point.role == Role::constant;
    if (point.role == Role::input) port.use = use_of(point.name, is_pointwise);
    if (point.role == Role::constant)
      entry.parameters.push_back(
          {point.name, catalog::Numbers{.count = 0}, "", "the elements of a constant " + type + " buffer"});
    if (point.role == Role::output) {
      entry.outputs.push_back(port);
    } else if (point.role == Role::input || !set.contains(point.name)) {
      entry.inputs.push_back(port);
    }
  }
  return entry;
}

catalog::Entry saved_entry(const std::string& saved, const std::string& label) {
  const auto program = std::make_shared<const ir::Program>(ir::deserialise(saved));
  catalog::Entry entry{.name = label, .unlifted = reasons_not_lifted(*program)};
  for (const ir::Definition& definition : program->definitions) {
    if (const auto* input = std::get_if<ir::Input>(&definition.operation))
      entry.inputs.push_back(saved_port(*program, *input, definition.results[0]));
  }
  for (const ir::Output& output : program->outputs)
    entry.outputs.push_back(
        {output.name, std::string(name_of(ir::port_type((*program)[output.array], output.is_complex).type))});
  for (const ir::Variable& variable : program->variables) {
    if (variable.kind != ir::Variable::Kind::parameter) continue;
    entry.parameters.push_back({variable.name, numbers_of_type(variable.type), "",
                                "by default " + ir::format_scalar(variable.type, variable.default_value)});
  }
  entry.build = [program, label, parameters = entry.parameters](std::span<const Labelled> inputs,
                                                                const catalog::Context& context) {
    std::map<std::string, Array> values;
    for (const catalog::Parameter& parameter : parameters) {
      if (context.settings.has(parameter.name)) values.emplace(parameter.name, context.real(parameter.name));
    }
    return with_labels(lazy::call(program, {inputs.begin(), inputs.end()}, values, label), catalog::derived(inputs));
  };
  return entry;
}

}  // namespace weft::graph
