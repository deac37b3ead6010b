#include "weft/program.hpp"

#include "api/handles.hpp"
#include "frontends/array/lower.hpp"
#include "ir/over_segments.hpp"
#include "ir/print.hpp"
#include "ir/serialise.hpp"

namespace weft {
namespace {

Program::Port port_of(const std::string& name, const ir::ArrayType& array) {
  return {name, array.type, static_cast<int>(array.shape.size())};
}

}  // namespace

Program::Program(const std::vector<Array>& inputs, const std::vector<std::pair<std::string, Array>>& outputs)
    : Program(std::make_shared<const ir::Program>(lazy::lower(inputs, outputs))) {}

std::vector<Program::Port> Program::inputs() const {
  std::vector<Port> ports;
  for (const ir::Definition& definition : program_->definitions) {
    if (const auto* input = std::get_if<ir::Input>(&definition.operation)) {
      ports.push_back(port_of(input->name, ir::port_type((*program_)[definition.results[0]], input->is_complex)));
    }
  }
  return ports;
}

std::vector<Program::Port> Program::outputs() const {
  std::vector<Port> ports;
  for (const ir::Output& output : program_->outputs)
    ports.push_back(port_of(output.name, ir::port_type((*program_)[output.array], output.is_complex)));
  return ports;
}

std::vector<Program::Port> Program::parameters() const {
  std::vector<Port> ports;
  for (const ir::Variable& variable : program_->variables) {
    if (variable.kind == ir::Variable::Kind::parameter) ports.push_back({variable.name, variable.type, 0});
  }
  return ports;
}

Program Program::over_rows() const { return api::Handles::program_of(ir::over_segments(*program_)); }

std::string Program::to_string() const { return ir::print(*program_); }
std::string Program::save() const { return ir::serialise(*program_); }

std::string Program::save_graph() const {
  return R"({"weft": 1, "nodes": [[0, {"program":)"
         "\n" +
         save() + "}]]}\n";
}

Program Program::load(std::string_view saved) {
  return Program(std::make_shared<const ir::Program>(ir::deserialise(saved)));
}

}  // namespace weft
