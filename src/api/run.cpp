#include "weft/run.hpp"

#include <cstdio>

#include "api/handles.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "compiler/explain.hpp"
#include "compiler/planner.hpp"
#include "frontends/array/lower.hpp"
#include "runtime/compiled_plan.hpp"
#include "runtime/ranges/explain.hpp"
#include "runtime/shards/cluster_device.hpp"
#include "runtime/shards/sharded_program.hpp"

namespace weft {

const Buffer& Results::operator[](std::string_view name) const {
  std::vector<std::string> names;
  for (const auto& [port, buffer] : outputs) {
    if (port == name) return buffer;
  }
  for (const auto& [port, buffer] : outputs) names.push_back(port);
  refuse("{}", unknown_name("output", name, names));
}

Executable::Executable(const Program& program, const Device& device) : Executable(api::Handles::of(program), device) {}

Executable::Executable(const ir::Program& program, const Device& device) {
  const std::shared_ptr<runtime::Device>& own = api::Handles::of(device);
  if (const auto* const ranks = dynamic_cast<const runtime::ClusterDevice*>(own.get())) {
    sharded_ = std::make_shared<runtime::ShardedProgram>(program, ranks->cluster);
  } else {
    compiled_ = std::make_shared<const runtime::CompiledPlan>(compiler::make_plan(program, own->machine()), own,
                                                              api::Handles::may_use_opencl(device));
  }
}

Results Executable::run(std::span<const Argument> arguments) const {
  return sharded_ ? sharded_->run(arguments) : compiled_->run(arguments);
}

std::size_t Executable::kernels() const {
  return (sharded_ ? sharded_->plan().plan() : compiled_->plan()).kernels.size();
}
std::size_t Executable::compiled() const { return sharded_ ? sharded_->compiled() : compiled_->code().compiled(); }

std::string Executable::explain(std::string_view form) const {
  if (sharded_) {
    if (form != "plan" && form != "dot") refuse("a cluster cannot show its code as '{}'", form);
    return form == "plan" ? sharded_->explain() : compiler::print_dot(sharded_->plan().plan());
  }
  if (form == "plan") {
    return compiler::print(compiled_->plan()) + runtime::explain(compiled_->plan()) +
           compiled_->code().listing(form).value_or("");
  }
  if (form == "dot") return compiler::print_dot(compiled_->plan());
  if (auto listing = compiled_->code().listing(form)) return std::move(*listing);
  refuse("this device cannot show its code as '{}'", form);
}

Executable compile(const Program& program, const Device& device) { return {program, device}; }

Buffer eval(const Array& array, const Device& device) { return eval_many({array}, device)[0]; }

std::vector<Buffer> eval_many(const std::vector<Array>& arrays, const Device& device) {
  std::vector<lazy::NamedArray> outputs;
  for (const Array& array : arrays) outputs.emplace_back(fmt::format("result {}", outputs.size()), array);
  const lazy::ClosedProgram closed = lazy::lower_closed(outputs);
  std::vector<Argument> arguments;
  for (const auto& [name, elements] : closed.arguments) arguments.emplace_back(name, elements);

  const Results results = Executable(closed.program, device).run(arguments);
  for (const std::string& warning : results.warnings) print_warning(warning);
  std::vector<Buffer> buffers;
  for (const auto& [name, buffer] : results.outputs) buffers.push_back(buffer);
  return buffers;
}

}  // namespace weft
