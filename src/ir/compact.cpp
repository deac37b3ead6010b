#include "ir/compact.hpp"

#include <algorithm>

#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::ir {
namespace {

std::vector<bool> find_live(const Program& program) {
  std::vector<bool> live(program.definitions.size());
  const auto need = [&](ArrayId array) { live[program.definer[slot(array)]] = true; };
  for (const Output& output : program.outputs) need(output.array);
  for (std::size_t k = live.size(); k-- > 0;) {
    const Definition& definition = program.definitions[k];
    if (definition.results.empty() || std::holds_alternative<Input>(definition.operation)) live[k] = true;
    if (!live[k]) continue;
    std::ranges::for_each(sources_of(definition.operation), need);
    for (const Expr load : find_all(program.graph, expressions_of(definition.operation), Op::load)) {
      need(program.graph[load].array());
    }
  }
  return live;
}

class Copier {
 public:
  explicit Copier(const Program& from) : from_(from), renamed_(from.arrays.size()) { to_.variables = from.variables; }

  void copy(const Definition& definition) {
    Operation operation = definition.operation;
    const std::vector<Expr> copies = copy(expressions_of(operation));
    const References references = references_of(operation);
    for (std::size_t k = 0; k < copies.size(); ++k) *references.expressions[k] = copies[k];
    for (ArrayId* source : references.sources) *source = renamed(*source);
    std::vector<DType> types(definition.results.size());
    std::ranges::transform(definition.results, types.begin(), [&](ArrayId result) { return from_[result].type; });
    const Shape shape = types.empty() ? Shape{} : copy(from_[definition.results[0]].shape);
    const std::vector<ArrayId> results = to_.define(std::move(operation), types, shape);
    for (std::size_t k = 0; k < results.size(); ++k) renamed_[slot(definition.results[k])] = results[k];
  }

  Program finish() {
    for (const Output& output : from_.outputs)
      to_.outputs.push_back({output.name, renamed(output.array), output.is_complex});
    return std::move(to_);
  }

 private:
  ArrayId renamed(ArrayId array) const { return renamed_[slot(array)]; }

  std::vector<Expr> copy(std::span<const Expr> roots) {
    return rewrite(from_.graph, to_.graph, roots, [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
      const Node& node = from_.graph[old];
      if (node.op != Op::load) return std::nullopt;
      return to_.load(renamed(node.array()), {operands.begin(), operands.end()}, node.edges());
    });
  }

  const Program& from_;
  Program to_;
  std::vector<ArrayId> renamed_;
};

}  // namespace

Program compact(const Program& program) {
  const std::vector<bool> live = find_live(program);
  Copier copier(program);
  for (std::size_t k = 0; k < live.size(); ++k) {
    if (live[k]) copier.copy(program.definitions[k]);
  }
  return copier.finish();
}

}  // namespace weft::ir
