// Stacks and concatenations.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/errors.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/promote.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/views.hpp"

namespace weft {
namespace {

using ir::Expr;
using lazy::describe;
using lazy::ElementContext;

std::vector<Array> converted(std::string_view operation, std::vector<Array> parts) {
  if (parts.empty()) refuse("{}: there are no arrays to join", operation);
  const DType type = lazy::common_type(parts);
  for (Array& part : parts) part = lazy::convert(part, type);
  return parts;
}

// Each element of a join chooses among all its parts, so many parts are joined in groups, and those again.
constexpr std::size_t max_stacked = 64;
constexpr std::size_t max_concatenated = 16;
constexpr std::int64_t max_tabled_length = 64;

template <class Join>
std::vector<Array> joined_in_groups(const std::vector<Array>& parts, std::size_t size, const Join& join) {
  std::vector<Array> groups;
  for (std::span rest(parts); !rest.empty(); rest = rest.subspan(size)) {
    size = std::min(size, rest.size());
    groups.push_back(join(std::vector(rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(size))));
  }
  return groups;
}

Array concatenate_in_groups(std::vector<Array> parts, int axis) {
  while (parts.size() > 1)
    parts = joined_in_groups(parts, max_concatenated, [&](const auto& group) { return concatenate(group, axis); });
  return parts[0];
}

// A concatenation reads each part through an edge rule, so each is a stage to compile. The parts of a stack are
// inlined. So parts of one length are stacked, and those of several known lengths are stacked by length and put in
// order by a table.
Array concatenate_many(const std::vector<Array>& parts, int axis) {
  const auto is_like_first = [&](const Array& part) { return lazy::surely_equal(part.shape(), parts[0].shape()); };
  if (parts[0].rank() == ir::max_rank) return concatenate_in_groups(parts, axis);
  if (std::ranges::all_of(parts, is_like_first)) {
    Shape shape = parts[0].shape();
    shape[axis] = shape[axis] * parts.size();
    return reshape(stack(parts, axis), shape);
  }
  std::map<std::int64_t, std::vector<Array>> by_length;
  for (const Array& part : parts) {
    const std::int64_t length = part.rank() > axis ? part.extent(axis).known().value_or(-1) : -1;
    if (length < 0 || length > max_tabled_length) return concatenate_in_groups(parts, axis);
    by_length[length].push_back(part);
  }
  if (by_length.size() == 1) return concatenate_in_groups(parts, axis);
  std::vector<Array> runs;
  std::map<std::int64_t, std::int64_t> next_of_length;
  for (std::int64_t start = 0; const auto& [length, alike] : by_length) {
    runs.push_back(concatenate_many(alike, axis));
    next_of_length[length] = std::exchange(start, start + length * std::ssize(alike));
  }
  std::vector<std::int64_t> order;
  for (const Array& part : parts) {
    const std::int64_t length = *part.extent(axis).known();
    for (std::int64_t k = 0; k < length; ++k) order.push_back(next_of_length[length]++);
  }
  return take(concatenate_in_groups(runs, axis), array(order), axis, Edge::clamp);
}

}  // namespace

Array stack(const std::vector<Array>& parts, int axis, const Caller& /*caller*/) {
  std::vector<Array> operands = converted("stack", parts);
  lazy::ShapeRules rules("stack");
  Shape shape = rules.broadcast(operands);
  const auto along =
      static_cast<std::ptrdiff_t>(lazy::normalise_axis("stack", axis, static_cast<int>(shape.size()) + 1));
  if (parts.size() > max_stacked) {
    for (Array& part : operands) part = broadcast_to(part, shape);
    const auto stack_group = [&](const auto& group) { return stack(group, axis); };
    return concatenate_in_groups(joined_in_groups(operands, max_stacked / 2, stack_group), static_cast<int>(along));
  }
  shape.insert(shape.begin() + along, parts.size());
  const auto element = [along, count = std::ssize(parts)](ElementContext& at) {
    ir::Graph& graph = at.graph();
    std::vector<Expr> position = at.index();
    position.erase(position.begin() + along);
    Expr value = at.read_broadcast(0, position);
    for (std::int64_t k = 1; k < count; ++k) {
      value = graph.select(graph.apply(ir::Op::eq, {at.index()[along], graph.integer(k)}),
                           at.read_broadcast(k, position), value);
    }
    return value;
  };
  const DType type = operands[0].dtype();
  return lazy::make_by_parts("stack",
                             {lazy::Formula{element}, type, std::move(shape), std::move(operands), {}, rules.checks()});
}

Array concatenate(const std::vector<Array>& parts, int axis, const Caller& /*caller*/) {
  std::vector<Array> operands = converted("concatenate", parts);
  const std::size_t along = lazy::normalise_axis("concatenate", axis, parts[0].rank());
  if (parts.size() > max_stacked) return concatenate_many(operands, static_cast<int>(along));
  lazy::ShapeRules rules("concatenate");
  Shape shape = parts[0].shape();
  shape[along] = 0;
  std::vector<Extent> starts;
  for (const Array& part : parts) {
    const std::string mismatch =
        fmt::format("shapes {} and {} differ off axis {}", describe(parts[0].shape()), describe(part.shape()), along);
    if (part.shape().size() != shape.size()) refuse("concatenate: {}", mismatch);
    starts.push_back(shape[along]);
    for (std::size_t k = 0; k < shape.size(); ++k) {
      shape[k] = k == along ? shape[k] + part.shape()[k] : rules.unify(shape[k], part.shape()[k], mismatch);
    }
  }
  const auto element = [along, count = parts.size()](ElementContext& at) {
    ir::Graph& graph = at.graph();
    ir::EdgeRules edges;
    edges.at(along) = Edge::zero;
    std::vector<Expr> position = at.index();
    Expr value = at.read_at(0, position, edges);
    for (std::size_t k = 1; k < count; ++k) {
      position[along] = graph.sub(at.index()[along], at.size(k));
      value =
          graph.select(graph.apply(ir::Op::le, {at.size(k), at.index()[along]}), at.read_at(k, position, edges), value);
    }
    return value;
  };
  const DType type = operands[0].dtype();
  return lazy::make_by_parts("concatenate", {lazy::Formula{element}, type, std::move(shape), std::move(operands),
                                             std::move(starts), rules.checks()});
}

}  // namespace weft
