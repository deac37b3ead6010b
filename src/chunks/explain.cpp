#include "chunks/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "chunks/phase.hpp"
#include "compile/accesses.hpp"
#include "compile/lifetimes.hpp"
#include "compile/linear.hpp"
#include "ir/print.hpp"

namespace weft::chunks {
namespace {

// The halo, if all reads are the range moved by constants.
std::optional<std::pair<std::int64_t, std::int64_t>> halo_of(Phase& phase, const Operand& operand) {
  ir::Graph& graph = phase.program.graph;
  std::int64_t before = 0;
  std::int64_t after = 0;
  for (const Operand::Read& read : operand.reads) {
    const compiler::Window window = compiler::window_of(graph, graph.sub(read.position, phase.origin));
    const auto low = window.bounded ? graph.as_integer(window.low) : std::nullopt;
    const auto high = window.bounded ? graph.as_integer(window.high) : std::nullopt;
    if (!low || !high || window.scale != 1) return std::nullopt;
    before = std::max(before, -*low);
    after = std::max(after, *high);
  }
  return std::pair(before + phase.split.halo, after + phase.split.halo);
}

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

}  // namespace weft::chunks
