#include "guard.hpp"

#include <pybind11/stl.h>

#include <cmath>

namespace weft::python {
namespace {

bool is_elementwise(const lazy::Node& node) { return std::holds_alternative<lazy::Elementwise>(node.kind); }

// What an array is computed from. That is None if it needs an input, varies or is inside a loop, and otherwise the
// names of the parameters and extents, and about how many elements the largest array on the way has.
py::object origin_of(const Array& array) {
  bool needs_run = !lazy::node_of(array).scopes.empty();
  std::vector<std::string> variables;
  double largest = 1;
  lazy::post_order({&array, 1}, [&](const lazy::Node& node) {
    needs_run =
        needs_run || std::holds_alternative<lazy::Port>(node.kind) || std::holds_alternative<lazy::Varied>(node.kind);
    if (const auto* named = std::get_if<lazy::NamedSize>(&node.kind)) variables.push_back("#" + named->name);
    if (const auto* parameter = std::get_if<lazy::Parameter>(&node.kind)) variables.push_back(parameter->name);
    double count = std::holds_alternative<lazy::Iterating>(node.kind) ? HUGE_VAL : 1;
    for (const Extent& extent : node.shape) count *= static_cast<double>(extent.known().value_or(1));
    largest = std::max(largest, count);
    return !needs_run;
  });
  return needs_run ? py::object(py::none()) : py::make_tuple(variables, largest);
}

}  // namespace

ir::Bits bits_of(py::handle number) {
  return PyFloat_Check(number.ptr()) ? ir::to_bits(number.cast<double>()) : ir::to_bits(number.cast<std::int64_t>());
}

std::optional<Arithmetic> Arithmetic::of(const Array& number) {
  Arithmetic arithmetic;
  std::unordered_map<const lazy::Node*, std::size_t> places;
  std::vector<const lazy::Node*> pending{&lazy::node_of(number)};
  while (!pending.empty()) {
    const lazy::Node& node = *pending.back();
    const bool is_complex = std::holds_alternative<lazy::Pair>(node.kind);
    if (!node.shape.empty() || (!node.operands.empty() && !is_complex && !is_elementwise(node))) return std::nullopt;
    const auto is_new = [&](const Array& operand) { return !places.contains(&lazy::node_of(operand)); };
    if (const auto next = std::ranges::find_if(node.operands, is_new); next != node.operands.end()) {
      pending.push_back(&lazy::node_of(*next));
      continue;
    }
    places.emplace(&node, arithmetic.steps_.size());
    if (!arithmetic.add_step(node, places)) return std::nullopt;
    pending.pop_back();
  }
  return arithmetic;
}

bool Arithmetic::add_step(const lazy::Node& node, const std::unordered_map<const lazy::Node*, std::size_t>& places) {
  Step& step = steps_.emplace_back();
  const auto name_variable = [&](std::string name) {
    step = {ir::Op::variable, variables_.size()};
    variables_.push_back(std::move(name));
  };
  if (const auto* literal = std::get_if<lazy::Literal>(&node.kind)) {
    step.payload = literal->value;
  } else if (const auto* known = std::get_if<lazy::KnownSize>(&node.kind)) {
    step.payload = ir::to_bits(known->value);
  } else if (const auto* named = std::get_if<lazy::NamedSize>(&node.kind)) {
    name_variable("#" + named->name);
  } else if (const auto* parameter = std::get_if<lazy::Parameter>(&node.kind)) {
    name_variable(parameter->name);
  } else if (const auto* elementwise = std::get_if<lazy::Elementwise>(&node.kind)) {
    step = {.op = elementwise->op, .from = node.operands.back().dtype(), .to = node.type};
    for (std::size_t k = 0; k < node.operands.size(); ++k)
      step.operands.at(k) = places.at(&lazy::node_of(node.operands[k]));
  } else {
    return std::holds_alternative<lazy::Pair>(node.kind);  // No step reads a complex number whole.
  }
  return true;
}

void bind_guards(py::module_& module) {
  py::class_<Arithmetic>(module, "Arithmetic")
      .def_static("of", Arithmetic::of)
      .def_property_readonly("variables", &Arithmetic::variables)
      .def("holds", [](const Arithmetic& arithmetic, const py::list& values) {
        return arithmetic.holds([&](std::size_t k) { return bits_of(values[k]); });
      });
  module.def("origin_of", origin_of);
  py::class_<Guard>(module, "Guard").def(py::init<Arithmetic, std::vector<std::int64_t>>());
}

}  // namespace weft::python
