#include "autodiff/expansions.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "ir/maths.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::autodiff {
namespace {

constexpr std::array expanded_functions{ir::Op::exp, ir::Op::log, ir::Op::sin, ir::Op::cos};

// Each function's expansion, of a variable.
struct Patterns {
  Patterns() {
    for (const ir::Op op : expanded_functions) roots.push_back(*ir::expand(graph, op, argument));
  }

  // What stands for the argument, if the expression has the pattern's form.
  std::optional<ir::Expr> match(ir::Expr pattern, const ir::Graph& other, ir::Expr expr) const {
    std::unordered_map<ir::Expr, ir::Expr> bound;
    std::vector<std::pair<ir::Expr, ir::Expr>> pending{{pattern, expr}};
    while (!pending.empty()) {
      const auto [own, theirs] = pending.back();
      pending.pop_back();
      const auto [entry, is_new] = bound.try_emplace(own, theirs);
      if (entry->second != theirs) return std::nullopt;
      if (!is_new || own == argument) continue;
      const ir::Node& wanted = graph[own];
      const ir::Node& found = other[theirs];
      if (wanted.op != found.op || wanted.type != found.type || wanted.operands.size() != found.operands.size() ||
          (wanted.payload != found.payload && wanted.op != ir::Op::counter))
        return std::nullopt;
      for (std::size_t k = 0; k < wanted.operands.size(); ++k)
        pending.emplace_back(wanted.operands[k], found.operands[k]);
    }
    return bound.at(argument);
  }

  ir::Graph graph;
  ir::Expr argument = graph.variable({}, DType::float32);
  std::vector<ir::Expr> roots;
};

}  // namespace

std::vector<ir::Expr> without_expansions(ir::Graph& graph, std::vector<ir::Expr> roots) {
  if (ir::find_all(graph, roots, ir::Op::bitcast).empty()) return roots;
  static const Patterns patterns;
  return ir::rewrite(graph, graph, roots, [&](ir::Expr old, std::span<const ir::Expr> operands) {
    const ir::Expr made = graph.remake(graph[old], {operands.begin(), operands.end()});
    for (std::size_t k = 0; k < expanded_functions.size(); ++k) {
      if (const auto argument = patterns.match(patterns.roots[k], graph, made))
        return graph.apply(expanded_functions.at(k), {*argument});
    }
    return made;
  });
}

std::vector<ir::Expr> with_expansions(ir::Graph& graph, std::vector<ir::Expr> roots) {
  const auto expands = [&](ir::Expr expr) {
    return graph[expr].type == DType::float32 && std::ranges::count(expanded_functions, graph[expr].op) > 0;
  };
  if (std::ranges::none_of(ir::post_order(graph, roots), expands)) return roots;
  return ir::rewrite(graph, graph, roots, [&](ir::Expr old, std::span<const ir::Expr> operands) {
    return expands(old) ? ir::expand(graph, graph[old].op, operands[0]) : std::nullopt;
  });
}

}  // namespace weft::autodiff
