#include "runtime/ranges/explain.hpp"

#include <fmt/format.h>

#include "compiler/lifetimes.hpp"
#include "ir/print.hpp"
#include "runtime/ranges/rowwise.hpp"

namespace weft::runtime {
namespace {

std::string describe(Phase& phase, const Operand& operand) {
  if (operand.axis == Split::no_axis) return "whole";
  const auto halo = halo_of(phase, operand);
  std::string text = fmt::format("split on axis {}", operand.axis);
  if (!halo) text += ", as far as each range reads";
  if (halo && (halo->first > 0 || halo->second > 0))
    text += fmt::format(", with a halo of {} before and {} after", halo->first, halo->second);
  return text + (operand.wraps ? ", wrapped" : "");
}

std::vector<std::string> describe(const ir::Program& program, const compiler::Kernel& kernel, std::size_t number) {
  Phase phase = make_phase(program, kernel);
  const Split& split = phase.split;
  if (split.join == Join::none) return {fmt::format("phase {} runs whole: {}", number, split.reason)};
  std::vector<std::string> lines{fmt::format("phase {} runs in ranges of axis {} of {}", number, split.axis,
                                             ir::print_shape(program, split.space))};
  for (const Operand& operand : phase.operands)
    lines.push_back(fmt::format("  takes {} {}", ir::array_name(program, operand.array), describe(phase, operand)));
  lines.push_back(fmt::format("  joins {} {}", ir::list_arrays(program, kernel.results),
                              split.join == Join::in_order       ? "in order"
                              : split.join == Join::by_reduction ? "by reduction"
                                                                 : "in order, with lengths that vary"));
  return lines;
}

}  // namespace

std::string explain(const compiler::Plan& plan) {
  std::string text = "in chunks\n";
  std::size_t depth = 1;
  for (const compiler::Step& step : plan.steps) {
    const auto* launch = std::get_if<compiler::Launch>(&step.action);
    std::vector<std::string> lines;
    if (launch != nullptr) lines = describe(plan.program, plan.kernels[launch->kernel], launch->kernel);
    if (compiler::loop_depth_change(step) > 0) lines = {"in each iteration"};
    for (const std::string& line : lines) text += std::string(2 * depth, ' ') + line + "\n";
    depth += compiler::loop_depth_change(step);
  }
  return text;
}

}  // namespace weft::runtime
