#include "backends/cpu/run/region.hpp"

#include "ir/edges.hpp"

namespace weft::cpu {

void add_elements_read(Span window, std::optional<Edge> edge, std::int64_t extent, std::vector<Span>& spans) {
  if (window.length() == 0 || extent == 0) return;
  if (!edge || edge == Edge::zero || (window.begin >= 0 && window.end <= extent)) {
    if (const Span inside = intersect(window, {0, extent}); inside.length() > 0) spans.push_back(inside);
    return;
  }
  const std::int64_t first = ir::resolve_edge(*edge, window.begin, extent).value_or(0);
  const std::int64_t last = ir::resolve_edge(*edge, window.end - 1, extent).value_or(0);
  if (edge == Edge::clamp) {
    spans.push_back({first, last + 1});
  } else if (window.length() >= extent) {
    spans.push_back({0, extent});
  } else if (edge == Edge::wrap) {
    spans.push_back({first, first <= last ? last + 1 : extent});
    if (first > last) spans.push_back({0, last + 1});
  } else {
    // A window shorter than the axis turns at most once, at a multiple of extent - 1.
    const std::int64_t turn = std::min(round_up(window.begin, extent - 1), window.end - 1);
    const std::int64_t middle = ir::resolve_edge(*edge, turn, extent).value_or(0);
    spans.push_back({std::min({first, middle, last}), std::max({first, middle, last}) + 1});
  }
}

Span covering_arc(std::vector<Span>& spans, std::int64_t extent) {
  if (spans.empty()) return {};
  std::ranges::sort(spans, {}, &Span::begin);
  Span widest_gap;
  std::int64_t covered = spans.front().end;
  for (const Span& span : spans) {
    if (span.begin - covered > widest_gap.length()) widest_gap = {covered, span.begin};
    covered = std::max(covered, span.end);
  }
  const Span straight{spans.front().begin, covered};
  return widest_gap.length() > extent - straight.length() ? Span{widest_gap.end, widest_gap.begin + extent} : straight;
}

Point dense_strides(const Point& extents, std::size_t rank) {
  Point strides{};
  std::uint64_t stride = 1;  // It may wrap, but only in an array with no elements.
  for (std::size_t axis = rank; axis-- > 0; stride *= extents[axis]) strides[axis] = static_cast<std::int64_t>(stride);
  return strides;
}

}  // namespace weft::cpu
