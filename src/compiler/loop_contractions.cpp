#include "compiler/loop_contractions.hpp"

#include "ir/reduction.hpp"

namespace weft::compiler {
namespace {

// The sum over the labels that `index` has no position for yet.
ir::Expr sum_of_products(ir::Program& program, const ir::Contract& contract, std::vector<ir::Expr> index) {
  ir::Graph& graph = program.graph;
  const DType type = program[contract.operands[0]].type;
  std::optional<ir::Expr> count;
  std::array<std::vector<ir::Expr>, 2> positions;
  for (const std::size_t side : {0, 1}) {
    for (std::size_t axis = 0; const int label : contract.labels.at(side)) {
      const ir::Expr extent = program[contract.operands.at(side)].shape[axis++];
      const bool broadcasts = graph.as_integer(extent) == 1;
      if (label == std::ssize(index) && (!count || !broadcasts)) count = extent;
      if (label < std::ssize(index)) positions.at(side).push_back(broadcasts ? graph.integer(0) : index[label]);
    }
  }
  if (!count)
    return graph.mul(program.load(contract.operands[0], positions[0]),
                     program.load(contract.operands[1], positions[1]));
  if (graph.as_integer(*count) == 0) return graph.number(type, 0);
  index.emplace_back();
  return ir::sum_as_loop(graph, type, *count, [&](ir::Expr position) {
    index.back() = position;
    return sum_of_products(program, contract, index);
  });
}

}  // namespace

void loop_contractions(ir::Program& program) {
  for (ir::Definition& definition : program.definitions) {
    if (const auto* contract = std::get_if<ir::Contract>(&definition.operation)) {
      const std::vector<ir::Expr> index = program.identity(program[definition.results[0]].shape);
      definition.operation = ir::Map{{sum_of_products(program, *contract, index)}};
    }
  }
}

}  // namespace weft::compiler
