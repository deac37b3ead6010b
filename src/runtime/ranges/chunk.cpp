#include "runtime/ranges/chunk.hpp"

#include <algorithm>

#include "base/dtype.hpp"
#include "ir/index/interval.hpp"

namespace weft::runtime {
namespace {

constexpr double collective_cost = 16;  // For each element.

Range hull(const Range& a, const Range& b) { return {std::min(a.begin, b.begin), std::max(a.end, b.end)}; }

}  // namespace

double volume_of(const ir::Graph& graph, const ir::Shape& shape, const ir::Frame& frame) {
  double volume = 1;
  for (const ir::Expr extent : shape)
    volume *= std::max(static_cast<double>(ir::evaluate_size(graph, extent, frame)), 0.0);
  return volume;
}

double cost_of(const ir::Program& program, const compiler::Kernel& kernel, const ir::Frame& frame) {
  double cost = 0;
  for (const compiler::Stage& stage : kernel.stages) {
    const auto work = static_cast<double>(ir::evaluate_size(program.graph, stage.work, frame));
    cost += std::max(work, 1.0) * volume_of(program.graph, stage.shape, frame);
  }
  if (const auto* contract = std::get_if<ir::Contract>(&kernel.collective))
    cost += volume_of(program.graph, ir::extents_by_label(program, *contract), frame);
  for (const ir::ArrayId source : kernel.stages.empty() ? sources_of(kernel) : std::vector<ir::ArrayId>())
    cost += collective_cost * volume_of(program.graph, program[source].shape, frame);
  return cost;
}

Chunker::Chunker(const ir::Program& program, const compiler::Kernel& kernel, const Phase& phase, const ir::Frame& frame)
    : phase_(phase), frame_(frame), cost_(cost_of(program, kernel, frame)) {
  imported_.variables.resize(phase.program.variables.size());
  for (const auto [parameter, value] : phase.imports) {
    const ir::Node& node = program.graph[value];
    imported_.variables[phase.program.graph[parameter].payload] =
        node.op == ir::Op::variable ? frame.variables[node.payload]
                                    : ir::to_bits(ir::evaluate_size(program.graph, value, frame));
  }
  const Split& split = phase.split;
  if (split.join == Join::none) return;
  items_ = ir::evaluate_size(program.graph, split.extent(), frame);
  halo_ = split.halo;
  // A stage of another length has its edge shifted by the difference, which a mirror rule doubles.
  for (std::size_t k = 0; k < kernel.stages.size(); ++k) {
    if (const int axis = split.stage_axes[k]; axis != Split::no_axis)
      halo_ += 2 * std::abs(ir::evaluate_size(program.graph, kernel.stages[k].shape[axis], frame) - items_);
  }
}

Chunk Chunker::operator()(Range range) const {
  Chunk chunk{range, {range.begin - halo_, range.end + halo_}, {}, imported_};
  if (!phase_.split.is_periodic)
    chunk.window = {std::max<std::int64_t>(chunk.window.begin, 0), std::min(chunk.window.end, items_)};
  const auto set = [&](ir::Expr parameter, std::int64_t value) {
    chunk.frame.variables[phase_.program.graph[parameter].payload] = ir::to_bits(value);
  };
  if (phase_.split.join != Join::none) {
    set(phase_.origin, chunk.window.begin);
    set(phase_.length, chunk.window.length());
    set(phase_.first_kept, range.begin - chunk.window.begin);
    set(phase_.end_kept, range.end - chunk.window.begin);
  }
  chunk.parts.resize(phase_.operands.size());
  for (std::size_t k = 0; k < chunk.parts.size(); ++k) {
    if (phase_.operands[k].axis == Split::no_axis) continue;
    chunk.parts[k] = part_of(phase_.operands[k], chunk.frame);
    set(phase_.operands[k].origin, chunk.parts[k].held.begin);
  }
  return chunk;
}

// If a read passes an end of the array, the part includes that end, so the edge rule gives the same values on it.
Chunk::Part Chunker::part_of(const Operand& operand, const ir::Frame& own) const {
  const ir::Graph& graph = phase_.program.graph;
  const Range all{0, frame_[operand.array].extents.at(operand.axis)};
  std::optional<Range> asked;
  for (const Operand::Read& read : operand.reads) {
    ir::Point extents = ir::evaluate_shape(graph, read.space, own);
    for (std::int64_t& extent : extents) extent = std::max<std::int64_t>(extent, 1);
    const std::optional<ir::Interval> bounds = ir::bounds_of(graph, read.position, own, extents);
    if (!bounds) return {all, {-1, all.end + 1}};
    Range reached{bounds->low, bounds->high + 1};
    if (read.edge == Edge::mirror) reached = hull(reached, {2 * all.end - 1 - reached.end, 1 - reached.begin});
    asked = hull(asked.value_or(reached), reached);
  }
  const Range wanted = asked.value_or(all);
  if (all.end == 0 || operand.wraps) return {wanted.length() < all.end ? wanted : all, wanted};
  return {{std::clamp(wanted.begin, all.begin, all.end - 1), std::clamp(wanted.end, all.begin + 1, all.end)}, wanted};
}

std::vector<Argument> Chunker::parameters(const Chunk& chunk) const {
  std::vector<Argument> arguments;
  for (std::size_t k = 0; k < chunk.frame.variables.size(); ++k) {
    const ir::Variable& variable = phase_.program.variables[k];
    if (variable.kind != ir::Variable::Kind::parameter) continue;
    with_type(variable.type, [&]<class T>(T) {
      using Widest = std::conditional_t<std::is_integral_v<T> && std::is_signed_v<T>, std::int64_t, T>;
      arguments.emplace_back(variable.name, ir::from_bits<Widest>(chunk.frame.variables[k]));
    });
  }
  return arguments;
}

}  // namespace weft::runtime
