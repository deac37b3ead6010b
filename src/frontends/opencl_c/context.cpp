#include "frontends/opencl_c/context.hpp"

namespace weft::opencl_c {

using ir::Expr;
using ir::Op;

State restricted(Context& context, State state, Expr condition, bool holds) {
  ir::Graph& graph = context.graph;
  state.guard = graph.apply(Op::bit_and, {state.guard, holds ? condition : graph.apply(Op::bit_not, {condition})});
  state.facts.learn(graph, condition, holds);
  return state;
}

void join(Context& context, const State& other, std::optional<Expr> choice) {
  ir::Graph& graph = context.graph;
  State& state = context.state;
  if (graph.as_integer(other.guard) == 0) return;
  if (!context.is_reached()) {
    state = other;
    return;
  }
  for (const auto& [number, parts] : other.variables) {
    Parts& own = state.variables.try_emplace(number, parts).first->second;
    for (std::size_t k = 0; k < parts.size(); ++k)
      own[k] = choose(graph, choice.value_or(other.guard), parts[k], own[k]);
  }
  state.guard = graph.apply(Op::bit_or, {state.guard, other.guard});
  state.facts.meet(other.facts);
}

void branch(Context& context, Expr condition, const std::function<void()>& then,
            const std::function<void()>& otherwise) {
  if (const auto known = context.graph.as_integer(condition)) return *known != 0 ? then() : otherwise();
  const State before = context.state;
  bool all_arrive = true;
  const auto take = [&](bool holds, const std::function<void()>& action) {
    context.state = restricted(context, before, condition, holds);
    const Expr guard = context.state.guard;
    action();
    all_arrive = all_arrive && context.state.guard == guard;
  };
  take(true, then);
  const State taken = context.state;
  take(false, otherwise);
  join(context, taken, condition);
  if (all_arrive) context.state.guard = before.guard;
}

Expr choose(ir::Graph& graph, Expr condition, Expr a, Expr b) {
  if (a == b) return a;
  if (graph[a].type == graph[b].type) return graph.select(condition, a, b);
  const Expr narrow = graph[a].type == DType::int64 ? b : a;
  const DType type = graph[narrow].op == Op::constant ? DType::int64 : graph[narrow].type;
  return graph.select(condition, graph.cast(a, type), graph.cast(b, type));
}

Value zero_of(ir::Graph& graph, const Type& type) {
  if (type.kind == Type::Kind::pointer) return {type, {graph.integer(0), graph.integer(0)}};
  Value value{type, Parts(type.kind == Type::Kind::number ? type.length : 0, graph.number(type.base, 0))};
  for (const Type& member : type.members) {
    const Parts parts = zero_of(graph, member).parts;
    for (std::int64_t k = 0; k < type.length; ++k) value.parts.insert(value.parts.end(), parts.begin(), parts.end());
  }
  return value;
}

}  // namespace weft::opencl_c
