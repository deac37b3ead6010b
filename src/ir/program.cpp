#include "ir/program.hpp"

#include <algorithm>
#include <array>

namespace weft::ir {
namespace {

constexpr std::array<std::string_view, 6> reduction_names{"sum", "product", "min", "max", "argmin", "argmax"};

template <class T>
std::vector<T*> addresses_of(std::vector<T>& items, std::vector<T*> before = {}) {
  for (T& item : items) before.push_back(&item);
  return before;
}

template <class T>
std::vector<T> values_at(const std::vector<T*>& addresses) {
  std::vector<T> values;
  for (const T* address : addresses) values.push_back(*address);
  return values;
}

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

std::vector<ArrayId> inputs_of(const Program& program) {
  std::vector<ArrayId> inputs;
  for (const Definition& definition : program.definitions) {
    if (std::holds_alternative<Input>(definition.operation)) inputs.push_back(definition.results[0]);
  }
  return inputs;
}

std::string_view name_of(Severity severity) { return std::array{"warn", "require", "ensure"}.at(slot(severity)); }

ArrayType port_type(ArrayType array, bool is_complex) {
  if (!is_complex) return array;
  array.shape.pop_back();
  return {complex_of(array.type), std::move(array.shape)};
}

std::string_view name_of(Reduction kind) { return reduction_names.at(slot(kind)); }

std::optional<Reduction> parse_reduction(std::string_view name) {
  const auto* found = std::ranges::find(reduction_names, name);
  if (found == reduction_names.end()) return std::nullopt;
  return static_cast<Reduction>(found - reduction_names.begin());
}

References references_of(Operation& operation) {
  return std::visit(
      Overloaded{
          [](Map& map) { return References{addresses_of(map.values)}; },
          [](Reduce& reduce) { return References{{}, {&reduce.source}}; },
          [](NthElement& nth) { return References{{&nth.rank}, {&nth.source}}; },
          [](Scan& scan) { return References{{&scan.segment}, {&scan.source}}; },
          [](Sort& sort) { return References{{}, {&sort.source}}; },
          [](Scatter& scatter) { return References{{}, {&scatter.base, &scatter.positions, &scatter.values}}; },
          [](Compact& compact) { return References{{}, {&compact.mask}}; },
          [](Fourier& fourier) { return References{{}, {&fourier.source}}; },
          [](Native& native) {
            return References{addresses_of(native.counts, addresses_of(native.range)), addresses_of(native.arrays)};
          },
          [](Append& append) { return References{{}, {&append.onto, &append.rows}}; },
          [](Carry& carry) { return References{{}, {&carry.initial}}; },
          [](Repeat& repeat) { return References{{&repeat.count}}; },
          [](Again& again) { return References{{&again.stop}, addresses_of(again.next, addresses_of(again.carried))}; },
          [](Let& let) { return References{{&let.value}}; },
          [](Check& check) { return References{addresses_of(check.details, {&check.condition})}; },
          [](auto&) { return References{}; }},
      operation);
}

std::vector<Expr> expressions_of(Operation operation) { return values_at(references_of(operation).expressions); }
std::vector<ArrayId> sources_of(Operation operation) { return values_at(references_of(operation).sources); }

}  // namespace weft::ir
