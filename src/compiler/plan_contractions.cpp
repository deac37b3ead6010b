#include "compiler/plan_contractions.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "compiler/plan.hpp"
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

// Whether it has rows, columns and a long depth, and no diagonal.
bool is_matrix_product(const ir::Program& program, const ir::Contract& contract, const ir::ArrayType& result) {
  std::array<std::set<int>, 2> own;
  bool is_deep = false;
  for (const std::size_t side : {0, 1}) {
    for (std::size_t axis = 0; const int label : contract.labels.at(side)) {
      const ir::Expr extent = program[contract.operands.at(side)].shape[axis++];
      if (program.graph.as_integer(extent) != 1 && !own.at(side).insert(label).second) return false;
      is_deep = is_deep || (label >= std::ssize(result.shape) && !is_short(program.graph, extent));
    }
  }
  const auto has_free_axis = [&](std::size_t side) {
    return std::ranges::any_of(
        own.at(side), [&](int label) { return label < std::ssize(result.shape) && !own.at(1 - side).contains(label); });
  };
  return is_float(result.type) && is_deep && has_free_axis(0) && has_free_axis(1) &&
         long_axes(program.graph, result.shape) != 0;
}

// If the operand is a view that reorders axes, or adds or drops those of extent 1, replaces it by the viewed array.
bool read_through_view(const ir::Program& program, ir::ArrayId& operand, std::vector<int>& labels) {
  const ir::Graph& graph = program.graph;
  const ir::Definition& definition = program.definition_of(operand);
  const auto* const map = std::get_if<ir::Map>(&definition.operation);
  if (map == nullptr) return false;
  const ir::Node& load =
      graph[map->values[std::ranges::find(definition.results, operand) - definition.results.begin()]];
  if (load.op != ir::Op::load || load.has_edges()) return false;

  const ir::Shape& shape = program[operand].shape;
  const ir::Shape& viewed = program[load.array()].shape;
  std::vector<int> moved;
  ir::AxisSet seen = 0;
  for (std::size_t axis = 0; axis < viewed.size(); ++axis) {
    const ir::Node& position = graph[load.operands[axis]];
    if (graph.as_integer(viewed[axis]) == 1) {
      moved.push_back(0);  // It broadcasts, so any label will do.
      continue;
    }
    if (position.op != ir::Op::index || (seen & position.axes) != 0 || shape[position.payload] != viewed[axis])
      return false;
    seen |= position.axes;
    moved.push_back(labels[position.payload]);
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if ((seen & ir::axis_bit(axis)) == 0 && graph.as_integer(shape[axis]) != 1) return false;
  }
  operand = load.array();
  labels = std::move(moved);
  return true;
}

// The summed labels must count up in the order in which they appear.
void renumber(ir::Contract& contract, int rank) {
  std::map<int, int> numbers;
  for (std::vector<int>& labels : contract.labels) {
    for (int& label : labels) {
      if (label >= rank) label = numbers.try_emplace(label, rank + static_cast<int>(numbers.size())).first->second;
    }
  }
}

}  // namespace

void plan_contractions(ir::Program& program, const Machine& machine) {
  for (ir::Definition& definition : program.definitions) {
    auto* const contract = std::get_if<ir::Contract>(&definition.operation);
    if (contract == nullptr) continue;
    const ir::ArrayType result = program[definition.results[0]];
    if (!machine.multiplies_matrices || !is_matrix_product(program, *contract, result)) {
      definition.operation = ir::Map{{sum_of_products(program, *contract, program.identity(result.shape))}};
      continue;
    }
    for (const std::size_t side : {0, 1}) {
      while (read_through_view(program, contract->operands.at(side), contract->labels.at(side))) continue;
    }
    renumber(*contract, static_cast<int>(result.shape.size()));
  }
}

}  // namespace weft::compiler
