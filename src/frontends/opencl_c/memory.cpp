#include "frontends/opencl_c/memory.hpp"

#include <algorithm>
#include <numeric>

#include "frontends/opencl_c/positions.hpp"
#include "frontends/opencl_c/scatter.hpp"
#include "ir/edges.hpp"
#include "ir/index/flat.hpp"

namespace weft::opencl_c {
namespace {

using ir::Expr;
using ir::Op;

constexpr std::size_t max_choices = 256;

class InputReader {
 public:
  InputReader(Context& context, std::size_t point)
      : context_(context),
        graph_(context.graph),
        point_(point),
        array_(context.arrays[point]),
        shape_(context.program[array_].shape) {}

  Expr read(Expr offset) {
    if (const std::optional<Expr> extent = as_extent()) return *extent;
    std::vector<Expr> position = split(offset);
    ir::EdgeRules edges;
    bool is_safe = true;
    for (std::size_t axis = 0; axis < position.size(); ++axis) {
      is_safe = is_safe && context_.state.facts.is_within(graph_, {graph_, position[axis]}, shape_[axis]);
      edges.at(axis) = find_rule(position[axis], shape_[axis]);
    }
    if (!is_safe) {
      context_.locations[variable_of_point(point_)].insert(context_.location);
      Expr size = graph_.integer(1);
      for (const Expr extent : shape_) size = graph_.mul(size, extent);
      const Expr element = graph_.apply(Op::floor_div, {offset, graph_.integer(context_.kernel.points[point_].width)});
      Expr& fault = context_.state.variables.at(variable_of_point(point_))[0];
      fault = graph_.select(ir::in_range(graph_, offset, size), fault,
                            graph_.apply(Op::maximum, {element, graph_.add(no_fault(graph_), graph_.integer(1))}));
    }
    return context_.program.load(array_, std::move(position), edges);
  }

 private:
  // A parameter that counts work-items is a size, of which `i * n + j` makes a work-item's own element.
  std::optional<Expr> as_extent() const {
    const Point& point = context_.kernel.points[point_];
    const std::vector<WorkItems>& all = context_.kernel.work_items;
    const auto found = std::ranges::find(all, WorkItems(point.name));
    if (found == all.end() || size_of(point.type) < size_of(DType::int32)) return std::nullopt;
    return context_.space[all.end() - found - 1];
  }

  // Splits a flat offset into indices. `row * width + column` needs no division if the column is provably in range.
  std::vector<Expr> split(Expr offset) const {
    std::vector<Expr> position(shape_.size());
    for (std::size_t axis = shape_.size(); axis-- > 1;) {
      const auto [outer, inner] = Polynomial(graph_, offset).divided(graph_, shape_[axis]);
      if (!context_.state.facts.is_within(graph_, inner, shape_[axis])) {
        std::ranges::copy(ir::unflatten(graph_, offset, std::span(shape_).first(axis + 1)), position.begin());
        return position;
      }
      position[axis] = inner.as_expr(graph_);
      offset = outer.as_expr(graph_);
    }
    position[0] = Polynomial(graph_, offset).as_expr(graph_);
    return position;
  }

  // Recognises a wrap or a clamp in the position, strips it off and returns it as an edge rule. A position that may be
  // out of range gets `zero`, since the load also runs for work-items whose branch does not make it.
  std::optional<Edge> find_rule(Expr& position, Expr extent) const {
    if (!context_.always.is_within(graph_, {graph_, position}, extent)) return Edge::zero;
    const ir::Node& node = graph_[position];
    if (node.op == Op::rem && node.operands[1] == extent) {
      position = Polynomial(graph_, node.operands[0]).divided(graph_, extent).second.as_expr(graph_);
      return Edge::wrap;
    }
    // A min with the last index or a max with 0 is part of a clamp, since the result is known to be in range.
    const Expr written = position;
    for (bool found = true; found;) {
      const ir::Node& limit = graph_[position];
      const Polynomial end = limit.op == Op::maximum ? 0 : Polynomial(graph_, extent) - 1;
      found = false;
      for (std::size_t k = 0; k < 2 && !found && (limit.op == Op::maximum || limit.op == Op::minimum); ++k) {
        found = Polynomial(graph_, limit.operands[k]) == end;
        if (found) position = limit.operands[1 - k];
      }
    }
    return position != written ? std::optional(Edge::clamp) : std::nullopt;
  }

