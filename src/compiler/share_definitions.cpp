#include "compiler/share_definitions.hpp"

#include <map>
#include <tuple>

#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

class ArrayNumbering {
 public:
  explicit ArrayNumbering(ir::Program& program) : program_(program) {}

  void number(const std::vector<std::size_t>& places) {
    std::vector<Table::iterator> own;
    for (const std::size_t place : places) {
      ir::Definition& definition = program_.definitions[place];
      for (const ir::Region& region : ir::regions_of(definition.operation)) number(region.definitions);
      std::optional<Key> key = definition.results.size() == 1 ? key_of(definition) : std::nullopt;
      if (!key) continue;
      const ir::ArrayId result = definition.results[0];
      const auto [entry, is_new] = in_scope_.try_emplace(std::move(*key), result);
      if (is_new) {
        own.push_back(entry);
        continue;
      }
      first_[result] = entry->second;
      if (!std::holds_alternative<ir::Map>(definition.operation))
        definition.operation = ir::Map{{program_.load(entry->second, program_.identity(program_[result].shape))}};
    }
    for (const Table::iterator entry : own) in_scope_.erase(entry);
  }

 private:
  // The kind of operation, the result's shape, the settings, and the operands as expressions.
  using Key = std::tuple<std::size_t, ir::Shape, std::vector<int>, std::vector<ir::Expr>>;
  using Table = std::map<Key, ir::ArrayId>;

  ir::ArrayId first_of(ir::ArrayId array) const {
    const auto first = first_.find(array);
    return first != first_.end() ? first->second : array;
  }

  std::optional<Key> key_of(const ir::Definition& definition) {
    Key key{definition.operation.index(), program_[definition.results[0]].shape, {}, {}};
    auto& [kind, shape, settings, operands] = key;
    if (const auto* map = std::get_if<ir::Map>(&definition.operation)) {
      if (!ir::find_all(program_.graph, map->values, ir::Op::loop).empty()) return std::nullopt;
      operands = with_first_arrays(map->values);
    } else if (const auto* reduce = std::get_if<ir::Reduce>(&definition.operation)) {
      settings = {static_cast<int>(reduce->kind), reduce->first_axis, reduce->end_axis, reduce->keeps_order ? 1 : 0};
    } else if (const auto* contract = std::get_if<ir::Contract>(&definition.operation)) {
      for (const std::vector<int>& labels : contract->labels)
        settings.insert(settings.end(), labels.begin(), labels.end());
    } else {
      return std::nullopt;
    }
    for (const ir::ArrayId source : ir::sources_of(definition.operation))
      operands.push_back(program_.load(first_of(source), program_.identity(program_[source].shape)));
    return key;
  }

  std::vector<ir::Expr> with_first_arrays(std::span<const ir::Expr> values) {
    ir::Graph& graph = program_.graph;
    return ir::rewrite(
        graph, graph, values, [&](ir::Expr old, std::span<const ir::Expr> position) -> std::optional<ir::Expr> {
          if (graph[old].op != ir::Op::load) return std::nullopt;
          return program_.load(first_of(graph[old].array()), {position.begin(), position.end()}, graph[old].edges());
        });
  }

  ir::Program& program_;
  Table in_scope_;
  std::map<ir::ArrayId, ir::ArrayId> first_;  // For each array that equals an earlier one.
};

}  // namespace

void share_definitions(ir::Program& program) { ArrayNumbering(program).number(program.top_level); }

}  // namespace weft::compiler
