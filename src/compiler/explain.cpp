#include "compiler/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compiler/schedule/print.hpp"
#include "ir/edges.hpp"
#include "ir/print.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

std::vector<std::string> names_of(const ir::Program& program, const std::vector<ir::ArrayId>& arrays) {
  std::vector<std::string> names(arrays.size());
  std::ranges::transform(arrays, names.begin(), [&](ir::ArrayId array) { return ir::array_name(program, array); });
  return names;
}

std::string print_window(const ir::Program& program, const Window& window) {
  if (!window.bounded) return "any";
  std::string text = ir::print_size(program, window.low);
  if (window.high != window.low) text = fmt::format("({} to {})", text, ir::print_size(program, window.high));
  if (window.axis != Window::no_axis) {
    const std::string index =
        fmt::format("{}i{}", window.scale == 1 ? "" : fmt::format("{} * ", window.scale), window.axis);
    text = text == "0" ? index : fmt::format("{} + {}", index, text);
  }
  return window.edge ? fmt::format("{} {}", name_of(*window.edge), text) : text;
}

std::string print_stage(const ir::Program& program, const Stage& stage, bool is_last) {
  const std::vector<std::string> names = names_of(program, stage.results);
  std::string text = fmt::format("  {} {} over {}", is_last ? "compute" : "stage", fmt::join(names, ", "),
                                 ir::print_shape(program, stage.shape));
  if (!is_last) {
    std::vector<std::int64_t> widths(stage.halo.size());
    std::ranges::transform(stage.halo, widths.begin(), [](const Halo& halo) { return halo.high - halo.low; });
    text += fmt::format(", for each tile with a halo of [{}]", fmt::join(widths, ", "));
  }
  text += "\n";
  for (const Access& access : stage.accesses) {
    std::vector<std::string> windows(access.windows.size());
    std::ranges::transform(access.windows, windows.begin(),
                           [&](const Window& each) { return print_window(program, each); });
    text += fmt::format("    reads {}[{}]\n", ir::array_name(program, access.array), fmt::join(windows, ", "));
  }
  return text + ir::print_assignments(program, names, stage.values, 6);
}

// The places of the definitions that were fused into the kernel.
std::set<std::size_t> definitions_in(const ir::Program& program, const Kernel& kernel) {
  std::set<ir::ArrayId> seen;
  for (const Stage& stage : kernel.stages) {
    for (const Access& access : stage.accesses) seen.insert(access.array);
  }
  std::vector<ir::ArrayId> pending = kernel.results;
  for (const Stage& stage : kernel.stages) pending.insert(pending.end(), stage.results.begin(), stage.results.end());
  std::set<std::size_t> fused;
  while (!pending.empty()) {
    const std::size_t place = program.definer[slot(pending.back())];
    pending.pop_back();
    const auto* const map = std::get_if<ir::Map>(&program.definitions[place].operation);
    if (!fused.insert(place).second || map == nullptr) continue;
    for (const ir::Expr load : ir::find_all(program.graph, map->values, ir::Op::load)) {
      if (seen.insert(program.graph[load].array()).second) pending.push_back(program.graph[load].array());
    }
  }
  return fused;
}

void add_definitions(const Plan& plan, const Step& step, std::set<std::size_t>& places) {
  if (const auto* launch = std::get_if<Launch>(&step.action))
    places.merge(definitions_in(plan.program, plan.kernels[launch->kernel]));
  if (const auto* factorise = std::get_if<Factorise>(&step.action))
    places.insert(plan.program.definer[slot(factorise->results[0])]);
  for (const Block& block : blocks_of(step)) {
    for (const Step& inner : block.steps) add_definitions(plan, inner, places);
  }
}

std::string print_kernel(const Plan& plan, std::size_t number) {
  const ir::Program& program = plan.program;
  const Kernel& kernel = plan.kernels[number];
  std::string text = fmt::format("kernel {} stores {}\n", number, ir::list_arrays(program, kernel.results));
  for (const std::string& line : source_lines(plan, std::array{Step{Launch{number}}}))
    text += fmt::format("  from {}\n", line);
  for (const Stage& stage : kernel.stages) text += print_stage(program, stage, &stage == &kernel.stages.back());
  if (kernel.writing == Writing::to_new_array) text += "  into a new array\n";
  return text + std::visit(ir::Overloaded{[](std::monostate) { return std::string(); },
                                          [&](const auto& collective) {
                                            return "  " + ir::print(program, {collective, kernel.results});
                                          }},
                           kernel.collective);
}

std::string print_steps(const Plan& plan, const std::vector<Step>& steps);

std::string print_block(const Plan& plan, const Block& block) {
  return ir::indented(print_steps(plan, block.steps) +
                      fmt::format("yield {}\n", ir::list_arrays(plan.program, block.yields)));
}

