#include "frontends/array/call.hpp"

#include "base/errors.hpp"
#include "frontends/array/checks.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/elementwise.hpp"

namespace weft::lazy {
namespace {

using ir::Expr;

// Binds the program's extents to the inputs', and gives the checks that the rest agree.
std::vector<Array> bind_extents(const ir::Program& program, std::span<const Array> inputs, const std::string& label,
                                std::map<Expr, Extent>& extents) {
  std::vector<Array> checks;
  for (std::size_t k = 0; const ir::ArrayId port : ir::inputs_of(program)) {
    const Array& given = inputs[k++];
    const std::string& name = std::get<ir::Input>(program.definition_of(port).operation).name;
    if (given.dtype() != program[port].type || given.shape().size() != program[port].shape.size())
      refuse("'{}' takes {} with {} axes, not {}{}", name, name_of(program[port].type), program[port].shape.size(),
             name_of(given.dtype()), describe(given.shape()));
    for (int axis = 0; axis < given.rank(); ++axis) {
      const Expr extent = program[port].shape[axis];
      const std::optional<std::int64_t> known = program.graph.as_integer(extent);
      const Extent& wanted = extents.try_emplace(extent, known ? Extent(*known) : given.extent(axis)).first->second;
      if (surely_equal(wanted, given.extent(axis))) continue;
      checks.push_back(
          assertion(Array(wanted) == given.extent(axis),
                    fmt::format("{}: axis {} of '{}' has the extent {{}}, not {{}}", label, axis, as_plain_text(name)),
                    {given.extent(axis), wanted}));
    }
  }
  return checks;
}

}  // namespace

std::vector<Array> call(const std::shared_ptr<const ir::Program>& program, const std::vector<Array>& inputs,
                        const std::map<std::string, Array>& parameters, const std::string& label) {
  Description description{Calling{program, as_plain_text(label)}, DType::boolean};
  for (const Array& input : inputs)
    description.operands.push_back(is_complex(input.dtype()) ? interleaved(input) : input);
  std::map<Expr, Extent> extents;
  description.checks = bind_extents(*program, description.operands, as_plain_text(label), extents);
  for (const ir::Variable& variable : program->variables) {
    if (variable.kind != ir::Variable::Kind::parameter) continue;
    const auto given = parameters.find(variable.name);
    description.operands.push_back(given != parameters.end()
                                       ? cast(given->second, variable.type)
                                       : make("call", {Literal{variable.default_value}, variable.type}));
  }
  const Array called = make("call", std::move(description));

  // In the IR an output's extents are the callee's expressions. Copying it gives it the caller's extents.
  const Formula copy{[](ElementContext& at) { return at.read(0, at.index()); }};
  std::vector<Array> outputs;
  std::size_t measure = program->outputs.size();
  for (const ir::Output& output : program->outputs) {
    const auto& [type, own_shape] = (*program)[output.array];
    Shape shape;
    for (const Expr extent : own_shape) {
      const std::optional<std::int64_t> known = program->graph.as_integer(extent);
      const Array measured = make("call", {Projection{measure++}, DType::int64, {}, {called}});
      shape.push_back(extents.try_emplace(extent, known ? Extent(*known) : Extent(measured)).first->second);
    }
    const Array result =
        make("call", {copy, type, shape, {make("call", {Projection{outputs.size()}, type, shape, {called}})}});
    outputs.push_back(output.is_complex ? from_interleaved(result) : result);
  }
  return outputs;
}

std::string as_plain_text(std::string text) {
  for (std::size_t at = text.find("{}"); at != std::string::npos; at = text.find("{}", at)) text.insert(at + 1, 1, ' ');
  return text;
}

}  // namespace weft::lazy
