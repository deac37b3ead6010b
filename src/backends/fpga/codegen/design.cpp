#include "backends/fpga/codegen/design.hpp"

#include <algorithm>
#include <map>

#include "backends/fpga/codegen/chain.hpp"
#include "backends/fpga/codegen/flatten.hpp"
#include "backends/fpga/codegen/legalise.hpp"
#include "backends/fpga/codegen/unfold.hpp"
#include "backends/fpga/codegen/verilog.hpp"
#include "backends/fpga/codegen/wire.hpp"
#include "base/errors.hpp"
#include "compiler/accesses.hpp"
#include "compiler/measure.hpp"
#include "compiler/unroll.hpp"
#include "ir/traverse.hpp"

namespace weft::fpga {
namespace {

using compiler::Kernel;
using compiler::Stage;
using ir::Expr;
using ir::Op;

constexpr std::int64_t max_host_table = 4096;
constexpr std::size_t max_operations = 20'000;  // Per core. No chip holds a tenth as many float operators.

// The passes, in order.
Core make_core(ir::Program& program, const Chain& chain, const Chip& chip) {
  Core core{chip};
  for (const PlacedStage& placed : chain) core.stages.insert(core.stages.begin(), placed.stage);
  wire(program, unfold(program, chain, core), core);
  if (core.circuit.graph.size() > max_operations || RegisterMap(program.graph, core).words > RegisterMap::max_words) {
    refuse("a kernel has {} operations and {} arguments with {} lanes, which is too many for an FPGA core",
           core.circuit.graph.size(), core.registers.size(), chip.lanes);
  }
  flatten(core.circuit);
  core.timing = find_timing(core.circuit);
  return core;
}

// A small stage that calls a maths function with no hardware, such as the weights of a filter.
bool is_small_table_of_maths(const ir::Graph& graph, const Stage& stage) {
  double count = 1;
  for (const Expr extent : stage.shape)
    count *= static_cast<double>(graph.as_integer(extent).value_or(max_host_table + 1));
  const auto lacks_hardware = [&](Expr expr) { return !has_hardware(graph[expr]) && !is_uniform(graph[expr]); };
  return count <= max_host_table && std::ranges::any_of(ir::post_order(graph, stage.values), lacks_hardware);
}

// The `keeps_` functions return the reason why the work stays on the host, or "" if it need not.
std::string host_reason_for_stage(const ir::Graph& graph, const Stage& stage) {
  if (compiler::long_axes(graph, stage.shape) == 0) return "it has only a few elements";
  return is_small_table_of_maths(graph, stage) ? "it is a small table of a maths function" : "";
}

std::string host_reason_for_chain(const ir::Graph& graph, const Chain& chain) {
  const auto is_moved = [&](Expr value) {
    return is_uniform(graph[value]) || (graph[value].op == Op::load && is_streamed(graph, value));
  };
  const auto only_moves = [&](const PlacedStage& placed) { return std::ranges::all_of(placed.stage.values, is_moved); };
  const std::string reason = host_reason_for_stage(graph, chain.front().stage);
  return reason.empty() && std::ranges::all_of(chain, only_moves) ? "it only moves data" : reason;
}

std::string host_reason_for_collective(const Kernel& kernel) {
  return std::visit(ir::Overloaded{
                        [](std::monostate) { return ""; },
                        [](const ir::Reduce&) { return "it is a reduction"; },
                        [](const ir::NthElement&) { return "it is a selection by rank"; },
                        [](const ir::Scan&) { return "it is a scan"; },
                        [](const ir::Sort&) { return "it is a sort"; },
                        [](const ir::Scatter&) { return "it is a scatter"; },
                        [](const ir::Update&) { return "it is an update"; },
                        [](const ir::UpdateAt&) { return "it is an update"; },
                        [](const ir::Compact&) { return "it is a compaction"; },
                        [](const ir::Segmented&) { return "it goes by segments"; },
                        [](const ir::Contract&) { return "it is a contraction"; },
                        [](const ir::Fourier&) -> const char* { refuse("an FPGA core has no Fourier transform"); },
                        [](const ir::Native& native) -> const char* {
                          refuse("{}, so it cannot become an FPGA core", native.reason);
                        },
                    },
                    kernel.collective);
}

// The stage as a kernel that stores it.
Kernel kernel_of(ir::Graph& graph, Stage stage) {
  stage.halo = compiler::whole_stage(graph, stage.shape).halo;
  stage.accesses = compiler::find_accesses(graph, stage.values);
  stage.work = compiler::work_per_element(graph, stage.values);
  return {{}, {stage}, stage.results};
}

// The collective without the stages before it. A reduction needs a stage, so it gets one that loads its source.
Kernel collective_alone(ir::Program& program, const Kernel& kernel) {
  const auto* reduce = std::get_if<ir::Reduce>(&kernel.collective);
  if (reduce == nullptr) return kernel;
  Stage copy{.shape = program[reduce->source].shape};
  copy.values = {program.load(reduce->source, program.identity(copy.shape))};
  copy.results = program.define_map(copy.values, copy.shape);
  return {ir::Reduce{reduce->kind, copy.results[0], reduce->first_axis, reduce->end_axis},
          kernel_of(program.graph, copy).stages, kernel.results};
}

std::vector<Part> parts_of(ir::Program& program, const Kernel& kernel, const Chip& chip) {
  ir::Graph& graph = program.graph;
  const std::string collective = host_reason_for_collective(kernel);
  std::vector<Stage> stages = kernel.stages;
  for (Stage& stage : stages) stage.values = compiler::unroll(program, stage.values, compiler::Branches::opened);

  std::vector<Part> parts;
  const auto stays_alone = [&](const Stage& stage) { return !host_reason_for_stage(graph, stage).empty(); };
  for (const Chain& chain : find_chains(program, stages, stays_alone)) {
    Part& part = parts.emplace_back(Part{.reason = host_reason_for_chain(graph, chain)});
    if (part.reason.empty()) part.core = make_core(program, chain, chip);
    for (const PlacedStage& placed : chain) part.on_host.insert(part.on_host.begin(), kernel_of(graph, placed.stage));
  }
  if (std::ranges::none_of(parts, [](const Part& part) { return part.core.has_value(); }))
    return {{.reason = collective.empty() ? parts.back().reason : collective, .on_host = {kernel}}};
  if (!collective.empty()) parts.push_back({.reason = collective, .on_host = {collective_alone(program, kernel)}});
  return parts;
}

}  // namespace

// Taps hold lines, not tiles, so local memory is no limit. Giving a size makes the planner stage only those arrays that
// can follow the scan.
compiler::Machine machine() { return {.local_bytes = std::int64_t{1} << 30}; }

Design make_design(const compiler::Plan& plan, const Chip& chip) {
  Design design{plan.program};
  std::map<std::string, std::string> modules;  // From a core's Verilog to the first label that had it.
  for (const Kernel& kernel : plan.kernels) {
    const std::string label = fmt::format("k{}", design.parts.size());
    std::vector<Part>& parts = design.parts.emplace_back(parts_of(design.program, kernel, chip));
    for (std::size_t k = 0; Part & part : parts) {
      part.label = parts.size() == 1 ? label : fmt::format("{}_{}", label, k++);
      if (part.core)
        part.module = modules.emplace(write_verilog(design.program.graph, *part.core, ""), part.label).first->second;
    }
  }
  return design;
}

std::vector<const Part*> cores_of(const Design& design) {
  std::vector<const Part*> cores;
  for (const std::vector<Part>& parts : design.parts) {
    for (const Part& part : parts) {
      if (part.core) cores.push_back(&part);
    }
  }
  return cores;
}

std::vector<const Part*> modules_of(const Design& design) {
  std::vector<const Part*> firsts = cores_of(design);
  std::erase_if(firsts, [](const Part* part) { return part->module != part->label; });
  return firsts;
}

}  // namespace weft::fpga