  Context& context_;
  ir::Graph& graph_;
  std::size_t point_;
  ir::ArrayId array_;
  ir::Shape shape_;
};

const Point* point_of(const Context& context, const Reference& reference) {
  if (reference.variable >= 0) return nullptr;
  const Point& point = context.kernel.points[-1 - reference.variable];
  const Type* element = &reference.type;
  while (element->kind == Type::Kind::array) element = element->members.data();
  if (element->kind != Type::Kind::number || element->base != point.type)
    throw CannotLift{"reading '" + point.name + "' as another type"};
  return &point;
}

// The offset within the one element of the output that the work-item uses.
Expr offset_in_output(Context& context, const Point& point, const Reference& reference, bool is_read) {
  ir::Graph& graph = context.graph;
  const std::size_t number = &point - context.kernel.points.data();
  const std::string obstacle = "an element of '" + point.name + "' that may be another work-item's";
  Expr element = graph.integer(0);
  for (std::size_t axis = 0; axis < context.space.size(); ++axis)
    element = graph.add(graph.mul(element, context.space[axis]), graph.index(axis));
  const auto scattered = context.scattered.find(number);
  if (scattered != context.scattered.end()) {
    Scattered& output = scattered->second;
    output.is_read = output.is_read || is_read;
    element = output.element.value_or(
        Polynomial(graph, reference.offset).divided(graph, graph.integer(point.width)).first.as_expr(graph));
    if (!can_scatter_to(graph, element, context.space.size(), output.is_read)) throw CannotLift{obstacle};
    output.element = element;
  }
  const Polynomial offset = Polynomial(graph, reference.offset) - Polynomial(graph, element) * point.width;
  const auto is_within = [&](int part) {
    return context.state.facts.is_within(graph, offset + part, graph.integer(point.width));
  };
  if (!std::ranges::all_of(reference.parts, is_within))
    throw CannotLift{.what = obstacle,
                     .output = scattered == context.scattered.end() ? std::optional(number) : std::nullopt};
  return offset.as_expr(graph);
}

Parts& parts_of(Context& context, std::int64_t variable) {
  if (const auto found = context.constants.find(variable); found != context.constants.end()) return found->second;
  const auto found = context.state.variables.find(variable);
  if (found == context.state.variables.end()) throw CannotLift{"a variable that has not been declared on the way here"};
  return found->second;
}

// The indices of the parts that `position` may refer to, among those with the type of `model`.
std::vector<std::size_t> candidates(ir::Graph& graph, const Parts& parts, Expr position, Expr model) {
  const Polynomial form(graph, position);
  std::int64_t stride = 0;
  std::int64_t first = 0;
  for (const auto& [factors, coefficient] : form.terms())
    (factors.empty() ? first : stride) = factors.empty() ? coefficient : std::gcd(stride, coefficient);
  std::vector<std::size_t> places;
  for (std::int64_t at = stride == 0 ? first : (first % stride + stride) % stride; at >= 0 && at < std::ssize(parts);
       at += stride == 0 ? std::ssize(parts) : stride) {
    const DType held = graph[parts[at]].type;
    const DType wanted = graph[model].type;
    if (held == wanted || (held == DType::int64 && is_integer(wanted) && size_of(wanted) >= 4)) places.push_back(at);
  }
  return places;
}

std::optional<Expr> read_table(Context& context, const Parts& parts, Expr position, DType type) {
  ir::Graph& graph = context.graph;
  if (!std::ranges::all_of(parts,
                           [&](Expr part) { return graph[part].op == Op::constant && graph[part].type == type; }))
    return std::nullopt;
  const auto [table, is_new] = context.tables.try_emplace(parts);
  if (is_new) {
    const Buffer elements(type, {std::ssize(parts)});
    for (std::int64_t k = 0; k < std::ssize(parts); ++k)
      ir::write_element(type, elements.mutable_data(), k, graph[parts[k]].payload);
    table->second = context.program.define(ir::Constant{elements}, {type}, {graph.integer(std::ssize(parts))})[0];
  }
  return context.program.load(table->second,
                              {ir::resolve_edge(graph, Edge::clamp, position, graph.integer(std::ssize(parts)))});
}

std::vector<std::size_t> few_candidates(ir::Graph& graph, const Parts& parts, Expr position, Expr model) {
  std::vector<std::size_t> places = candidates(graph, parts, position, model);
  if (places.empty()) throw CannotLift{"a place outside its variable, or of another type"};
  if (places.size() > max_choices) throw CannotLift{"a private array this large, at an index that is not constant"};
  return places;
}

Expr is_at(ir::Graph& graph, Expr position, std::size_t place) {
  return graph.apply(Op::eq, {position, graph.integer(static_cast<std::int64_t>(place))});
}

}  // namespace

Expr no_fault(ir::Graph& graph) { return graph.constant(DType::int64, ir::lowest(DType::int64)); }

Reference refer(std::int64_t variable, Expr offset, const Type& type) {
  Reference reference{variable, offset, std::vector<int>(type.size()), type};
  std::iota(reference.parts.begin(), reference.parts.end(), 0);
  return reference;
}

Reference dereference(const Context& context, const Value& pointer, const std::optional<Type>& as) {
  const std::optional<std::int64_t> variable =
      pointer.type.kind == Type::Kind::pointer ? context.graph.as_integer(pointer.parts[0]) : std::nullopt;
  if (!variable) throw CannotLift{"a pointer that may point into several things"};
  return refer(*variable, pointer.parts[1], as.value_or(pointer.type.members[0]));
}

Value advanced(Context& context, Value pointer, const Value& count, std::int64_t size) {
  ir::Graph& graph = context.graph;
  if (size == 0 || count.type.size() != 1) throw CannotLift{"arithmetic on this pointer"};
  pointer.parts[1] = with_quotients_joined(
      graph, graph.add(pointer.parts[1], graph.mul(graph.cast(count.parts[0], DType::int64), graph.integer(size))));
  return pointer;
}

Value read(Context& context, const Reference& reference) {
  ir::Graph& graph = context.graph;
  const Point* const point = point_of(context, reference);
  const bool is_input = point != nullptr && point->role != Point::Role::output;
  const Expr offset =
      point != nullptr && !is_input ? offset_in_output(context, *point, reference, true) : reference.offset;
  Value value = zero_of(graph, reference.type);
  for (std::size_t k = 0; k < value.parts.size(); ++k) {
    const Expr position = graph.add(offset, graph.integer(reference.parts[k]));
    Expr& part = value.parts[k];
    if (is_input) {
      part = InputReader(context, -1 - reference.variable).read(position);
      continue;
    }
    const Parts& parts = parts_of(context, reference.variable);
    if (const auto entry =
            graph.as_integer(position) ? std::nullopt : read_table(context, parts, position, graph[part].type)) {
      part = *entry;
      continue;
    }
    const std::vector<std::size_t> places = few_candidates(graph, parts, position, part);
    part = parts[places[0]];
    for (const std::size_t place : std::span(places).subspan(1))
      part = choose(graph, is_at(graph, position, place), parts[place], part);
  }
  return value;
}

void write(Context& context, const Reference& reference, const Value& value) {
  ir::Graph& graph = context.graph;
  const Point* const point = point_of(context, reference);
  if (point != nullptr && point->role != Point::Role::output)
    throw CannotLift{"a write to the input '" + point->name + "'"};
  if (value.parts.size() != reference.parts.size() || context.constants.contains(reference.variable))
    throw CannotLift{"this assignment"};
  const Expr offset = point != nullptr ? offset_in_output(context, *point, reference, false) : reference.offset;
  if (point != nullptr) context.locations[reference.variable].insert(context.location);
  const Parts models = zero_of(graph, reference.type).parts;
  Parts& parts = parts_of(context, reference.variable);
  const bool is_marked = point != nullptr && context.scattered.contains(-1 - reference.variable);
  Parts* const marks = is_marked ? &parts_of(context, variable_of_marks(-1 - reference.variable)) : nullptr;
  for (std::size_t k = 0; k < value.parts.size(); ++k) {
    const Expr position = graph.add(offset, graph.integer(reference.parts[k]));
    for (const std::size_t place : few_candidates(graph, parts, position, models[k])) {
      const auto assign = [&](Expr& part, Expr to) {
        part = graph.as_integer(position) ? to : choose(graph, is_at(graph, position, place), to, part);
      };
      assign(parts[place], value.parts[k]);
      if (marks != nullptr) assign((*marks)[place], context.boolean(true));
    }
  }
}

}  // namespace weft::opencl_c
