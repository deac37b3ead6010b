#include "backends/cpu/run/geometry.hpp"

#include "base/memory.hpp"

namespace weft::cpu {
namespace {

using compiler::Window;

// The values of i for which all of `scale * i + [low, high]` lies in the axis.
Span inside(std::int64_t scale, std::int64_t low, std::int64_t high, std::int64_t extent) {
  if (scale > 0) return {ceil_divide(-low, scale), floor_divide(extent - 1 - high, scale) + 1};
  return {ceil_divide(high - (extent - 1), -scale), floor_divide(low, -scale) + 1};
}

AccessGeometry measure(const ir::Program& program, const compiler::Access& access, const ir::Frame& frame,
                       Box& interior) {
  const auto& [type, shape] = program[access.array];
  AccessGeometry geometry{&access, size_of(type), compiler::long_axes(program.graph, shape),
                          ir::evaluate_shape(program.graph, shape, frame)};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Window& window = access.windows[axis];
    if (!window.bounded) continue;
    geometry.low[axis] = ir::evaluate_size(program.graph, window.low, frame);
    geometry.high[axis] = ir::evaluate_size(program.graph, window.high, frame);
    if (!window.edge || window.axis == Window::no_axis) continue;
    Span& span = interior[window.axis];
    span = intersect(span, inside(window.scale, geometry.low[axis], geometry.high[axis], geometry.extents[axis]));
  }
  return geometry;
}

}  // namespace

Span AccessGeometry::window(std::size_t axis, Span stage_span) const {
  const Window& window = access->windows[axis];
  if (!window.bounded || (long_axes & ir::axis_bit(axis)) == 0) return {0, extents[axis]};
  const std::int64_t first = window.scale * stage_span.begin;
  const std::int64_t last = window.scale * (stage_span.end - 1);
  return {std::min(first, last) + low[axis], std::max(first, last) + high[axis] + 1};
}

Box AccessGeometry::window(const Box& box) const {
  Box result;
  for (std::size_t axis = 0; axis < access->windows.size(); ++axis) {
    result[axis] = window(axis, box[std::max(access->windows[axis].axis, 0)]);
  }
  return result;
}

Geometry::Geometry(const CompiledKernel& of, const ir::Frame& in) : compiled(of), frame(in) {
  const ir::Program& program = compiled.program;
  stages.reserve(compiled.stages.size());
  for (const compiler::Stage& stage : compiled.kernel.stages) {
    StageGeometry& geometry =
        stages.emplace_back(StageGeometry{stage.shape.size(), ir::evaluate_shape(program.graph, stage.shape, frame)});
    for (std::size_t axis = 0; axis < geometry.rank; ++axis) geometry.interior[axis] = {0, geometry.extents[axis]};
    geometry.accesses.reserve(stage.accesses.size());
    for (const compiler::Access& access : stage.accesses)
      geometry.accesses.push_back(measure(program, access, frame, geometry.interior));
    work += std::max(static_cast<double>(ir::evaluate_size(program.graph, stage.work, frame)), 1.0);
  }
  elements = element_count(DType::uint8, std::span(root().extents).first(root().rank));
}

Box Geometry::domain() const {
  Box box;
  for (std::size_t axis = 0; axis < root().rank; ++axis)
    box[axis] = rows != nullptr && axis < rows->rank ? rows->box[axis] : Span{0, root().extents[axis]};
  return box;
}

bool Geometry::is_contracted(ir::ArrayId array) const {
  return rows != nullptr && std::ranges::count(rows->contracted, array, &std::pair<ir::ArrayId, Held>::first) > 0;
}

Held Geometry::held(ir::ArrayId array) const {
  if (is_contracted(array))
    return std::ranges::find(rows->contracted, array, &std::pair<ir::ArrayId, Held>::first)->second;
  return {frame[array].data, {}, dense_strides(frame[array].extents, compiled.program[array].shape.size())};
}

}  // namespace weft::cpu
