#include "runtime/ranges/explain.hpp"

#include <fmt/format.h>

#include "ir/print.hpp"
#include "runtime/ranges/rowwise.hpp"

namespace weft::runtime {
namespace {

std::string describe(Phase& phase, const Operand& operand) {
  if (operand.axes.empty()) return "whole";
  const auto halo = halo_of(phase, operand);
  std::string text = fmt::format("split on axis {}", operand.first_axis());
  if (!halo) text += ", as far as each range reads";
  if (halo && (halo->first > 0 || halo->second > 0))
    text += fmt::format(", with a halo of {} before and {} after", halo->first, halo->second);
  return text + (operand.axes[0].wraps ? ", wrapped" : "");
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
                              : split.join == Join::by_subtrees  ? "by reduction, in subtrees"
                                                                 : "in order, with lengths that vary"));
  return lines;
}

std::string describe(const compiler::Plan& plan, const std::vector<compiler::Step>& steps) {
  std::string text;
  for (const compiler::Step& step : steps) {
    if (const auto* launch = std::get_if<compiler::Launch>(&step.action))
      text +=
          fmt::format("{}\n", fmt::join(describe(plan.program, plan.kernels[launch->kernel], launch->kernel), "\n"));
    const auto* loop = std::get_if<compiler::Loop>(&step.action);
    for (const compiler::Block& block : blocks_of(step)) {
      text += loop != nullptr && loop->nest
                  ? "a native loop runs whole\n"
                  : (loop != nullptr ? "in each iteration\n" : "in one arm\n") + describe(plan, block.steps);
    }
  }
  return ir::indented(text);
}

}  // namespace

std::string explain(const compiler::Plan& plan) { return "in chunks\n" + describe(plan, plan.steps); }

}  // namespace weft::runtime
