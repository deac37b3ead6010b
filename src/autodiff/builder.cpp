#include "autodiff/builder.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>
#include <utility>

#include "autodiff/expansions.hpp"
#include "base/errors.hpp"
#include "ir/index/flat.hpp"
#include "ir/traverse.hpp"

namespace weft::autodiff {

Term Builder::count_of(std::span<const Expr> extents) {
  Term count = integer(1);
  for (const Expr extent : extents) count = count * term(extent);
  return count;
}

Term Builder::load(ArrayId array, Position position, const ir::EdgeRules& edges) {
  return term(program.load(array, std::move(position), edges));
}

Term Builder::element(ArrayId array) { return load(array, program.identity(shape_of(array))); }

Term Builder::sum_over(Expr counter, const Term& value) {
  const Expr count = graph[counter].operands[0];
  const Expr zero = graph.number(value.type(), 0);
  if (graph.as_integer(count) == 0) return term(zero);
  const Expr own = graph.counter(count);
  // Only what depends on the counter is made again, so the loops around this one stay the same.
  std::unordered_map<Expr, Expr> made{{counter, own}};
  const auto now = [&](Expr expr) { return made.contains(expr) ? made.at(expr) : expr; };
  const std::vector<Expr> order = ir::post_order(graph, std::array{value.expr()});
  std::set<Expr> renewed{counter};
  for (const Expr expr : std::views::reverse(order)) {
    const ir::Node& node = graph[expr];
    if (node.op == Op::loop && std::ranges::any_of(node.loops, [&](Expr outer) { return renewed.contains(outer); }))
      renewed.insert(node.counter());
  }
  for (const Expr expr : order) {
    std::vector<Expr> operands = graph[expr].operands;
    std::ranges::transform(operands, operands.begin(), now);
    made.emplace(expr, renewed.contains(expr) ? graph.counter(operands[0]) : graph.remake(graph[expr], operands));
  }
  const Expr added = now(value.expr());
  const Expr total = graph.carried(own, 0, value.type());
  const ir::Node& product = graph[added];
  const Expr next = product.op == Op::mul ? graph.apply(Op::fma, {product.operands[0], product.operands[1], total})
                                          : graph.add(added, total);
  return term(graph.loop(own, {&zero, 1}, {&next, 1})[0]);
}

Term Builder::let(const Term& value) {
  const Op op = graph[value.expr()].op;
  if (op == Op::constant || op == Op::variable) return value;
  const Expr variable = computed(value.type());
  program.define(ir::Let{program.variable_of(variable), value.expr()});
  return term(variable);
}

Arrays Builder::maps(const Shape& shape, std::vector<Expr> values) {
  if (shape.size() > ir::max_rank) refuse_derivative(fmt::format("what needs over {} axes", ir::max_rank));
  return program.define_map(with_expansions(graph, std::move(values)), shape);
}

ArrayId Builder::map(const Shape& shape, const Term& value) {
  const ir::Node& node = graph[value.expr()];
  const bool is_copy =
      node.op == Op::load && node.operands == program.identity(shape) && shape_of(node.array()) == shape;
  return is_copy ? node.array() : maps(shape, {value.expr()})[0];
}

ArrayId Builder::fitted(ArrayId array, const Shape& shape) { return map(shape, load(array, program.identity(shape))); }

ArrayId Builder::as_vector(ArrayId array) {
  const Shape shape = shape_of(array);
  const Shape flat{count_of(shape).expr()};
  return map(flat, load(array, ir::unflatten(graph, program.identity(flat)[0], shape)));
}

ArrayId Builder::like(ArrayId model, ir::Operation operation) {
  return program.define(std::move(operation), {type_of(model)}, shape_of(model))[0];
}

ArrayId Builder::reduce(ir::Reduction kind, ArrayId source, int first_axis, int end_axis) {
  Shape shape = shape_of(source);
  shape.erase(shape.begin() + first_axis, shape.begin() + end_axis);
  return program.define(ir::Reduce{kind, source, first_axis, end_axis}, {type_of(source)}, shape)[0];
}

ir::Region Builder::region(const std::function<Arrays()>& contents) {
  const std::size_t outer = std::exchange(opened_, program.open_region());
  Arrays yields = contents();
  return program.close_region(std::exchange(opened_, outer), std::move(yields));
}

Arrays Builder::loop(const Term& count, const Arrays& initial, std::vector<ir::AxisSet> free_axes,
                     const std::function<Iteration(const Term&, const Arrays&)>& body) {
  free_axes.resize(initial.size());
  const auto with_free_extents = [&](const Arrays& models, const std::function<Expr(std::size_t, std::size_t)>& free) {
    std::vector<ir::ArrayType> types;
    for (std::size_t k = 0; k < initial.size(); ++k) {
      Shape& shape = types.emplace_back(program[models[k]]).shape;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if ((free_axes[k] & ir::axis_bit(axis)) != 0) shape[axis] = free(k, axis);
      }
    }
    return types;
  };
  const auto fresh = [&](std::size_t, std::size_t) { return computed(); };

