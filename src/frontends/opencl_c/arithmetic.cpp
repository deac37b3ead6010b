#include "frontends/opencl_c/arithmetic.hpp"

#include <algorithm>
#include <bit>

#include "frontends/opencl_c/positions.hpp"

namespace weft::opencl_c {
namespace {

using ir::Expr;
using ir::Op;

bool is_not_negative(Context& context, Expr wide) {
  return context.state.facts.is_not_negative(context.graph, {context.graph, wide});
}

bool is_position(const Context& context, Expr wide, const PositionLimits& limits) {
  return is_position(context, Polynomial(context.graph, wide), limits);
}

const PositionLimits& limits_for(DType type) { return type == DType::int32 ? like_an_index : like_an_offset; }

// Whether a comparison, a minimum or a division of the widened operands gives what C's would.
bool orders_alike(Context& context, Op op, DType type, Expr a, Expr b) {
  const ir::Graph& graph = context.graph;
  const bool divides = op == Op::div || op == Op::rem;
  // Dividing by a size finds a row, or wraps a position. Dividing by anything else may be part of a hash.
  const bool is_by_size = graph.is_size(b) && graph[b].op != Op::constant;
  const auto is_unwrapped = [&](Expr operand) {
    return graph[operand].op == Op::constant || graph[operand].op == Op::cast ||
           is_position(context, operand, divides && !is_by_size ? like_an_id : limits_for(type));
  };
  if (is_unwrapped(a) && is_unwrapped(b)) return true;
  // A loop over a work-item's own block compares two offsets that lie close together.
  return ir::is_comparison(op) && is_position(context, Polynomial(graph, a) - Polynomial(graph, b), limits_for(type));
}

// Whether the operation can be done in 64 bits on the already widened operands.
bool stays_wide(Context& context, Op op, DType type, Expr a, Expr b) {
  const bool is_ring = op == Op::add || op == Op::sub || op == Op::mul;
  const bool is_order =
      op == Op::div || op == Op::rem || op == Op::minimum || op == Op::maximum || ir::is_comparison(op);
  if (type == DType::uint64) return is_ring || (is_order && is_not_negative(context, a) && is_not_negative(context, b));
  if (!is_ring) return is_order && orders_alike(context, op, type, a, b);
  const Expr result = context.graph.apply(op, {a, b});
  if (type != DType::uint32) return can_stay_wide(context.graph, result);
  return is_position(context, result, like_an_offset) && (op != Op::sub || is_not_negative(context, result));
}

}  // namespace

Expr apply(Context& context, Op op, DType type, Expr a, Expr b) {
  ir::Graph& graph = context.graph;
  const auto is_wide = [&](Expr part) { return graph[part].type != type; };
  // Widening per-element data would halve its vector speed. Comparisons are widened anyway, for the facts they yield.
  const auto may_widen = [&](Expr part) { return is_wide(part) || graph[part].axes == 0 || ir::is_comparison(op); };
  if ((is_wide(a) || is_wide(b)) && may_widen(a) && may_widen(b)) {
    const Expr x = graph.cast(a, DType::int64);
    const Expr y = graph.cast(b, DType::int64);
    if (stays_wide(context, op, type, x, y)) return graph.apply(op, {x, y});
  }
  return graph.apply(op, {graph.cast(a, type), graph.cast(b, type)});
}

Expr convert(Context& context, Expr part, DType from, DType to) {
  ir::Graph& graph = context.graph;
  if (from == to) return part;
  if (to == DType::boolean) return truth_of(graph, part);
  const bool is_wide = graph[part].type == DType::int64 && graph[part].op != Op::constant;
  if (is_wide && size_of(to) == 8 && is_integer(to) &&
      (size_of(from) == 8 || is_position(context, part, limits_for(from))))
    return part;
  if (is_wide && (to == DType::int32 || to == DType::uint32) && is_position(context, part, like_an_offset) &&
      (to == DType::int32 || is_not_negative(context, part)))
    return part;
  return graph.cast(graph.cast(part, from), to);
}

Value convert(Context& context, const Value& value, const Type& to) {
  if (value.type == to) return value;
  if (value.type.kind != Type::Kind::number || to.kind != Type::Kind::number || value.type.is_vector())
    throw CannotLift{"this conversion"};
  return {to, Parts(to.length, convert(context, value.parts[0], value.type.base, to.base))};
}

Expr truth_of(ir::Graph& graph, Expr part) {
  const ir::Node& node = graph[part];
  if (node.type == DType::boolean) return part;
  if (node.op == Op::cast && graph[node.operands[0]].type == DType::boolean) return node.operands[0];
  return graph.apply(Op::ne, {part, graph.number(node.type, 0)});
}

Expr from_truth(ir::Graph& graph, Expr truth, const Type& type) {
  const Expr number = graph.cast(truth, type.base);
  return type.is_vector() ? graph.apply(Op::neg, {number}) : number;
}

Value operate(Context& context, std::string_view sign, const Value& a, const Value& b, const Type& result) {
  static const std::map<std::string_view, Op> ops{
      {"+", Op::add},    {"-", Op::sub},     {"*", Op::mul},  {"/", Op::div},  {"%", Op::rem}, {"&", Op::bit_and},
      {"|", Op::bit_or}, {"^", Op::bit_xor}, {"<<", Op::shl}, {">>", Op::shr}, {"==", Op::eq}, {"!=", Op::ne},
      {"<", Op::lt},     {"<=", Op::le},     {">", Op::lt},   {">=", Op::le}};
  ir::Graph& graph = context.graph;
  const Op op = ops.at(sign);
  const bool is_shift = op == Op::shl || op == Op::shr;
  const DType type = a.type.base;
  if (a.type.kind != Type::Kind::number || b.type.kind != Type::Kind::number || (!is_shift && a.type != b.type) ||
      !ir::accepts(ir::info(op).domain, type))
    throw CannotLift{"'" + std::string(sign) + "' on these types"};
  Value value{result, {}};
  for (std::size_t lane = 0; lane < a.parts.size(); ++lane) {
    Expr x = a.parts[lane];
    Expr y = b.parts[b.type.is_vector() ? lane : 0];
    if (is_shift)
      y = graph.apply(Op::bit_and,
                      {graph.cast(y, type), graph.number(type, static_cast<double>(8 * size_of(type) - 1))});
    if (sign == ">" || sign == ">=") std::swap(x, y);
    const Expr part = apply(context, op, type, x, y);
    value.parts.push_back(ir::is_comparison(op) ? from_truth(graph, part, result) : part);
  }
  return value;
}

DType integer_type(std::size_t bytes, bool is_signed) {
  return static_cast<DType>(ir::slot(is_signed ? DType::int8 : DType::uint8) + std::countr_zero(bytes));
}

// The lanes lie in little-endian order.
Value reinterpret(ir::Graph& graph, const Value& value, const Type& to) {
  const std::size_t from_size = size_of(value.type.base);
  const std::size_t to_size = size_of(to.base);
  if (value.type.kind != Type::Kind::number || to.kind != Type::Kind::number || value.type.base == DType::boolean ||
      from_size * value.parts.size() < to_size * to.length) {
    throw CannotLift{"this reinterpretation"};
  }
  const auto as = [&](Expr part, DType type) {
    return graph[part].type == type ? part : graph.make(Op::bitcast, type, 0, {part});
  };
  const DType common = integer_type(std::max(from_size, to_size), false);
  const auto bits_at = [&](std::size_t byte) {
    const Expr lane = graph.cast(
        as(graph.cast(value.parts[byte / from_size], value.type.base), integer_type(from_size, false)), common);
    return byte % from_size == 0
               ? lane
               : graph.apply(Op::shr, {lane, graph.number(common, static_cast<double>(8 * (byte % from_size)))});
  };
  Value result{to, {}};
  for (std::size_t first = 0; std::ssize(result.parts) < to.length; first += to_size) {
    Expr bits = bits_at(first);
    for (std::size_t byte = from_size; byte < to_size; byte += from_size)
      bits = graph.apply(
          Op::bit_or,
          {bits, graph.apply(Op::shl, {bits_at(first + byte), graph.number(common, static_cast<double>(8 * byte))})});
    result.parts.push_back(as(graph.cast(bits, integer_type(to_size, false)), to.base));
  }
  return result;
}

}  // namespace weft::opencl_c
