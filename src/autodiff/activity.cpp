#include "autodiff/activity.hpp"

#include <algorithm>
#include <utility>

#include "autodiff/derivatives.hpp"
#include "autodiff/expansions.hpp"
#include "ir/traverse.hpp"

namespace weft::autodiff {
namespace {

bool is_held_constant(const ir::Graph& graph, const ir::Node& node) {
  const ir::Node* part = &node;
  for (const Op op : {Op::bitcast, Op::bit_not, Op::bit_not}) {
    if (part->op != op) return false;
    part = &graph[part->operands[0]];
  }
  return part->op == Op::bitcast && graph[part->operands[0]].type == node.type;
}

}  // namespace

// A float's bits, flipped twice and taken back. No program would write that, every device has it, and it costs nothing.
Expr held_constant(ir::Graph& graph, Expr value) {
  const DType type = graph[value].type;
  const Term bits = Term(graph, value).with_bits(type == DType::float32 ? DType::int32 : DType::int64);
  return (~~bits).with_bits(type).expr();
}

std::unordered_set<Expr> Activity::nodes_of(std::span<const Expr> roots) const {
  ir::Graph& graph = builder_->graph;
  std::unordered_set<Expr> active;
  const auto is_active = [&](Expr expr) { return active.contains(expr); };
  const auto follows = [&](const ir::Node& node) {
    if (node.op == Op::load) return (*this)(node.array());
    if (node.op == Op::result)
      return is_active(graph.carried(graph[node.operands[0]].counter(), node.payload, node.type));
    const bool is_rounded = node.op >= Op::floor && node.op <= Op::rint;
    const bool is_truncated = node.op == Op::cast && !is_float(node.type) && is_float(graph[node.operands[0]].type);
    if (node.type == DType::boolean || is_rounded || is_truncated || is_held_constant(graph, node)) return false;
    return node.op == Op::copysign ? is_active(node.operands[0]) : std::ranges::any_of(node.operands, is_active);
  };
  const std::vector<Expr> order = ir::post_order(graph, roots);
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const Expr expr : order) {
      const ir::Node& node = graph[expr];
      if (follows(node)) active.insert(expr);
      for (std::size_t k = 0; node.op == Op::loop && k < node.slots(); ++k) {
        if (is_active(node.initial()[k]) || is_active(node.next()[k]))
          has_grown |= active.insert(graph.carried(node.counter(), k, graph[node.next()[k]].type)).second;
      }
    }
  }
  return active;
}

void Activity::propagate(const Places& places) {
  for (const std::size_t place : places) propagate(builder_->definition(place));
}

void Activity::hand_over(const Arrays& from, const Arrays& to) {
  for (std::size_t k = 0; k < std::min(from.size(), to.size()); ++k) {
    if ((*this)(from[k])) add(to[k]);
  }
}

void Activity::propagate(const ir::Definition& definition) {
  ir::Graph& graph = builder_->graph;
  const ir::Operation& operation = definition.operation;
  if (const auto* map = std::get_if<ir::Map>(&operation)) {
    const std::vector<Expr> values = without_expansions(graph, map->values);
    const std::unordered_set<Expr> active = nodes_of(values);
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (active.contains(values[k])) add(definition.results[k]);
    }
    has_choices_ |= std::ranges::any_of(active, [&](Expr expr) { return graph[expr].op == Op::select; });
  } else if (const auto* loop = std::get_if<ir::Loop>(&operation)) {
    const Arrays carried = builder_->program.carried_by(*loop);
    const auto count = [&] { return std::ranges::count_if(carried, std::cref(*this)); };
    hand_over(loop->initial, carried);
    for (std::ptrdiff_t before = -1; std::exchange(before, count()) != count();) {
      propagate(loop->body.definitions);
      hand_over(loop->body.yields, carried);
    }
    hand_over(carried, definition.results);
    hand_over(loop->body.yields, definition.results);
  } else if (const auto* branch = std::get_if<ir::Branch>(&operation)) {
    for (const ir::Region& arm : branch->arms) {
      propagate(arm.definitions);
      hand_over(arm.yields, definition.results);
    }
  } else if (const auto* let = std::get_if<ir::Let>(&operation)) {
    if (!is_float(graph[let->value].type) || !nodes_of({&let->value, 1}).contains(let->value)) return;
    builder_->program.location = definition.location;
    builder_->refuse_derivative("a float that is kept in a variable");
  } else {
    for (const ArrayId source : ir::sources_of(operation)) {
      for (const ArrayId result : definition.results) {
        if ((*this)(source) && (is_float(builder_->type_of(result)) || !is_float(builder_->type_of(source))))
          add(result);
      }
    }
  }
}

}  // namespace weft::autodiff
