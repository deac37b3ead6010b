#include "autodiff/liveness.hpp"

#include <algorithm>

#include "autodiff/derivatives.hpp"
#include "ir/traverse.hpp"

namespace weft::autodiff {
namespace {

void note_reads(const ir::Program& program, const ir::Region& region, std::set<ArrayId>& read, std::set<ArrayId>& own) {
  read.insert(region.yields.begin(), region.yields.end());
  for (const std::size_t place : region.definitions) {
    const ir::Definition& definition = program.definitions[place];
    for (const ArrayId array : arrays_read_by(program, definition.operation)) read.insert(array);
    own.insert(definition.results.begin(), definition.results.end());
    for (const ir::Region& inner : ir::regions_of(definition.operation)) note_reads(program, inner, read, own);
  }
}

void keep_live(ir::Program& program, Places& places, const Liveness& is_live) {
  std::erase_if(places, [&](std::size_t place) {
    return !is_live(place) && !std::holds_alternative<ir::Input>(program.definitions[place].operation);
  });
  for (const std::size_t place : places) {
    ir::Definition& definition = program.definitions[place];
    auto* const loop = std::get_if<ir::Loop>(&definition.operation);
    auto* const branch = std::get_if<ir::Branch>(&definition.operation);
    std::vector<Arrays*> lists{&definition.results};
    std::vector<bool> kept;
    for (const ArrayId result : definition.results) kept.push_back(is_live(result));
    if (loop != nullptr) {
      Arrays& carried = program.definitions[loop->body.definitions[0]].results;
      for (std::size_t k = 0; k < carried.size(); ++k) kept[k] = is_live(carried[k]);
      lists.insert(lists.end(), {&carried, &loop->initial, &loop->body.yields});
      keep_live(program, loop->body.definitions, is_live);
    } else if (branch != nullptr) {
      for (ir::Region& arm : branch->arms) {
        lists.push_back(&arm.yields);
        keep_live(program, arm.definitions, is_live);
      }
    } else {
      continue;
    }
    for (Arrays* list : lists) {
      for (std::size_t k = list->size(); k-- > 0;) {
        if (!kept[k]) list->erase(list->begin() + static_cast<std::ptrdiff_t>(k));
      }
    }
  }
}

}  // namespace

Liveness::Liveness(const ir::Program& program, std::span<const ArrayId> roots, bool keeps_checks)
    : program_(program), pending_(roots.begin(), roots.end()) {
  index(program.top_level, std::nullopt, keeps_checks);
  while (!pending_.empty()) {
    const auto next = pending_.back();
    pending_.pop_back();
    std::visit([&](auto each) { need(each); }, next);
  }
}

// A free extent is set by the first array that has it.
void Liveness::index(const Places& places, std::optional<std::size_t> owner, bool keeps_checks) {
  for (const std::size_t place : places) {
    const ir::Definition& definition = program_.definitions[place];
    if (owner) owners_.emplace(place, *owner);
    if (const auto* let = std::get_if<ir::Let>(&definition.operation)) setters_.emplace(let->variable, place);
    if (const auto* loop = std::get_if<ir::Loop>(&definition.operation)) setters_.emplace(loop->index, place);
    if (keeps_checks && std::holds_alternative<ir::Check>(definition.operation)) pending_.emplace_back(place);
    for (const ir::Region& region : ir::regions_of(definition.operation))
      index(region.definitions, place, keeps_checks);
    for (const ArrayId result : definition.results) {
      for (const Expr extent : program_[result].shape) {
        if (program_.graph[extent].op != Op::variable) continue;
        const ir::VariableId variable = program_.variable_of(extent);
        if (program_.variables[slot(variable)].kind == ir::Variable::Kind::computed) setters_.emplace(variable, result);
      }
    }
  }
}

void Liveness::need_expressions(const std::vector<Expr>& roots) {
  for (const Expr expr : ir::post_order(program_.graph, roots)) {
    const ir::Node& node = program_.graph[expr];
    if (node.op == Op::load) pending_.emplace_back(node.array());
    if (node.op == Op::variable && setters_.contains(program_.variable_of(expr)))
      pending_.push_back(setters_.at(program_.variable_of(expr)));
  }
}

void Liveness::need(std::size_t place) {
  if (!places_.insert(place).second) return;
  const ir::Operation& operation = program_.definitions[place].operation;
  if (owners_.contains(place)) pending_.emplace_back(owners_.at(place));
  need_expressions(ir::expressions_of(operation));
  if (const auto* loop = std::get_if<ir::Loop>(&operation)) pending_.emplace_back(loop->body.definitions[0]);
  if (!ir::regions_of(operation).empty()) return;
  for (const ArrayId source : ir::sources_of(operation)) pending_.emplace_back(source);
}

void Liveness::need(ArrayId array) {
  if (!arrays_.insert(array).second) return;
  const std::size_t place = program_.definer[slot(array)];
  const ir::Definition& definition = program_.definitions[place];
  const auto which =
      static_cast<std::size_t>(std::ranges::find(definition.results, array) - definition.results.begin());
  pending_.emplace_back(place);
  need_expressions(program_[array].shape);
  for (const ir::Region& region : ir::regions_of(definition.operation)) pending_.emplace_back(region.yields[which]);
  if (const auto* loop = std::get_if<ir::Loop>(&definition.operation); loop != nullptr && which < loop->initial.size())
    pending_.emplace_back(program_.carried_by(*loop)[which]);
  if (std::holds_alternative<ir::Carried>(definition.operation) && owners_.contains(place)) {
    const auto& owner = std::get<ir::Loop>(program_.definitions[owners_.at(place)].operation);
    pending_.insert(pending_.end(), {owner.initial[which], owner.body.yields[which]});
  }
}

Arrays captured_by(const ir::Program& program, const ir::Operation& operation) {
  std::set<ArrayId> read;
  std::set<ArrayId> own;
  for (const ir::Region& region : ir::regions_of(operation)) note_reads(program, region, read, own);
  Arrays captured;
  std::ranges::set_difference(read, own, std::back_inserter(captured));
  return captured;
}

Arrays arrays_read_by(const ir::Program& program, const ir::Operation& operation) {
  Arrays arrays = ir::sources_of(operation);
  for (const Expr load : ir::find_all(program.graph, ir::expressions_of(operation), Op::load))
    arrays.push_back(program.graph[load].array());
  return arrays;
}

void prune(ir::Program& program) {
  Arrays outputs;
  for (const ir::Output& output : program.outputs) outputs.push_back(output.array);
  keep_live(program, program.top_level, Liveness(program, outputs, true));
}

}  // namespace weft::autodiff
