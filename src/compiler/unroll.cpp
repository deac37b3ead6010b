#include "compiler/unroll.hpp"

#include <algorithm>
#include <unordered_map>

#include "compiler/measure.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

using ir::Expr;
using ir::Op;

// Unrolls by symbolic execution: it interprets the schedule, with expressions as the values.
class Unroller {
 public:
  Unroller(ir::Program& program, std::span<const Expr> roots, Branches branches)
      : program_(program), graph_(program.graph), branches_(branches), order_(ir::schedule(graph_, roots)) {
    run(order_.top);
  }

  std::vector<Expr> values_of(std::span<const Expr> exprs) const {
    std::vector<Expr> values(exprs.size());
    std::ranges::transform(exprs, values.begin(), [&](Expr expr) { return values_.at(expr); });
    return values;
  }

 private:
  void run(const std::vector<Expr>& block) {
    for (const Expr expr : block) {
      const ir::Node& node = graph_[expr];
      if (node.op == Op::loop) {
        slots_[expr] = run_loop(node);
      } else if (node.op == Op::carried || node.op == Op::result) {
        values_[expr] = slots_.at(node.operands[0])[node.payload];
      } else if (node.op != Op::counter) {
        const Expr value = graph_.remake(node, values_of(node.operands));
        values_[expr] = node.op == Op::load ? read_constant(value).value_or(value) : value;
      }
    }
  }

  std::vector<Expr> run_loop(const ir::Node& loop) {
    std::vector<Expr> carried = values_of(loop.initial());
    if (branches_ == Branches::opened && graph_.as_integer(graph_[loop.counter()].operands[0]) == 1)
      return iterate(loop, graph_.integer(0), std::move(carried));
    if (const auto count = unroll_count(graph_, order_, loop)) {
      for (std::int64_t k = 0; k < *count; ++k) carried = iterate(loop, graph_.integer(k), std::move(carried));
      return carried;
    }
    const Expr counter = graph_.counter(values_.at(graph_[loop.counter()].operands[0]));
    std::vector<Expr> symbols;
    for (const Expr initial : carried) symbols.push_back(graph_.carried(counter, symbols.size(), graph_[initial].type));
    return graph_.loop(counter, carried, iterate(loop, counter, std::move(symbols)));
  }

  std::vector<Expr> iterate(const ir::Node& loop, Expr counter, std::vector<Expr> carried) {
    values_[loop.counter()] = counter;
    slots_[loop.counter()] = std::move(carried);
    run(order_.body(loop));
    return values_of(loop.next());
  }

  std::optional<Expr> read_constant(Expr load) {
    const ir::Node& node = graph_[load];
    const auto* constant = std::get_if<ir::Constant>(&program_.definition_of(node.array()).operation);
    if (constant == nullptr) return std::nullopt;
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < node.operands.size(); ++axis) {
      const std::int64_t position = graph_.as_integer(node.operands[axis]).value_or(-1);
      const std::int64_t extent = constant->elements.extents()[axis];
      if (position < 0 || position >= extent) return std::nullopt;
      offset = offset * extent + position;
    }
    return graph_.constant(node.type, ir::read_element(node.type, constant->elements.data(), offset));
  }

  ir::Program& program_;
  ir::Graph& graph_;
  Branches branches_;
  ir::Schedule order_;
  std::unordered_map<Expr, Expr> values_;
  std::unordered_map<Expr, std::vector<Expr>> slots_;  // By counter while a loop runs, and by loop after.
};

}  // namespace

std::vector<Expr> unroll(ir::Program& program, std::span<const Expr> values, Branches branches) {
  return Unroller(program, values, branches).values_of(values);
}

}  // namespace weft::compiler
