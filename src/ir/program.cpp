#include "ir/program.hpp"

#include <algorithm>
#include <array>
#include <map>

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

std::vector<ArrayId> Program::define_with(Operation operation, const std::vector<ArrayType>& results) {
  Definition definition{std::move(operation), {}, location};
  for (const ArrayType& result : results) {
    definition.results.push_back(static_cast<ArrayId>(arrays.size()));
    arrays.push_back(result);
    definer.push_back(definitions.size());
  }
  top_level.push_back(definitions.size());
  return definitions.emplace_back(std::move(definition)).results;
}

std::vector<ArrayId> Program::define(Operation operation, const std::vector<DType>& types, const Shape& shape) {
  std::vector<ArrayType> results;
  for (const DType type : types) results.push_back({type, shape});
  return define_with(std::move(operation), results);
}

Region Program::close_region(std::size_t opened, std::vector<ArrayId> yields) {
  Region region{{top_level.begin() + static_cast<std::ptrdiff_t>(opened), top_level.end()}, std::move(yields)};
  top_level.resize(opened);
  return region;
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

Shape extents_by_label(const Program& program, const Contract& contract) {
  std::map<int, Expr> extents;
  for (const std::size_t side : {0, 1}) {
    for (std::size_t axis = 0; const Expr own : program[contract.operands.at(side)].shape) {
      Expr& extent = extents.try_emplace(contract.labels.at(side)[axis++], own).first->second;
      if (program.graph.as_integer(extent) == 1) extent = own;
    }
  }
  Shape shape;
  for (const auto& [label, extent] : extents) shape.push_back(extent);
  return shape;
}

std::string_view name_of(Severity severity) {
  return std::array{"warn", "require", "ensure", "print"}.at(slot(severity));
}

ArrayType port_type(ArrayType array, bool is_complex) {
  if (!is_complex) return array;
  array.shape.pop_back();
  return {complex_of(array.type), std::move(array.shape)};
}

constexpr auto segmented_actions = std::to_array<std::string_view>({"reduce", "scan", "sort", "order", "owners"});

std::string_view name_of(Segmented::Action action) { return segmented_actions.at(slot(action)); }

std::optional<Segmented::Action> parse_segmented_action(std::string_view name) {
  const auto* const found = std::ranges::find(segmented_actions, name);
  if (found == segmented_actions.end()) return std::nullopt;
  return static_cast<Segmented::Action>(found - segmented_actions.begin());
}

std::string_view name_of(Reduction kind) { return reduction_names.at(slot(kind)); }

std::optional<Reduction> parse_reduction(std::string_view name) {
  const auto* found = std::ranges::find(reduction_names, name);
  if (found == reduction_names.end()) return std::nullopt;
  return static_cast<Reduction>(found - reduction_names.begin());
}

std::span<const Region> regions_of(const Operation& operation) {
  if (const auto* loop = std::get_if<Loop>(&operation)) return {&loop->body, 1};
  if (const auto* branch = std::get_if<Branch>(&operation)) return branch->arms;
  return {};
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
          [](Segmented& segmented) { return References{{}, {&segmented.source, &segmented.offsets}}; },
          [](Fourier& fourier) { return References{{}, {&fourier.source}}; },
          [](Contract& contract) { return References{{}, {&contract.operands.front(), &contract.operands.back()}}; },
          [](Factorise& factorise) { return References{{}, {&factorise.source}}; },
          [](Native& native) {
            return References{addresses_of(native.counts, addresses_of(native.range)), addresses_of(native.arrays)};
          },
          [](Update& update) { return References{addresses_of(update.start), {&update.base, &update.values}}; },
          [](UpdateAt& update) { return References{{}, {&update.base, &update.positions, &update.values}}; },
          [](Loop& loop) {
            return References{{&loop.count, &loop.stop}, addresses_of(loop.body.yields, addresses_of(loop.initial))};
          },
          [](Branch& branch) {
            return References{{&branch.condition},
                              addresses_of(branch.arms[1].yields, addresses_of(branch.arms[0].yields))};
          },
          [](Let& let) { return References{{&let.value}}; },
          [](Check& check) { return References{addresses_of(check.details, {&check.condition})}; },
          [](auto&) { return References{}; }},
      operation);
}

std::vector<Expr> expressions_of(Operation operation) { return values_at(references_of(operation).expressions); }
std::vector<ArrayId> sources_of(Operation operation) { return values_at(references_of(operation).sources); }

}  // namespace weft::ir
