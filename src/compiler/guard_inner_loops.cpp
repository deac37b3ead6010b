#include "compiler/guard_inner_loops.hpp"

#include "ir/guard.hpp"

namespace weft::compiler {

std::vector<ir::Expr> guard_inner_loops(ir::Graph& graph, std::span<const ir::Expr> values) {
  return ir::narrow_guards(graph, values, [&](std::span<const ir::Expr> nest) {
    ir::Expr is_in_all = graph.constant(DType::boolean, 1);
    for (const ir::Expr outer : nest.first(nest.size() - 1)) {
      if (!ir::is_guarded(graph, graph[outer])) continue;
      is_in_all = graph.apply(ir::Op::bit_and, {is_in_all, graph.carried(graph[outer].counter(), 0, DType::boolean)});
    }
    return is_in_all;
  });
}

}  // namespace weft::compiler
