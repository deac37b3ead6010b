#include "ir/graph.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "ir/fold.hpp"

namespace weft::ir {
namespace {

// A load's payload holds the array in its low half and, above that, a few bits an axis: 0, or 1 + the rule.
constexpr int edge_bits = 3;
constexpr std::size_t edge_shift(std::size_t axis) { return 32 + edge_bits * axis; }

constexpr std::uint32_t max_size_terms = 256;

std::size_t hash_of(const Node& node) {
  std::size_t hash = mix_hash(slot(node.op) << 8 | slot(node.type), node.payload);
  for (const Expr operand : node.operands) hash = mix_hash(hash + 1, slot(operand));
  return hash;
}

}  // namespace

EdgeRules Node::edges() const {
  EdgeRules rules;
  for (std::size_t axis = 0; axis < operands.size(); ++axis) {
    const Bits code = payload >> edge_shift(axis) & ((1U << edge_bits) - 1);
    if (code != 0) rules.at(axis) = static_cast<Edge>(code - 1);
  }
  return rules;
}

Expr Graph::load(ArrayId array, DType type, std::vector<Expr> position, const EdgeRules& edges) {
  Bits payload = slot(array);
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    if (const auto rule = edges.at(axis)) payload |= Bits{slot(*rule) + 1} << edge_shift(axis);
  }
  return make(Op::load, type, payload, std::move(position));
}

Expr Graph::apply(Op op, std::vector<Expr> operands) {
  const DType type = is_comparison(op) ? DType::boolean : (*this)[operands.back()].type;
  return make(op, type, 0, std::move(operands));
}

std::vector<Expr> Graph::loop(Expr counter, std::span<const Expr> initial, std::span<const Expr> next) {
  std::vector<Expr> operands{counter};
  operands.insert(operands.end(), initial.begin(), initial.end());
  operands.insert(operands.end(), next.begin(), next.end());
  const Expr closed = make(Op::loop, DType::boolean, 0, std::move(operands));
  std::vector<Expr> results;
  for (const Expr value : initial) results.push_back(make(Op::result, (*this)[value].type, results.size(), {closed}));
  return results;
}

Expr Graph::make(Op op, DType type, Bits payload, std::vector<Expr> operands) {
  Node node{op, type, payload, std::move(operands)};
  if (is_arithmetic(op)) {
    if (const auto folded = fold(*this, node)) return *folded;
  }
  const std::size_t hash = hash_of(node);
  for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
    const Node& other = (*this)[entry->second];
    if (other.op == op && other.type == type && other.payload == payload && other.operands == node.operands) {
      return entry->second;
    }
  }
  const auto self = static_cast<Expr>(nodes_.size());
  derive(node, self);
  nodes_.push_back(std::move(node));
  by_hash_.emplace(hash, self);
  return self;
}

void Graph::derive(Node& node, Expr self) const {
  bool size = !is_float(node.type) && (is_arithmetic(node.op) || node.op == Op::constant || node.op == Op::variable);
  std::uint32_t terms = 1;
  for (const Expr each : node.operands) {
    const Node& operand = (*this)[each];
    node.axes |= operand.axes;
    node.loops.insert(node.loops.end(), operand.loops.begin(), operand.loops.end());
    node.depth = std::max(node.depth, operand.depth + 1);
    size = size && operand.terms > 0;
    terms += operand.terms;
  }
  node.terms = size && terms <= max_size_terms ? terms : 0;
  if (node.op == Op::index) node.axes = axis_bit(node.payload);
  if (node.op == Op::counter) node.loops.push_back(self);
  if (node.op == Op::loop) std::erase(node.loops, node.counter());
  std::ranges::sort(node.loops);
  node.loops.erase(std::ranges::unique(node.loops).begin(), node.loops.end());
}

std::optional<std::int64_t> Graph::as_integer(Expr expr) const {
  const Node& node = (*this)[expr];
  if (node.op != Op::constant || is_float(node.type)) return std::nullopt;
  return from_bits<std::int64_t>(node.payload);
}

}  // namespace weft::ir
