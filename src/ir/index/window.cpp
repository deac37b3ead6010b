#include "ir/index/window.hpp"

#include "ir/index/polynomial.hpp"

namespace weft::ir {
namespace {

// A window never has gaps wider than this, so that a padded copy costs about as much as reading it.
constexpr std::int64_t max_gap = 256;
// A loop with a larger constant count makes the window unbounded, since a guarded loop's count may be huge. The limit
// is lower under an edge rule, where the window may become a padded copy.
constexpr std::int64_t max_count = std::int64_t{1} << 40;
constexpr std::int64_t max_padded_count = 1 << 16;
constexpr std::int64_t max_offset = std::int64_t{1} << 61;

bool within(std::int64_t value, std::int64_t limit) { return value >= -limit && value <= limit; }

}  // namespace

Window window_of(Graph& graph, Expr position, bool has_edge) {
  const LinearForm form = linear_form(graph, position);
  Window window{.bounded = true, .low = graph.integer(form.constant), .high = graph.integer(form.constant)};
  for (const auto [term, coefficient] : form.terms) {
    const Node& node = graph[term];
    const bool is_dense = within(coefficient, max_gap);
    if (node.op == Op::index && window.axis == Window::no_axis && is_dense) {
      window.axis = static_cast<int>(node.payload);
      window.scale = coefficient;
    } else if (node.op == Op::counter && graph.is_size(node.operands[0]) && is_dense) {
      if (graph.as_integer(node.operands[0]) > (has_edge ? max_padded_count : max_count)) return {};
      Expr& end = coefficient > 0 ? window.high : window.low;
      end = graph.add(end, graph.mul(graph.sub(node.operands[0], graph.integer(1)), graph.integer(coefficient)));
    } else if (graph.is_size(term)) {
      const Expr offset = graph.mul(term, graph.integer(coefficient));
      window.low = graph.add(window.low, offset);
      window.high = graph.add(window.high, offset);
    } else {
      return {};
    }
  }
  const auto is_near = [&](Expr end) { return within(graph.as_integer(end).value_or(0), max_offset); };
  return is_near(window.low) && is_near(window.high) ? window : Window{};
}

std::vector<Window> windows_of(Graph& graph, Expr load) {
  const EdgeRules edges = graph[load].edges();
  std::vector<Window> windows;
  for (const Expr position : graph[load].operands) {
    windows.push_back(window_of(graph, position, graph[load].has_edges()));
    windows.back().edge = edges.at(windows.size() - 1);
  }
  return windows;
}

std::optional<Window> join(Graph& graph, Window a, const Window& b) {
  if (a.bounded != b.bounded || (a.edge && b.edge && a.edge != b.edge)) return std::nullopt;
  if (!a.edge) a.edge = b.edge;
  if (!a.bounded) return a;
  if (a.axis != b.axis || a.scale != b.scale) return std::nullopt;
  const auto lower_by = graph.as_integer(graph.sub(a.low, b.low));
  const auto higher_by = graph.as_integer(graph.sub(b.high, a.high));
  if (!lower_by || !higher_by || *lower_by > max_gap || *higher_by > max_gap) return std::nullopt;
  if (*lower_by > 0) a.low = b.low;
  if (*higher_by > 0) a.high = b.high;
  return a;
}

}  // namespace weft::ir
