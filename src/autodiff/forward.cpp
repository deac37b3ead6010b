// Forward mode. A loop or a branch is made again with the tangents beside its own arrays.
#include <algorithm>
#include <unordered_map>

#include "autodiff/collective_rules.hpp"
#include "autodiff/derivatives.hpp"
#include "autodiff/expansions.hpp"
#include "autodiff/liveness.hpp"
#include "autodiff/replay.hpp"
#include "autodiff/scalar_rules.hpp"
#include "ir/traverse.hpp"

namespace weft::autodiff {
namespace {

// The tangents of a Map's values. Each loop is made again, with a further slot for each active one.
class ExpressionTangents {
 public:
  ExpressionTangents(Builder& builder, const std::unordered_set<Expr>& active, const TangentOf& tangent_of)
      : b_(builder), graph_(builder.graph), active_(active), tangent_of_(tangent_of) {}

  // `known` has a cheaper expression for some of the nodes.
  std::vector<Expr> run(const std::vector<Expr>& roots, const std::map<Expr, Expr>& known) {
    const std::vector<Expr> order = ir::post_order(graph_, roots);
    for (const Expr expr : order) {
      if (graph_[expr].op == Op::loop) list_slots(graph_[expr]);
    }
    for (const Expr expr : order) {
      const ir::Node& node = graph_[expr];
      const Expr value = node.op == Op::loop ? extended(node) : graph_.remake(node, each_of(node.operands, values_));
      values_.emplace(expr, value);
      if (!active_.contains(expr) || !is_float(node.type)) continue;
      tangents_.emplace(expr, tangent(expr, b_.term(known.contains(expr) ? known.at(expr) : value)));
    }
    std::vector<Expr> tangents;
    for (const Expr root : roots) tangents.push_back(tangent_or_zero(root));
    return tangents;
  }

 private:
  static std::vector<Expr> each_of(std::span<const Expr> exprs, const std::unordered_map<Expr, Expr>& table) {
    std::vector<Expr> found;
    for (const Expr expr : exprs) found.push_back(table.at(expr));
    return found;
  }

  Expr tangent_or_zero(Expr expr) {
    return tangents_.contains(expr) ? tangents_.at(expr) : graph_.number(graph_[expr].type, 0);
  }

  void list_slots(const ir::Node& loop) {
    std::map<std::size_t, std::size_t>& slots = slots_[loop.counter()];
    for (std::size_t k = 0; k < loop.slots(); ++k) {
      const DType type = graph_[loop.next()[k]].type;
      if (is_float(type) && active_.contains(graph_.carried(loop.counter(), k, type)))
        slots.emplace(k, loop.slots() + slots.size());
    }
  }

  Expr extended(const ir::Node& loop) {
    std::vector<Expr> operands{values_.at(loop.counter())};
    for (const std::span<const Expr> half : {loop.initial(), loop.next()}) {
      operands = joined(operands, each_of(half, values_));
      for (const auto& [own, further] : slots_.at(loop.counter())) operands.push_back(tangent_or_zero(half[own]));
    }
    return graph_.remake(loop, operands);
  }

  Expr tangent(Expr expr, const Term& value) {
    const ir::Node& node = graph_[expr];
    const std::vector<Expr> operands = each_of(node.operands, values_);
    if (node.op == Op::load) {
      const Tangent array = tangent_of_(node.array());
      return array ? graph_.load(*array, node.type, operands, node.edges()) : graph_.number(node.type, 0);
    }
    if (node.op == Op::carried || node.op == Op::result) {
      const Expr counter = node.op == Op::carried ? node.operands[0] : graph_[node.operands[0]].counter();
      return graph_.make(node.op, node.type, slots_.at(counter).at(node.payload), operands);
    }
    // This keeps the form of a guarded loop.
    if (node.op == Op::select)
      return graph_.select(operands[0], tangent_or_zero(node.operands[1]), tangent_or_zero(node.operands[2]));
    std::optional<Term> sum;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (!passes_derivative(node, k) || !active_.contains(node.operands[k])) continue;
      const Term seed = b_.term(tangent_or_zero(node.operands[k]));
      const Term part = chain_rule(b_, node, operands, value, k, seed).as(node.type);
      sum = sum ? *sum + part : part;
    }
    return sum->expr();
  }

