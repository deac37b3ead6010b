#include "runtime/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "compiler/explain.hpp"
#include "ir/factorisation.hpp"
#include "ir/print.hpp"
#include "runtime/ranges/chunk.hpp"

namespace weft::runtime {
namespace {

std::string name_of_step(const compiler::Plan& plan, const compiler::Step& step) {
  return std::visit(
      ir::Overloaded{[](const compiler::Launch& launch) { return fmt::format("kernel {}", launch.kernel); },
                     [&](const compiler::Copy& copy) { return "copy " + ir::array_name(plan.program, copy.from); },
                     [](const compiler::Loop&) { return std::string("native loop"); },
                     [](const compiler::Factorise& factorise) { return std::string(name_of(factorise.kind)); },
                     [](const auto&) { return std::string("on the host"); }},
      step.action);
}

// Each stored array counts once, or as far as the kernel's elements can read it.
double bytes_moved(const ir::Program& program, const compiler::Kernel& kernel, const ir::Frame& frame) {
  std::map<ir::ArrayId, double> reads;
  const auto elements_of = [&](ir::ArrayId array) { return volume_of(program.graph, program[array].shape, frame); };
  for (const compiler::Stage& stage : kernel.stages) {
    for (const compiler::Access& access : stage.accesses) {
      if (is_staged(kernel, access.array)) continue;
      const bool is_in_loop = !program.graph[access.loads[0]].loops.empty();
      reads[access.array] += is_in_loop ? elements_of(access.array) : volume_of(program.graph, stage.shape, frame);
    }
  }
  const auto bytes_of = [&](ir::ArrayId array, double elements) {
    return std::min(elements, elements_of(array)) * static_cast<double>(size_of(program[array].type));
  };
  double bytes = 0;
  for (const auto& [array, elements] : reads) bytes += bytes_of(array, elements);
  std::vector<ir::ArrayId> whole = kernel.stages.empty() ? sources_of(kernel) : std::vector<ir::ArrayId>();
  if (base_of(kernel)) {
    std::erase(whole, base_of(kernel));
    whole.push_back(sources_of(kernel).back());  // As many elements are written as it has values.
  } else {
    whole.insert(whole.end(), kernel.results.begin(), kernel.results.end());
  }
  for (const ir::ArrayId array : whole) bytes += bytes_of(array, elements_of(array));
  return bytes;
}

}  // namespace

void Profile::record(const compiler::Plan& plan, std::span<const compiler::Step> steps, const ir::Frame& frame,
                     double seconds) {
  const ir::Program& program = plan.program;
  const compiler::Step& step = steps.front();
  // Checks and other arithmetic on single numbers share one row.
  const bool is_own = !results_of(plan, step).empty() || !blocks_of(step).empty();
  const std::lock_guard lock(mutex_);
  Row& row = rows_[is_own ? &step : nullptr];
  if (row.runs++ == 0) {
    row.name = name_of_step(plan, step) + (steps.size() > 1 ? fmt::format(" +{}", steps.size() - 1) : "");
    row.lines = compiler::source_lines(plan, steps);
  }
  row.seconds += seconds;
  for (const compiler::Step& each : steps) {
    if (const auto* launch = std::get_if<compiler::Launch>(&each.action)) {
      row.bytes += bytes_moved(program, plan.kernels[launch->kernel], frame);
      row.operations += cost_of(program, plan.kernels[launch->kernel], frame);
    } else if (const auto* copy = std::get_if<compiler::Copy>(&each.action)) {
      const auto& [type, shape] = program[copy->to];
      row.bytes += 2 * static_cast<double>(size_of(type)) * volume_of(program.graph, shape, frame);
    }
  }
}

double Profile::seconds() const {
  double total = 0;
  for (const auto& [step, row] : rows_) total += row.seconds;
  return total;
}

std::string Profile::print() const {
  const auto values = std::views::values(rows_);
  std::vector<Row> rows(values.begin(), values.end());
  std::ranges::stable_sort(rows, std::greater(), &Row::seconds);
  double total = 0;
  for (const Row& row : rows) total += row.seconds;
  std::string text = fmt::format("{:<16}{:>10}{:>7}{:>9}{:>11}{:>12}  {}\n", "step", "ms", "share", "runs", "bytes",
                                 "operations", "from");
  for (const Row& row : rows) {
    text += fmt::format("{:<16}{:>10.3f}{:>6.0f}%{:>9}{:>11}{:>12}  {}\n", row.name, 1000 * row.seconds,
                        100 * row.seconds / total, row.runs,
                        row.bytes > 0 ? format_bytes(static_cast<std::size_t>(row.bytes)) : "-",
                        row.operations > 0 ? fmt::format("{:.2g}", row.operations) : "-", fmt::join(row.lines, "; "));
  }
  return text + fmt::format("{:<16}{:>10.3f}\n", "in all", 1000 * total);
}

}  // namespace weft::runtime
