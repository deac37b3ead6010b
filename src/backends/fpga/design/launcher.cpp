#include "backends/fpga/design/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <utility>

#include "backends/fpga/codegen/legalise.hpp"
#include "backends/fpga/codegen/unfold.hpp"
#include "backends/fpga/codegen/verilog.hpp"
#include "compiler/unroll.hpp"
#include "ir/index/window.hpp"
#include "ir/rewrite.hpp"

namespace weft::fpga {

using compiler::Stage;
using ir::Expr;
using ir::Op;

void Launcher::compute(ir::ArrayId result, Expr value) {
  const Stage stage{storage.shape_of(result), {result}, {value}};
  compute({&stage, 1});
}

void Launcher::write(const ir::Shape& shape, const Assembler::Exprs& writes, const Ending& ending) {
  const Stage stage{shape, {}, writes};
  write({&stage, 1}, ending);
}

void Launcher::copy(ir::ArrayId named, Value to, Value from, Value count) {
  const ir::ArrayId source = code.declare(storage.type_of(named), {count}, from);
  const ir::ArrayId target = code.declare(storage.type_of(named), {count}, to);
  write({count}, {code.truth(true), address_in(target, std::array{code.index(0).expr}), same_place(source)}, {{named}});
}

Value Launcher::same_place(ir::ArrayId array) const {
  return code.value(design_.program.load(array, design_.program.identity(storage.shape_of(array))));
}

Value Launcher::address_in(ir::ArrayId array, std::span<const Expr> position) const {
  return code.value(address_at(design_.program.graph, code.address_of(array), storage.shape_of(array), position));
}

std::string Launcher::reason_for_sequencer(const Stage& stage) const {
  constexpr std::int64_t max_table = 4096;
  const ir::Graph& graph = design_.program.graph;
  if (compiler::long_axes(graph, stage.shape) == 0) return "it has only a few elements";
  double count = 1;
  for (const Expr extent : stage.shape) count *= static_cast<double>(graph.as_integer(extent).value_or(max_table + 1));
  const auto lacks_hardware = [&](Expr expr) { return !has_hardware(graph[expr]) && !is_uniform(graph[expr]); };
  const bool is_table = count <= max_table && std::ranges::any_of(ir::post_order(graph, stage.values), lacks_hardware);
  return is_table ? "it is a small table of a maths function" : "";
}

void Launcher::note_routine(std::vector<ir::ArrayId> results, std::string reason) {
  design_.parts.push_back({.results = std::move(results), .reason = std::move(reason)});
}

void Launcher::label_parts(const std::string& label) {
  const std::span parts = std::span(design_.parts).subspan(std::exchange(labelled_, design_.parts.size()));
  for (std::size_t k = 0; Part & part : parts)
    part.label = parts.size() == 1 ? label : fmt::format("{}_{}", label, k++);
}

void Launcher::run(std::span<const Stage> stages, const std::optional<Ending>& ending) {
  std::vector<Stage> opened(stages.begin(), stages.end());
  for (Stage& stage : opened)
    stage.values = compiler::unroll(design_.program, stage.values, compiler::Branches::opened);
  const bool is_serial = ending && ending->sink != Sink::memory;
  const auto stays_alone = [&](const Stage& stage) { return !reason_for_sequencer(stage).empty(); };
  std::vector<Chain> chains = find_chains(design_.program, opened, stays_alone, is_serial);
  for (Chain& chain : chains) {
    const bool is_last = ending && &chain == &chains.back();
    const std::string reason = is_last && is_serial ? "" : reason_for_sequencer(chain.front().stage);
    Ending own = is_last ? *ending : store_results(chain);
    if (!is_last && storage.is_on_ring() && reason.empty() && chain.front().scan_axes[0] == 0) {
      own.rows = storage.own_rows(chain.front().stage.shape[0]);
      own.overhang = code.number(0);
    }
    if (!reason.empty() || chain.front().scan_axes[0] != 0) own.rows.reset();
    share_operands(chain, own);
    if (reason.empty()) {
      run_on_core(chain, own);
    } else {
      note_routine(own.results, reason);
      run_on_sequencer(chain.front().stage);
    }
    if (!own.rows) continue;
    for (const ir::ArrayId result : own.results) storage.set_only_own_rows_valid(result);
  }
}

// The results start in different banks, so that one beat's writes can be made at once.
Ending Launcher::store_results(Chain& chain) {
  Stage& stage = chain.front().stage;
  std::int64_t side_by_side_writes = design_.chip.lanes;
  for (std::size_t axis = 0; axis < stage.shape.size(); ++axis) {
    if (chain.front().scan_axes[axis] == side_by_side)
      side_by_side_writes *= design_.program.graph.as_integer(stage.shape[axis]).value_or(1);
  }
  Assembler::Exprs writes;
  for (std::size_t k = 0; k < stage.results.size(); ++k) {
    storage.provide(stage.results[k], static_cast<std::int64_t>(k) * side_by_side_writes);
    const Value address = address_in(stage.results[k], design_.program.identity(stage.shape));
    writes.insert(writes.end(), {code.truth(true), address, stage.values[k]});
  }
  stage.values = writes;
  return {stage.results};
}

// Works out, from the last stage back, how many rows beyond its own an FPGA needs of each array. The own rows of two
// arrays begin at most as far apart as their extents differ.
void Launcher::share_operands(const Chain& chain, const Ending& ending) {
  if (!storage.is_on_ring()) return;
  ir::Graph& graph = design_.program.graph;
  const auto magnitude = [&](Value size) { return greater(size, code.number(0) - size); };
  std::map<ir::ArrayId, Expr> halos;
  std::set<ir::ArrayId> whole;
  for (const PlacedStage& placed : chain) {
    const Stage& stage = placed.stage;
    bool is_whole = !ending.rows;
    Value reach = code.value(ending.overhang.value_or(code.number(0)));
    for (const ir::ArrayId result : &placed == &chain.front() ? Storage::Arrays() : stage.results) {
      is_whole = whole.erase(result) > 0 || is_whole;
      if (const auto halo = halos.extract(result)) reach = greater(reach, halo.mapped());
    }
    for (const Expr load : ir::find_all(graph, stage.values, Op::load)) {
      if (graph[load].operands.empty()) continue;
      const ir::ArrayId array = graph[load].array();
      const ir::Window window = ir::window_of(graph, graph[load].operands[0]);
      if (is_whole || !window.bounded || window.axis != 0 || window.scale != 1) {
        whole.insert(array);
        continue;
      }
      const Expr rows = storage.shape_of(array)[0];
      const Value apart = rows == stage.shape[0] ? code.number(0) : magnitude(code.value(rows) - stage.shape[0]);
      const Value halo = greater(magnitude(code.value(window.low)), magnitude(code.value(window.high))) + apart + reach;
      halos[array] = halos.contains(array) ? greater(halo, halos[array]) : halo;
    }
  }
  for (const ir::ArrayId array : whole) storage.share(array);
  for (const auto& [array, halo] : halos) {
    if (!whole.contains(array)) storage.share(array, halo);
  }
}

void Launcher::run_on_sequencer(const Stage& stage, std::vector<Expr> position) {
  if (position.size() == stage.shape.size())
    return code.store_all(ir::substitute(design_.program.graph, stage.values, position));
  code.for_each(code.number(0), code.value(stage.shape[position.size()]), [&](Value index) {
    position.push_back(index);
    run_on_sequencer(stage, position);
  });
}

void Launcher::run_on_core(Chain chain, const Ending& ending) {
  ir::Graph& graph = design_.program.graph;
  Stage& stage = chain.front().stage;
  const int lanes = ending.sink == Sink::memory ? design_.chip.lanes : 1;
  const std::vector<int>& scan_axes = chain.front().scan_axes;
  const std::size_t innermost = std::ranges::max_element(scan_axes) - scan_axes.begin();
  Value is_wanted = lanes > 1 ? code.index(innermost) < code.value(stage.shape[innermost]) : code.truth(true);
  ir::Shape extents = stage.shape;
  if (ending.rows) {
    is_wanted =
        is_wanted & (code.index(0) >= code.value(ending.rows->begin)) & (code.index(0) < code.value(ending.rows->end));
    extents[0] = code.value(ending.rows->end) - ending.rows->begin;
  }
  for (std::size_t k = 0; k < stage.values.size(); k += fields_of_a_write)
    stage.values[k] = is_wanted & stage.values[k];

  Core core = make_core(design_.program, chain, lanes, ending.rows,
                        [&](ir::ArrayId array) { return code.address_of(array).expr; });
  const std::size_t number =
      modules_.emplace(write_verilog(graph, core, "", design_.chip, 0), modules_.size()).first->second;
  if (number == design_.modules.size()) design_.modules.push_back(design_.parts.size());
  // An argument may need the host, which all FPGAs of a ring must ask alike, whether they have rows or not.
  Value has_elements = code.truth(true);
  for (const Expr extent : stage.shape) has_elements = has_elements & (code.value(extent) > 0);
  const Value counts = code.hold(code.number(0).as(DType::uint64));
  code.when(has_elements, [&] {
    check_limits(core, stage.shape);
    Assembler::Exprs of_sink = ending.sink_arguments.empty() ? Assembler::Exprs{code.number(0)} : ending.sink_arguments;
    of_sink[0] = code.value(of_sink[0]) | static_cast<std::int64_t>(ending.sink);
    code.set_arguments(0, of_sink);
    code.set_arguments(first_core_argument, core.arguments);
    code.when(ending.rows ? code.value(extents[0]) > 0 : code.truth(true),
              [&] { code.assign(counts, code.run(ir::slot(Unit::first_core) + number)); });
  });
  design_.code.arguments = std::max(design_.code.arguments, first_core_argument + core.arguments.size());
  if (design_.is_traced) {
    Value elements = code.number(1);
    for (const std::size_t axis : core.axes) elements = elements * extents[axis];
    code.when(graph.variable(*design_.is_traced, DType::boolean),
              [&] { code.ask({request::Trace{design_.parts.size()}}, {elements, counts}); });
  }
  design_.parts.push_back({.results = ending.results, .core = std::move(core), .module = number, .sink = ending.sink});
}

void Launcher::check_limits(const Core& core, const ir::Shape& shape) {
  const auto limit = [&](Expr size, std::int64_t most, std::string message) {
    code.check({{ir::Severity::refusal, code.value(size) <= most, std::move(message), {size}}});
  };
  for (std::size_t axis = 0; axis < core.scan.size(); ++axis) {
    limit(shape[core.axes[axis]], std::numeric_limits<std::int32_t>::max(),
          "an FPGA core scans under 2^31 positions of an axis, not {}; run it in chunks");
    if (const std::optional<std::size_t> line = core.scan[axis].line) {
      limit(core.arguments[*line], design_.chip.depth,
            fmt::format("a stencil's lines have {{}} positions, but an FPGA core's buffers hold {}; raise "
                        "WEFT_FPGA_DEPTH, or an export's --depth",
                        design_.chip.depth));
    }
  }
}

}  // namespace weft::fpga
