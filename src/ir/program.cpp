#include "ir/program.hpp"

#include <algorithm>
#include <array>

namespace weft::ir {
namespace {

constexpr std::array<std::string_view, 6> reduction_names{"sum", "product", "min", "max", "argmin", "argmax"};

}  // namespace

Expr Program::declare(Variable variable) {
  variables.push_back(std::move(variable));
  return graph.variable(static_cast<VariableId>(variables.size() - 1), variables.back().type);
}

std::vector<ArrayId> Program::define(Operation operation, const std::vector<DType>& types, const Shape& shape) {
  ArrayType array{{}, shape};  // The shape may be another array's, which growing the table would move.
  std::vector<ArrayId> results;
  for (const DType type : types) {
    results.push_back(static_cast<ArrayId>(arrays.size()));
    array.type = type;
    arrays.push_back(array);
    definer.push_back(definitions.size());
  }
  definitions.push_back({std::move(operation), results});
  return results;
}

std::vector<ArrayId> Program::define_map(const std::vector<Expr>& values, const Shape& shape) {
  std::vector<DType> types(values.size());
  std::ranges::transform(values, types.begin(), [&](Expr value) { return graph[value].type; });
  return define(Map{values}, types, shape);
}

Expr Program::load(ArrayId array, std::vector<Expr> position, const EdgeRules& edges) {
  return graph.load(array, (*this)[array].type, std::move(position), edges);
}

std::vector<Expr> Program::identity(const Shape& shape) {
  std::vector<Expr> position;
  for (const Expr extent : shape) {
    position.push_back(graph.as_integer(extent) == 1 ? graph.integer(0) : graph.index(position.size()));
  }
  return position;
}

std::string_view name_of(Reduction kind) { return reduction_names.at(slot(kind)); }

std::optional<Reduction> parse_reduction(std::string_view name) {
  const auto* found = std::ranges::find(reduction_names, name);
  if (found == reduction_names.end()) return std::nullopt;
  return static_cast<Reduction>(found - reduction_names.begin());
}

std::vector<Expr> expressions_of(const Operation& operation) {
  return std::visit(Overloaded{[](const Map& map) { return map.values; },
                               [](const Select& select) { return std::vector{select.rank}; },
                               [](const Let& let) { return std::vector{let.value}; },
                               [](const Check& check) {
                                 std::vector<Expr> all{check.condition};
                                 all.insert(all.end(), check.details.begin(), check.details.end());
                                 return all;
                               },
                               [](const auto&) { return std::vector<Expr>{}; }},
                    operation);
}

std::optional<ArrayId> source_of(const Operation& operation) {
  if (const auto* reduce = std::get_if<Reduce>(&operation)) return reduce->source;
  if (const auto* select = std::get_if<Select>(&operation)) return select->source;
  return std::nullopt;
}

}  // namespace weft::ir
