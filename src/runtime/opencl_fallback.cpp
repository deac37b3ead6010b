#include "runtime/opencl_fallback.hpp"

#include <fmt/core.h>

#include "base/memory.hpp"
#include "compiler/planner.hpp"

namespace weft::runtime {
namespace {

std::string name_for(std::string_view kind, std::size_t number) { return fmt::format("{} {}", kind, number); }

// The Native kernel as a program of its own, in which arrays are flat and each size is a parameter.
ir::Program alone(const ir::Program& program, const compiler::Kernel& kernel) {
  ir::Program own;
  ir::Operation operation = std::get<ir::Native>(kernel.collective);
  const ir::References references = ir::references_of(operation);
  for (std::size_t k = 0; k < references.expressions.size(); ++k)
    *references.expressions[k] = own.declare({ir::Variable::Kind::parameter, name_for("number", k)});
  for (std::size_t k = 0; k < references.sources.size(); ++k) {
    const ir::Expr length = own.declare({ir::Variable::Kind::extent, name_for("length", k)});
    *references.sources[k] =
        own.define(ir::Input{name_for("input", k)}, {program[*references.sources[k]].type}, {length})[0];
  }
  std::vector<DType> types;
  for (const ir::ArrayId result : kernel.results) types.push_back(program[result].type);
  const ir::Expr length = own.declare({ir::Variable::Kind::parameter, "length"});
  for (const ir::ArrayId result : own.define(operation, types, {length}))
    own.outputs.push_back({name_for("output", own.outputs.size()), result});
  return own;
}

}  // namespace

OpenClFallback::OpenClFallback(const ir::Program& program, const compiler::Kernel& kernel,
                               const std::shared_ptr<Device>& device)
    : program_(program),
      kernel_(kernel),
      compiled_(compiler::make_plan(alone(program, kernel), device->machine()), device) {}

void OpenClFallback::launch(const ir::Frame& frame) const {
  std::vector<Argument> arguments{{"length", frame[kernel_.results[0]].extents[0]}};
  const auto pass = [&](std::string_view kind, const std::vector<ir::ArrayId>& arrays) {
    for (std::size_t k = 0; const ir::ArrayId array : arrays) {
      const auto& [type, shape] = program_[array];
      const std::int64_t length = element_count(type, std::span(frame[array].extents).first(shape.size()));
      arguments.emplace_back(name_for(kind, k++), Buffer::view(type, {length}, static_cast<void*>(frame[array].data)));
    }
  };
  pass("input", compiler::sources_of(kernel_));
  pass("output", kernel_.results);
  for (std::size_t k = 0; const ir::Expr number : ir::expressions_of(std::get<ir::Native>(kernel_.collective)))
    arguments.emplace_back(name_for("number", k++), ir::evaluate_size(program_.graph, number, frame));
  compiled_.run(arguments);
}

}  // namespace weft::runtime
