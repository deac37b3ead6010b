#include "runtime/ranges/part_geometry.hpp"

#include <algorithm>

#include "base/dtype.hpp"
#include "ir/index/interval.hpp"

namespace weft::runtime {
namespace {

constexpr double collective_cost = 16;  // For each element.

}  // namespace

PartGeometry::PartGeometry(const ir::Program& program, const compiler::Kernel& kernel, const PartProgram& part,
                           const ir::Frame& frame)
    : part_(part), frame_(frame) {
  import_values(program, part, frame, imported_);
  const ir::Shape space = iteration_space(program, kernel);
  for (const Cut& cut : part.cuts) {
    const std::int64_t items = items_.emplace_back(ir::evaluate_size(program.graph, space[cut.axis], frame));
    std::int64_t& halo = halos_.emplace_back(cut.halo);
    // A stage of another length has its edge shifted by the difference, which a mirror rule doubles.
    for (std::size_t k = 0; k < kernel.stages.size(); ++k) {
      if (const int axis = cut.stage_axes[k]; axis != Cut::no_axis)
        halo += 2 * std::abs(ir::evaluate_size(program.graph, kernel.stages[k].shape[axis], frame) - items);
    }
  }
}

Range PartGeometry::window_of(std::size_t cut, Range range) const {
  const Range window{range.begin - halos_[cut], range.end + halos_[cut]};
  return part_.cuts[cut].is_periodic ? window : intersection(window, {0, items_[cut]});
}

void PartGeometry::set_bounds(ir::Frame& own, std::size_t cut, Range range, Range window) const {
  const PartProgram::Bounds& bounds = part_.bounds[cut];
  set(own, bounds.origin, window.begin);
  set(own, bounds.length, window.length());
  set(own, bounds.first_kept, range.begin - window.begin);
  set(own, bounds.end_kept, range.end - window.begin);
}

void PartGeometry::set(ir::Frame& own, ir::Expr parameter, std::int64_t value) const {
  own.variables[slot(part_.program.variable_of(parameter))] = ir::to_bits(value);
}

// If a read passes an end of the array, the part includes that end, so the edge rule gives the same values on it.
PartGeometry::Need PartGeometry::need_of(const ir::Frame& own, const Operand& operand,
                                         const Operand::Axis& axis) const {
  const ir::Graph& graph = part_.program.graph;
  const Range all{0, frame_[operand.array].extents.at(axis.number)};
  std::optional<Range> asked;
  for (const Operand::Read& read : axis.reads) {
    ir::Point extents = ir::evaluate_shape(graph, read.space, own);
    for (std::int64_t& extent : extents) extent = std::max<std::int64_t>(extent, 1);
    const std::optional<ir::Interval> bounds = ir::bounds_of(graph, read.position, own, extents);
    if (!bounds) return {all, {-1, all.end + 1}};
    Range reached{bounds->low, bounds->high + 1};
    if (read.edge == Edge::mirror) reached = hull(reached, Range{2 * all.end - 1 - reached.end, 1 - reached.begin});
    asked = hull(asked.value_or(reached), reached);
  }
  const Range wanted = asked.value_or(all);
  if (all.end == 0 || axis.wraps) return {wanted.length() < all.end ? wanted : all, wanted};
  return {{std::clamp(wanted.begin, all.begin, all.end - 1), std::clamp(wanted.end, all.begin + 1, all.end)}, wanted};
}

void import_values(const ir::Program& program, const PartProgram& part, const ir::Frame& frame, ir::Frame& own) {
  own.variables.resize(part.program.variables.size());
  for (const auto [parameter, value] : part.imports) {
    const ir::Node& node = program.graph[value];
    own.variables[slot(part.program.variable_of(parameter))] =
        node.op == ir::Op::variable ? frame.variables[node.payload]
                                    : ir::to_bits(ir::evaluate_size(program.graph, value, frame));
  }
}

std::vector<Argument> parameters_of(const ir::Program& program, const ir::Frame& frame) {
  std::vector<Argument> arguments;
  for (std::size_t k = 0; k < frame.variables.size(); ++k) {
    const ir::Variable& variable = program.variables[k];
    if (variable.kind != ir::Variable::Kind::parameter) continue;
    with_type(variable.type, [&]<class T>(T) {
      using Widest = std::conditional_t<std::is_integral_v<T> && std::is_signed_v<T>, std::int64_t, T>;
      arguments.emplace_back(variable.name, ir::from_bits<Widest>(frame.variables[k]));
    });
  }
  return arguments;
}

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

}  // namespace weft::runtime
