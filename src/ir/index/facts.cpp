#include "ir/index/facts.hpp"

#include <algorithm>

#include "ir/index/interval.hpp"

namespace weft::ir {

// Proves `value >= 0` by eliminating terms, newest first: each is replaced by a bound that can only lower the sum.
struct Facts::Prover {
  static constexpr int max_depth = 8;
  static constexpr std::int64_t max_multiple = 1 << 20;

  Graph& graph;
  int budget = 400;

  bool proves(const Facts& facts, const Polynomial& value, int depth) {
    if (const std::optional<std::int64_t> constant = value.as_constant()) return *constant >= 0;
    const auto [factors, coefficient] = *value.terms().rbegin();
    if (depth > max_depth || --budget < 0 || std::abs(coefficient) > max_multiple) return false;
    for (const Polynomial& fact : facts.known_) {
      const auto term = fact.terms().find(factors);
      if (term == fact.terms().end() || term->first != fact.terms().rbegin()->first) continue;
      if (coefficient % term->second == 0 && coefficient / term->second > 0 &&
          proves(facts, value - fact * (coefficient / term->second), depth + 1))
        return true;
    }
    return factors.size() == 1 && proves_by_form(facts, value, factors[0], coefficient, depth + 1);
  }

  bool proves_by_form(const Facts& facts, const Polynomial& value, Expr term, std::int64_t coefficient, int depth) {
    const Node& node = graph[term];
    const bool needs_lower = coefficient > 0;
    const auto operand = [&](std::size_t k) { return Polynomial(graph, graph.cast(node.operands[k], DType::int64)); };
    const auto with = [&](const Polynomial& bound, const Facts& known) {
      return proves(known, value + (bound - Polynomial(graph, term)) * coefficient, depth);
    };
    switch (node.op) {
      case Op::minimum:
      case Op::maximum:
        return (node.op == Op::minimum) == needs_lower ? with(operand(0), facts) && with(operand(1), facts)
                                                       : with(operand(0), facts) || with(operand(1), facts);
      case Op::select: {
        std::array branches{facts, facts};
        branches[0].learn(graph, node.operands[0], true);
        branches[1].learn(graph, node.operands[0], false);
        return with(operand(1), branches[0]) && with(operand(2), branches[1]);
      }
      case Op::rem:
        return proves(facts, operand(1) - 1, depth) &&
               (needs_lower ? proves(facts, operand(0), depth) && with(0, facts) : with(operand(1) - 1, facts));
      case Op::div:
        return proves(facts, operand(0), depth) && proves(facts, operand(1), depth) &&
               with(needs_lower ? 0 : operand(0), facts);
      case Op::cast: {
        const std::optional<Interval> range = bounds_of(graph, term);
        return range && with(needs_lower ? range->low : range->high, facts);
      }
      default: return false;
    }
  }
};

bool Facts::is_not_negative(Graph& graph, const Polynomial& value) const {
  return Prover{graph}.proves(*this, value, 0);
}

void Facts::learn(Graph& graph, Expr condition, bool holds) {
  constexpr std::size_t max_facts = 200;
  const Node& node = graph[condition];
  if (known_.size() > max_facts || node.depth > max_facts) return;
  if (node.op == Op::bit_not) return learn(graph, node.operands[0], !holds);
  if (node.op == (holds ? Op::bit_and : Op::bit_or)) {
    for (const Expr part : node.operands) learn(graph, part, holds);
  }
  if (!is_comparison(node.op)) return;
  const DType type = graph[node.operands[0]].type;
  if (!is_integer(type) || type == DType::uint64) return;
  const auto side = [&](std::size_t k) { return Polynomial(graph, graph.cast(node.operands[k], DType::int64)); };
  const Polynomial excess = side(1) - side(0);
  if (node.op == Op::lt) return add_not_negative(holds ? excess - 1 : 0 - excess);
  if (node.op == Op::le) return add_not_negative(holds ? excess : -1 - excess);
  for (const Polynomial& each : {excess, 0 - excess}) {
    if ((node.op == Op::eq) == holds) {
      add_not_negative(each);
    } else if (is_not_negative(graph, each)) {
      add_not_negative(each - 1);
    }
  }
}

void Facts::meet(const Facts& other) {
  std::erase_if(known_, [&](const Polynomial& fact) { return std::ranges::count(other.known_, fact) == 0; });
}

}  // namespace weft::ir