  Builder& b_;
  ir::Graph& graph_;
  const std::unordered_set<Expr>& active_;
  const TangentOf& tangent_of_;
  std::unordered_map<Expr, Expr> values_;
  std::unordered_map<Expr, Expr> tangents_;
  std::map<Expr, std::map<std::size_t, std::size_t>> slots_;  // By a loop's counter, where each slot's tangent is.
};

class ForwardMode {
 public:
  ForwardMode(ir::Program& program, std::span<const ArrayId> sources, std::span<const ArrayId> results)
      : b_(program, program.top_level.size()), is_active_(b_, sources), is_needed_(program, results) {}

  Arrays run(std::span<const ArrayId> sources, std::span<const ArrayId> results, std::span<const ArrayId> seeds) {
    Places places = b_.since(0);
    std::erase_if(places, [&](std::size_t place) { return !is_needed_(place); });
    is_active_.propagate(places);
    for (std::size_t k = 0; k < sources.size(); ++k) give(sources[k], seeds[k]);
    for (const std::size_t place : places) {
      const ir::Definition definition = b_.definition(place);
      if (wanted_among(definition.results).empty() || tangents_.contains(definition.results[0])) continue;
      Replay replay(b_);
      if (ir::regions_of(definition.operation).empty()) {
        add_tangents(definition);
      } else {
        const Arrays copies = with_tangents(definition, replay);
        for (const std::size_t k : wanted_among(definition.results))
          give(definition.results[k], tangents_.at(copies[k]));
      }
    }
    return tangents_at({results.begin(), results.end()}, std::nullopt);
  }

 private:
  using Slots = std::vector<std::size_t>;

  Slots wanted_among(const Arrays& arrays) const {
    Slots slots;
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      if (is_active_.is_active_float(arrays[k]) && is_needed_(arrays[k])) slots.push_back(k);
    }
    return slots;
  }

  void give(ArrayId array, ArrayId tangent) { tangents_[array] = b_.fitted(tangent, b_.shape_of(array)); }