  const Expr counter = computed();
  ir::Loop made{count.expr(), program.variable_of(counter), initial};
  made.body = region([&] {
    Iteration next = body(term(counter), program.define_with(ir::Carried{}, with_free_extents(initial, fresh)));
    made.stop = next.stop.value_or(graph.constant(DType::boolean, 0));
    const auto own = [&](std::size_t k, std::size_t axis) { return shape_of(next.yields[k])[axis]; };
    for (std::size_t k = 0; const ir::ArrayType& wanted : with_free_extents(initial, own)) {
      next.yields[k] = fitted(next.yields[k], wanted.shape);
      ++k;
    }
    return next.yields;
  });
  std::vector<ir::ArrayType> types = with_free_extents(initial, fresh);
  for (const ArrayId rows : std::span(made.body.yields).subspan(initial.size()))
    types.emplace_back(program[rows]).shape[0] = computed();
  return program.define_with(std::move(made), types);
}

Arrays Builder::branch(const Term& condition, const std::function<Arrays(std::size_t)>& arm) {
  ir::Branch made{condition.expr()};
  for (const std::size_t which : {0, 1}) made.arms.at(which) = region([&] { return arm(which); });
  std::vector<ir::ArrayType> types;
  for (const ArrayId yield : made.arms[0].yields) {
    const Shape other = shape_of(made.arms[1].yields[types.size()]);
    for (std::size_t axis = 0; Expr & extent : types.emplace_back(program[yield]).shape) {
      if (extent != other[axis++]) extent = computed();
    }
  }
  return program.define_with(std::move(made), types);
}

Places Builder::since(std::size_t marked) const { return part_of(program.top_level, marked, mark() - marked); }

bool Builder::is_in_open_region(std::size_t place) const { return std::ranges::count(since(opened_), place) > 0; }

void Builder::supersede(std::size_t place, std::size_t marked, const Arrays& copies) {
  const Places moved = since(marked);
  Places& order = program.top_level;
  order.resize(marked);
  order.insert(order.erase(std::ranges::find(order, place)), moved.begin(), moved.end());
  for (std::size_t k = 0; const ArrayId result : program.definitions[place].results) {
    std::ranges::replace(program.definitions[moved.back()].results, copies[k++], result);
    program.definer[slot(result)] = moved.back();
  }
}

void Builder::refuse_derivative(std::string_view of_what) const {
  refuse("{}{}Weft has no derivative of {}", program.location, program.location.empty() ? "" : ": ", of_what);
}

std::vector<ir::AxisSet> free_axes_of(const ir::Program& program, const ir::Loop& loop) {
  std::vector<ir::AxisSet> free_axes(loop.initial.size());
  for (std::size_t k = 0; k < free_axes.size(); ++k) {
    const Shape& carried = program[program.carried_by(loop)[k]].shape;
    for (std::size_t axis = 0; axis < carried.size(); ++axis) {
      if (carried[axis] != program[loop.initial[k]].shape[axis]) free_axes[k] |= ir::axis_bit(axis);
    }
  }
  return free_axes;
}

std::vector<Expr> replaced(ir::Graph& graph, std::span<const Expr> roots,
                           const std::function<std::optional<Expr>(Expr, std::span<const Expr>)>& rule) {
  std::unordered_map<Expr, Expr> made;
  const auto look_up = [&](std::span<const Expr> old) {
    std::vector<Expr> exprs;
    for (const Expr each : old) exprs.push_back(made.at(each));
    return exprs;
  };
  for (const Expr expr : ir::post_order(graph, roots)) {
    const ir::Node& node = graph[expr];
    const std::vector<Expr> operands = look_up(node.operands);
    const std::optional<Expr> given = rule(expr, operands);
    made.emplace(expr, given                    ? *given
                       : node.op == Op::counter ? graph.counter(operands[0])
                                                : graph.remake(node, operands));
  }
  return look_up(roots);
}

}  // namespace weft::autodiff