std::string print_step(const Plan& plan, const Step& step) {
  const ir::Program& program = plan.program;
  const auto name = [&](ir::ArrayId array) { return ir::array_name(program, array); };
  const std::string results = ir::list_arrays(program, results_of(plan, step));
  return std::visit(
      ir::Overloaded{
          [&](const Launch& launch) { return print_kernel(plan, launch.kernel); },
          [&](const Copy& copy) { return fmt::format("copy {} = {}\n", results, name(copy.from)); },
          [&](const Append& append) { return fmt::format("append {} to {}\n", name(append.rows), name(append.onto)); },
          [&](const Loop& loop) {
            const bool may_stop = program.graph.as_integer(loop.stop) != 0;
            const std::string_view how = loop.nest        ? ", as one native function"
                                         : loop.host_nest ? ", and if it is long, on the host"
                                                          : "";
            return fmt::format("loop {} = for {} below {}, carrying {} from {}{}\n{}{}", results,
                               ir::variable_name(program, slot(loop.index)), ir::print_size(program, loop.count),
                               ir::list_arrays(program, loop.carried), ir::list_arrays(program, loop.initial), how,
                               print_block(plan, loop.body),
                               may_stop ? fmt::format("  stop if {}\n", ir::print_size(program, loop.stop)) : "");
          },
          [&](const Branch& branch) {
            return fmt::format("branch {} = if {}\n{}else\n{}", results, ir::print_size(program, branch.condition),
                               print_block(plan, branch.arms[0]), print_block(plan, branch.arms[1]));
          },
          [&](const Factorise& factorise) {
            return ir::print(program, {ir::Factorise{factorise.kind, factorise.source}, factorise.results});
          },
          [&](const ir::Let& let) { return ir::print(program, {let}); },
          [&](const ir::Check& check) { return ir::print(program, {check}); }},
      step.action);
}

std::string print_steps(const Plan& plan, const std::vector<Step>& steps) {
  std::string text;
  for (const Step& step : steps) text += print_step(plan, step);
  return text;
}

std::string quoted_for_dot(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

}  // namespace

std::vector<std::string> source_lines(const Plan& plan, std::span<const Step> steps) {
  std::set<std::size_t> places;
  for (const Step& step : steps) add_definitions(plan, step, places);
  std::vector<std::string> lines;
  std::set<ir::Location> seen{""};
  for (const std::size_t place : places) {
    const ir::Location& location = plan.program.definitions[place].location;
    if (seen.insert(location).second) lines.push_back(location.substr(location.rfind('/') + 1));
  }
  return lines;
}

std::set<ir::Location> work_fused_into(const Plan& plan, const Kernel& kernel) {
  const ir::Program& program = plan.program;
  const auto is_plain_read = [&](ir::Expr value) {
    return program.graph[value].op == ir::Op::load && program.graph[value].edges() == ir::EdgeRules{};
  };
  std::set<ir::Location> locations;
  for (const std::size_t place : definitions_in(program, kernel)) {
    const ir::Definition& definition = program.definitions[place];
    const auto* const map = std::get_if<ir::Map>(&definition.operation);
    if (map == nullptr || !std::ranges::all_of(map->values, is_plain_read)) locations.insert(definition.location);
  }
  return locations;
}

std::string print(const Plan& plan) {
  const ir::Program& program = plan.program;
  std::string text;
  for (const ir::Definition& definition : program.definitions) {
    if (std::holds_alternative<ir::Input>(definition.operation)) text += ir::print(program, definition);
  }
  return text + print_steps(plan, plan.steps) + print_schedule(plan);
}

std::string print_dot(const Plan& plan) {
  const auto name = [&](ir::ArrayId array) { return quoted_for_dot(ir::array_name(plan.program, array)); };
  std::string text = "digraph plan {\n  node [shape=box];\n";
  std::set<std::pair<ir::ArrayId, ir::ArrayId>> arrows;
  const auto connect = [&](ir::ArrayId from, const std::vector<ir::ArrayId>& results) {
    for (const ir::ArrayId to : results) arrows.emplace(from, to);
  };
  for (std::size_t number = 0; number < plan.kernels.size(); ++number) {
    const Kernel& kernel = plan.kernels[number];
    text += fmt::format("  subgraph cluster_{0} {{\n    label=\"kernel {0}\";\n", number);
    for (const Stage& stage : kernel.stages) {
      for (const ir::ArrayId result : stage.results) text += fmt::format("    {} [style=dashed];\n", name(result));
      for (const Access& access : stage.accesses) connect(access.array, stage.results);
    }
    for (const ir::ArrayId result : kernel.results) text += fmt::format("    {} [style=solid];\n", name(result));
    for (const ir::ArrayId source : sources_of(kernel)) connect(source, kernel.results);
    text += "  }\n";
  }
  for (const auto& [from, to] : arrows) text += fmt::format("  {} -> {};\n", name(from), name(to));
  return text + "}\n";
}

}  // namespace weft::compiler