  Arrays tangents_at(const Arrays& arrays, const std::optional<Slots>& slots) {
    Arrays found;
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      if (slots && std::ranges::count(*slots, k) == 0) continue;
      found.push_back(tangents_.contains(arrays[k]) ? tangents_.at(arrays[k]) : b_.zeros_like(arrays[k]));
    }
    return found;
  }

  void add_tangents(const ir::Definition& definition) {
    b_.program.location = definition.location;
    const TangentOf tangent_of = [&](ArrayId array) {
      return tangents_.contains(array) ? Tangent(tangents_.at(array)) : Tangent();
    };
    Arrays made;
    if (const auto* map = std::get_if<ir::Map>(&definition.operation)) {
      const std::vector<Expr> values = without_expansions(b_.graph, map->values);
      std::map<Expr, Expr> known;
      for (std::size_t k = 0; k < values.size(); ++k)
        known.emplace(values[k], b_.element(definition.results[k]).expr());
      const std::unordered_set<Expr> active = is_active_.nodes_of(values);
      const Shape shape = b_.shape_of(definition.results[0]);
      const std::vector<Expr> tangents = ExpressionTangents(b_, active, tangent_of).run(values, known);
      made = tangents.size() == 1 ? Arrays{b_.map(shape, b_.term(tangents[0]))} : b_.maps(shape, tangents);
    } else if (std::ranges::any_of(ir::sources_of(definition.operation),
                                   [&](ArrayId each) { return tangents_.contains(each); })) {
      made = tangents_of(b_, definition, tangent_of);
    }
    for (std::size_t k = 0; k < made.size(); ++k) give(definition.results[k], made[k]);
  }

  // Gives the copies of its yields.
  Arrays copy(const ir::Region& region, Replay& replay) {
    for (const std::size_t place : region.definitions) {
      const ir::Definition definition = b_.definition(place);
      const bool is_wanted = !wanted_among(definition.results).empty();
      if (is_wanted && !ir::regions_of(definition.operation).empty()) {
        replay.bind(definition.results, with_tangents(definition, replay));
      } else {
        replay.copy(place);
        if (is_wanted && !std::holds_alternative<ir::Carried>(definition.operation))
          add_tangents(b_.definition(b_.program.definer[slot(replay(definition.results[0]))]));
      }
      mark_active(definition.results, replay(definition.results));
    }
    return replay(region.yields);
  }

  void mark_active(const Arrays& originals, const Arrays& copies) {
    for (std::size_t k = 0; k < originals.size(); ++k) {
      if (is_active_(originals[k])) is_active_.add(copies[k]);
    }
  }

  // Copies a Loop or a Branch, and gives the copies of its own results.
  Arrays with_tangents(const ir::Definition& definition, Replay& replay) {
    b_.program.location = definition.location;
    if (const auto* loop = std::get_if<ir::Loop>(&definition.operation))
      return with_tangents(*loop, definition.results, replay);
    const auto& branch = std::get<ir::Branch>(definition.operation);
    const Slots slots = wanted_among(definition.results);
    const Arrays results = b_.branch(replay(branch.condition), [&](std::size_t arm) {
      const Arrays yields = copy(branch.arms.at(arm), replay);
      return joined(yields, tangents_at(yields, slots));
    });
    for (std::size_t k = definition.results.size(); const std::size_t which : slots) give(results[which], results[k++]);
    return part_of(results, 0, definition.results.size());
  }

  // It carries its own arrays and then their tangents, and joins its own rows and then theirs.
  Arrays with_tangents(const ir::Loop& loop, const Arrays& originals, Replay& replay) {
    const std::size_t own = loop.initial.size();
    const std::size_t rows = originals.size() - own;
    const Slots slots = wanted_among(b_.program.carried_by(loop));
    const Slots row_slots = wanted_among(part_of(originals, own, rows));
    std::vector<ir::AxisSet> free_axes = free_axes_of(b_.program, loop);
    for (const std::size_t which : slots) free_axes.push_back(free_axes[which]);
    const auto body = [&](const Term& index, const Arrays& carried) {
      replay.bind(loop, index, carried);
      for (std::size_t k = own; const std::size_t which : slots) give(carried[which], carried[k++]);
      const Arrays yields = copy(loop.body, replay);
      const Arrays next = part_of(yields, 0, own);
      const Arrays added = part_of(yields, own, rows);
      return Iteration{joined(joined(next, tangents_at(next, slots)), joined(added, tangents_at(added, row_slots))),
                       replay(loop.stop).expr()};
    };
    const Arrays initial = replay(loop.initial);
    const Arrays results = b_.loop(replay(loop.count), joined(initial, tangents_at(initial, slots)), free_axes, body);
    const Arrays copies = joined(part_of(results, 0, own), part_of(results, own + slots.size(), rows));
    for (std::size_t k = own; const std::size_t which : slots) give(copies[which], results[k++]);
    for (std::size_t k = copies.size() + slots.size(); const std::size_t which : row_slots)
      give(copies[own + which], results[k++]);
    return copies;
  }

  Builder b_;
  Activity is_active_;
  Liveness is_needed_;
  std::map<ArrayId, ArrayId> tangents_;
};

}  // namespace

Arrays push_forward(ir::Program& program, std::span<const ArrayId> sources, std::span<const ArrayId> results,
                    std::span<const ArrayId> tangents) {
  return ForwardMode(program, sources, results).run(sources, results, tangents);
}

}  // namespace weft::autodiff
