#include "backends/cpu/run/footprint.hpp"

namespace weft::cpu {
namespace {

Touch touch_of(const Geometry& geometry, ir::ArrayId array, Span rows, bool writes) {
  const auto& [type, shape] = geometry.compiled.program[array];
  const ir::StoredArray& stored = geometry.frame[array];
  auto pitch = static_cast<std::int64_t>(size_of(type));
  for (std::size_t axis = 1; axis < shape.size(); ++axis) pitch *= stored.extents[axis];
  return {stored.data, shape.empty() ? Span{0, pitch} : Span{rows.begin * pitch, rows.end * pitch}, writes};
}

Span rows_read(const AccessGeometry& access, const Box& box) {
  if (access.access->windows.empty()) return {0, 1};
  std::vector<Span> spans;
  add_elements_read(access.window(box)[0], access.access->windows[0].edge, access.extents[0], spans);
  Span all;
  for (const Span span : spans) all = hull(all, span);
  return all;
}

void add_writes(const Geometry& geometry, Span rows, std::vector<Touch>& touches) {
  const compiler::Kernel& kernel = geometry.compiled.kernel;
  if (const auto* const update = std::get_if<ir::Update>(&kernel.collective)) {
    const std::int64_t start = ir::evaluate_size(geometry.compiled.program.graph, update->start[0], geometry.frame);
    const bool is_first = rows.begin == 0;
    const bool is_last = rows.end == geometry.root().extents[0];
    rows = {start + rows.begin, start + rows.end};
    if (kernel.writing == compiler::Writing::to_new_array) {
      // The first and the last rows also copy the base before and after the window.
      if (is_first) rows.begin = 0;
      if (is_last) rows.end = geometry.frame[update->base].extents[0];
      touches.push_back(touch_of(geometry, update->base, rows, false));
    }
  }
  for (const ir::ArrayId result : kernel.results) touches.push_back(touch_of(geometry, result, rows, true));
}

}  // namespace

bool can_go_by_rows(const Geometry& geometry) {
  const compiler::Kernel& kernel = geometry.compiled.kernel;
  const StageGeometry& root = geometry.root();
  if (root.rank == 0 || geometry.elements == 0 ||
      (root.extents[0] > 1 && (geometry.compiled.stages.back().long_axes & 1U) == 0))
    return false;
  const auto* const update = std::get_if<ir::Update>(&kernel.collective);
  return update != nullptr ? std::ranges::count(update->step, 1) == std::ssize(update->step)
                           : kernel.collective.index() == 0;
}

// It works back through the stages, as the TileRunner does, but along the first axes alone.
std::vector<Touch> footprint_of(const Geometry& geometry, Span rows) {
  std::vector<Touch> touches;
  std::vector<Span> needs(geometry.stages.size());
  needs.back() = rows;
  for (std::size_t stage = needs.size(); stage-- > 0;) {
    const StageGeometry& own = geometry.stages[stage];
    if (needs[stage].length() == 0) continue;
    Box box;
    for (std::size_t axis = 0; axis < own.rank; ++axis) box[axis] = {0, own.extents[axis]};
    const bool may_widen = stage + 1 < needs.size() && geometry.compiled.stages[stage].long_axes == 1;
    const std::int64_t more = may_widen ? staged_row_alignment : 0;
    box[0] = intersect(box[0], {needs[stage].begin - more, needs[stage].end + more});
    for (std::size_t which = 0; which < own.accesses.size(); ++which) {
      const Span read = rows_read(own.accesses[which], box);
      if (const auto& source = geometry.compiled.stages[stage].sources[which]) {
        needs[source->stage] = hull(needs[source->stage], read);
      } else {
        touches.push_back(touch_of(geometry, own.accesses[which].access->array, read, false));
      }
    }
  }
  add_writes(geometry, rows, touches);
  return touches;
}

}  // namespace weft::cpu
