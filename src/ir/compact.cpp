#include "ir/compact.hpp"

#include <algorithm>
#include <ranges>

#include "ir/splice.hpp"
#include "ir/traverse.hpp"

namespace weft::ir {
namespace {

void list_in_order(const Program& program, const std::vector<std::size_t>& places, std::vector<std::size_t>& order) {
  for (const std::size_t place : places) {
    for (const Region& region : regions_of(program.definitions[place].operation))
      list_in_order(program, region.definitions, order);
    order.push_back(place);
  }
}

std::vector<bool> find_live(const Program& program) {
  std::vector<bool> live(program.definitions.size());
  const auto need = [&](ArrayId array) { live[program.definer[slot(array)]] = true; };
  std::vector<bool> is_used(program.variables.size());
  for (const Output& output : program.outputs) need(output.array);
  std::vector<std::size_t> order;
  list_in_order(program, program.top_level, order);
  for (const std::size_t k : std::views::reverse(order)) {
    const Definition& definition = program.definitions[k];
    // A region may hold checks, so it stays even if nothing reads its yields.
    if (definition.results.empty() || !regions_of(definition.operation).empty() ||
        std::holds_alternative<Input>(definition.operation) || std::holds_alternative<Carried>(definition.operation))
      live[k] = true;
    if (const auto* let = std::get_if<Let>(&definition.operation)) live[k] = is_used[slot(let->variable)];
    if (!live[k]) continue;
    std::ranges::for_each(sources_of(definition.operation), need);
    std::vector<Expr> roots = expressions_of(definition.operation);
    for (const ArrayId result : definition.results) std::ranges::copy(program[result].shape, std::back_inserter(roots));
    for (const Expr expr : post_order(program.graph, roots)) {
      const Node& node = program.graph[expr];
      if (node.op == Op::load) need(node.array());
      if (node.op == Op::variable) is_used[node.payload] = true;
    }
  }
  return live;
}

}  // namespace

Program compact(const Program& program) {
  std::vector<bool> dead = find_live(program);
  dead.flip();
  Program kept;
  std::vector<Expr> variables;
  for (const Variable& variable : program.variables) variables.push_back(kept.declare(variable));
  Copier copier(program, kept, variables, dead);
  for (const std::size_t place : program.top_level) copier.copy_definition(place);
  for (const Output& output : program.outputs)
    kept.outputs.push_back({output.name, copier.renamed(output.array), output.is_complex});
  return kept;
}

}  // namespace weft::ir
