#include "backends/cpu/run/footprint.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace weft::cpu {
namespace {

Touch touch_of_rows(const Geometry& geometry, ir::ArrayId array, Span rows, bool writes) {
  const auto& [type, shape] = geometry.compiled.program[array];
  const ir::StoredArray& stored = geometry.frame[array];
  auto pitch = static_cast<std::int64_t>(size_of(type));
  for (std::size_t axis = 1; axis < shape.size(); ++axis) pitch *= stored.extents[axis];
  if (shape.empty()) rows = {0, 1};
  const auto address = reinterpret_cast<std::intptr_t>(stored.data);
  return {stored.data, {address + rows.begin * pitch, address + rows.end * pitch}, writes, pitch};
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
      touches.push_back(touch_of_rows(geometry, update->base, rows, false));
    }
  }
  for (const ir::ArrayId result : kernel.results) touches.push_back(touch_of_rows(geometry, result, rows, true));
}

}  // namespace

void Footprints::add(std::span<const Touch> touches) {
  for (const Touch& touch : touches) {
    const auto known = std::ranges::find_if(
        hulls_, [&](const Touch& each) { return each.array == touch.array && each.writes == touch.writes; });
    if (known == hulls_.end()) {
      hulls_.push_back(touch);
    } else {
      known->addresses = hull(known->addresses, touch.addresses);
    }
  }
}

bool Footprints::conflict_with(std::span<const Touch> others) const {
  return std::ranges::any_of(others, [&](const Touch& other) {
    return std::ranges::any_of(hulls_, [&](const Touch& own) {
      return (own.writes || other.writes) && intersect(own.addresses, other.addresses).length() > 0;
    });
  });
}

std::int64_t Footprints::bytes() const {
  std::map<const std::byte*, Span> by_array;
  for (const Touch& touch : hulls_) by_array[touch.array] = hull(by_array[touch.array], touch.addresses);
  std::int64_t all = 0;
  for (const Span span : std::views::values(by_array)) all += span.length();
  return all;
}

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
        touches.push_back(touch_of_rows(geometry, own.accesses[which].access->array, read, false));
      }
    }
  }
  add_writes(geometry, rows, touches);
  return touches;
}

}  // namespace weft::cpu
