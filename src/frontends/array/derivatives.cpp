#include "weft/derivatives.hpp"

#include <algorithm>

#include "autodiff/derivatives.hpp"
#include "base/errors.hpp"
#include "frontends/array/derivatives.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/promote.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft {
namespace {

std::vector<Array> differentiate(std::string_view operation, bool is_reverse, const std::vector<Array>& arguments,
                                 std::vector<Array> values, std::vector<Array> seeds) {
  for (Array& value : values) value = lazy::is_inexact(value.dtype()) ? value : cast(value, DType::float64);
  const std::vector<Array>& seeded = is_reverse ? values : arguments;
  if (seeds.size() != seeded.size()) {
    refuse("{}: there are {} {}s for {} {}s", operation, seeds.size(), is_reverse ? "cotangent" : "tangent",
           seeded.size(), is_reverse ? "value" : "argument");
  }
  for (std::size_t k = 0; k < seeds.size(); ++k) {
    if (is_complex(seeds[k].dtype()) && !is_complex(seeded[k].dtype()))
      refuse("{}: a real array has a complex {}", operation, is_reverse ? "cotangent" : "tangent");
    seeds[k] = broadcast_to(cast(seeds[k], seeded[k].dtype()), seeded[k].shape());
  }
  std::vector<Array> operands = lazy::split(arguments);
  const lazy::Differentiating mode{is_reverse, operands.size(), lazy::split(values).size()};
  for (const std::vector<Array>& group : {values, seeds})
    std::ranges::copy(lazy::split(group), std::back_inserter(operands));
  const Array node = lazy::make(operation, {mode, DType::boolean, {}, std::move(operands)});

  const std::vector<Array>& models = is_reverse ? arguments : values;
  std::vector<Array> parts;
  for (const Array& model : lazy::split(models))
    parts.push_back(lazy::make(operation, {lazy::Projection{parts.size()}, model.dtype(), model.shape(), {node}}));
  return lazy::rejoin(parts, models);
}

std::vector<Array> all_varied(std::vector<Array> arguments) {
  for (Array& argument : arguments) argument = lazy::varied(argument);
  return arguments;
}

}  // namespace

Array lazy::varied(const Array& argument) {
  if (!is_inexact(argument.dtype())) refuse("there is no derivative by {}; give a float", name_of(argument.dtype()));
  return make_by_parts("a derivative", {.kind = Varied{},
                                        .type = argument.dtype(),
                                        .shape = argument.shape(),
                                        .operands = {argument},
                                        .weak = node_of(argument).weak});
}

std::vector<Array> lazy::push_forward(const std::vector<Array>& arguments, const std::vector<Array>& values,
                                      const std::vector<Array>& tangents) {
  return differentiate("jvp", false, arguments, values, tangents);
}

std::vector<Array> lazy::pull_back(const std::vector<Array>& arguments, const std::vector<Array>& values,
                                   const std::vector<Array>& cotangents) {
  return differentiate("vjp", true, arguments, values, cotangents);
}

Derivatives jvp(const ArrayFunction& function, const std::vector<Array>& arguments, const std::vector<Array>& tangents,
                const Caller& /*caller*/) {
  const std::vector<Array> varied = all_varied(arguments);
  const std::vector<Array> values = function(varied);
  return {values, lazy::push_forward(varied, values, tangents)};
}

Derivatives vjp(const ArrayFunction& function, const std::vector<Array>& arguments,
                const std::vector<Array>& cotangents, const Caller& /*caller*/) {
  const std::vector<Array> varied = all_varied(arguments);
  const std::vector<Array> values = function(varied);
  return {values, lazy::pull_back(varied, values, cotangents)};
}

Array grad(const std::function<Array(const Array&)>& function, const Operand& argument) {
  const Array varied = lazy::varied(argument);
  const Array value = function(varied);
  if (value.rank() != 0 || !is_float(value.dtype()))
    refuse("grad: the function must give one real number, not {}{}", name_of(value.dtype()),
           lazy::describe(value.shape()));
  return lazy::pull_back({varied}, {value}, {1.0})[0];
}

Array stop_gradient(const Operand& x) {
  if (!lazy::is_inexact(x.dtype())) return x;
  const auto element = [](lazy::ElementContext& at) {
    return autodiff::held_constant(at.graph(), at.read_broadcast(0, at.index()));
  };
  return lazy::make_by_parts("stop_gradient", {.kind = lazy::Formula{element, true},
                                               .type = x.dtype(),
                                               .shape = x.shape(),
                                               .operands = {x},
                                               .weak = lazy::node_of(x).weak});
}

}  // namespace weft
