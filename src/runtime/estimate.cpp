#include "runtime/estimate.hpp"

#include <algorithm>

#include "runtime/ranges/chunk.hpp"

namespace weft::runtime {

Estimate estimate(const PreparedPlan& prepared, const std::vector<Argument>& arguments) {
  const ir::Program& program = prepared.plan.program;
  ir::Frame frame;
  Ports ports;
  prepared.binder.bind(arguments, frame, ports);
  const auto bytes_in = [&](ir::ArrayId array) {
    return static_cast<double>(size_of(program[array].type)) * volume_of(program.graph, program[array].shape, frame);
  };

  Estimate estimate;
  double held = 0;
  std::vector<ir::Bits> registers;
  for (const ir::ArrayId array : prepared.binder.given()) held += bytes_in(array);
  for (std::size_t position = 0; position < prepared.plan.steps.size(); ++position) {
    const compiler::Step& step = prepared.plan.steps[position];
    const auto* const launch = std::get_if<compiler::Launch>(&step.action);
    const auto* const on_host = std::get_if<ir::Definition>(&step.action);
    if (const auto* let = on_host != nullptr ? std::get_if<ir::Let>(&on_host->operation) : nullptr;
        let != nullptr && step.reads.empty())
      frame.variables[slot(let->variable)] = prepared.host_code.at(position).run(frame, {}, registers)[0];
    if (launch != nullptr) estimate.cost += cost_of(program, prepared.plan.kernels[launch->kernel], frame);
    for (const ir::ArrayId result :
         launch != nullptr ? prepared.plan.kernels[launch->kernel].results : on_host->results)
      held += bytes_in(result);
    estimate.bytes = std::max(estimate.bytes, held);
    for (const ir::ArrayId array : step.last_uses) held -= bytes_in(array);
  }
  for (const ir::Output& output : program.outputs) estimate.output_bytes.push_back(bytes_in(output.array));
  return estimate;
}

}  // namespace weft::runtime
