#include "backends/fpga/codegen/core.hpp"

#include <algorithm>
#include <bit>

#include "backends/fpga/codegen/flatten.hpp"
#include "backends/fpga/codegen/unfold.hpp"
#include "backends/fpga/codegen/wire.hpp"
#include "base/errors.hpp"

namespace weft::fpga {
namespace {

constexpr std::size_t max_operations = 20'000;  // No chip holds a tenth as many float operators.

void add_scan(ir::Graph& graph, const ir::Shape& shape, Core& core) {
  const auto argument = [&](ir::Expr value, DType type) {
    core.arguments.push_back(graph.cast(value, type));
    return core.arguments.size() - 1;
  };
  core.scan.resize(core.axes.size());
  ir::Expr line = graph.integer(1);
  for (std::size_t axis = core.axes.size(); axis-- > 0;) {
    const std::int64_t lanes = axis + 1 == core.axes.size() ? core.lanes : 1;
    const Rows rows = axis == 0 && core.rows ? *core.rows : Rows{graph.integer(0), shape[core.axes[axis]]};
    const auto step_of = [&](ir::Expr index) { return graph.apply(ir::Op::floor_div, {index, graph.integer(lanes)}); };
    const ir::Expr first = graph.sub(step_of(rows.begin), graph.integer(core.lead[axis]));
    const ir::Expr last = step_of(graph.sub(rows.end, graph.integer(1)));
    core.scan[axis] = {argument(first, DType::int32), argument(last, DType::int32)};
    const auto is_line = [&](const Source& source) {
      const auto* tap = std::get_if<Tap>(&source);
      return tap != nullptr && tap->axis == axis && axis + 1 < core.axes.size();
    };
    if (std::ranges::any_of(core.circuit.sources, is_line)) core.scan[axis].line = argument(line, DType::int64);
    line = graph.mul(line, graph.add(graph.sub(last, first), graph.integer(1)));
  }
}

}  // namespace

Chip chip_with(std::int64_t lanes, std::int64_t depth, std::int64_t memory) {
  constexpr std::int64_t max_lanes = 64;
  constexpr std::int64_t max_depth = 1 << 24;
  constexpr std::int64_t least_memory = 256;
  constexpr std::int64_t most_memory = 1 << 27;
  if (lanes < 1 || lanes > max_lanes) refuse("an FPGA core has 1 to {} lanes, not {}", max_lanes, lanes);
  if (depth < 2 || depth > max_depth) refuse("an FPGA core's depth is 2 to {}, not {}", max_depth, depth);
  if (memory < 1 || memory > most_memory)
    refuse("an FPGA's memory holds 1 to {} elements, not {}", most_memory, memory);
  return {static_cast<int>(lanes), depth,
          static_cast<std::int64_t>(std::bit_ceil(ir::to_bits(std::max(memory, least_memory))))};
}

// The passes, in order.
Core make_core(ir::Program& program, const Chain& chain, int lanes, std::optional<Rows> rows,
               const AddressOf& address_of) {
  Core core{lanes, rows};
  wire(program, unfold(program, chain, core), address_of, core);
  if (core.circuit.graph.size() > max_operations) {
    refuse("a kernel has {} operations with {} lanes, which is too many for an FPGA core", core.circuit.graph.size(),
           lanes);
  }
  add_scan(program.graph, chain.front().stage.shape, core);
  flatten(core.circuit);
  core.timing = find_timing(core.circuit);
  return core;
}

std::vector<ir::Expr> reads_of(const Core& core) {
  std::vector<ir::Expr> loads = core.timing.order;
  std::erase_if(loads, [&](ir::Expr expr) { return core.circuit.graph[expr].op != ir::Op::load; });
  return loads;
}

}  // namespace weft::fpga
