#include "backends/fpga/export/sample.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "backends/fpga/codegen/legalise.hpp"
#include "base/errors.hpp"
#include "compiler/planner.hpp"
#include "runtime/compiled_plan.hpp"
#include "runtime/loader.hpp"

namespace weft::fpga {
namespace {

constexpr std::int64_t made_up_extent = 24;
constexpr std::int64_t max_made_up_parameter = 64;
constexpr std::int64_t max_made_up_iterations = 1 << 20;

// Small whole numbers make valid positions and codes in most programs.
std::vector<Argument> made_up_arguments(const ir::Program& program) {
  std::mt19937 random;
  std::vector<Argument> arguments;
  for (const ir::ArrayId array : ir::inputs_of(program)) {
    const auto& input = std::get<ir::Input>(program.definition_of(array).operation);
    const auto [type, shape] = ir::port_type(program[array], input.is_complex);
    Extents extents;
    for (const ir::Expr extent : shape) extents.push_back(program.graph.as_integer(extent).value_or(made_up_extent));
    const Buffer buffer(type, extents);
    const DType part = part_of(type);
    for (std::int64_t k = 0; k < buffer.size() * (is_complex(type) ? 2 : 1); ++k) {
      const double value = static_cast<double>(random()) * 0x1p-30;
      ir::write_element(
          part, buffer.mutable_data(), k,
          ir::convert(ir::to_bits(part == DType::boolean ? std::trunc(value / 2) : value), DType::float64, part));
    }
    arguments.emplace_back(input.name, buffer);
  }
  for (const ir::Variable& variable : program.variables) {
    if (variable.kind == ir::Variable::Kind::parameter && variable.type == DType::int64 &&
        ir::from_bits<std::int64_t>(variable.default_value) > max_made_up_parameter)
      arguments.emplace_back(variable.name, max_made_up_parameter);
  }
  return arguments;
}

// The reference, with a limit on the iterations of an element's loop.
class LimitedReference final : public runtime::Device {
 public:
  explicit LimitedReference(std::int64_t max_iterations) : max_iterations_(max_iterations) {}

  std::string describe() const override { return reference_->describe(); }
  compiler::Machine machine() const override { return {.effort = compiler::Effort::none}; }
  std::unique_ptr<runtime::Code> compile(const compiler::Plan& plan) override {
    return std::make_unique<Code>(reference_->compile(plan), max_iterations_);
  }

 private:
  struct Code final : runtime::HostCode {
    Code(std::unique_ptr<runtime::Code> own, std::int64_t most) : code(std::move(own)), max_iterations(most) {}

    void launch(std::size_t kernel, const ir::Frame& frame) const override {
      ir::Frame limited = frame;
      limited.max_iterations = max_iterations;
      code->open_queue()->launch(kernel, limited);
    }
    std::size_t compiled() const override { return 0; }
    std::optional<std::string> listing(std::string_view /*form*/) const override { return std::nullopt; }

    std::unique_ptr<runtime::Code> code;
    std::int64_t max_iterations;
  };

  std::unique_ptr<runtime::Device> reference_ = runtime::open_device("reference", {});
  std::int64_t max_iterations_;
};

Results expected_results(const ir::Program& program, std::span<const Argument> arguments, std::int64_t max_iterations) {
  const auto device = std::make_shared<LimitedReference>(max_iterations);
  compiler::Plan plan = compiler::make_plan(program, device->machine());
  for (compiler::Kernel& kernel : plan.kernels) {
    for (compiler::Stage& stage : kernel.stages) stage.values = legalise(plan.program.graph, stage.values);
  }
  return runtime::CompiledPlan(std::move(plan), device).run(arguments);
}

}  // namespace

Sample make_sample(const ir::Program& program, std::vector<Argument> arguments) {
  const bool is_made_up = arguments.empty();
  if (is_made_up) arguments = made_up_arguments(program);
  Sample sample;
  try {
    const std::int64_t max_iterations = is_made_up ? max_made_up_iterations : ir::Frame().max_iterations;
    for (const auto& [name, output] : expected_results(program, arguments, max_iterations).outputs)
      sample.outputs.push_back(output);
  } catch (const Error& error) {
    if (!is_made_up) throw;
    refuse("the test bench needs sample inputs, since those made up for it will not do: {}", error.what());
  }
  ir::Frame frame;
  runtime::Ports ports;
  runtime::Binder(program).bind(arguments, frame, ports);
  for (const Buffer* input : ports.inputs) sample.inputs.push_back(*input);
  for (std::size_t k = 0; k < program.variables.size(); ++k) {
    if (program.variables[k].kind == ir::Variable::Kind::parameter)
      sample.parameters[static_cast<ir::VariableId>(k)] = frame.variables[k];
  }
  return sample;
}

}  // namespace weft::fpga
