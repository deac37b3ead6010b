// Reverse mode. The definitions are visited last first. The body of a loop or the arm of a branch is made again, and
// then visited likewise.
#include <algorithm>
#include <ranges>
#include <utility>

#include "autodiff/checkpoints.hpp"
#include "autodiff/collective_rules.hpp"
#include "autodiff/derivatives.hpp"
#include "autodiff/expansions.hpp"
#include "autodiff/liveness.hpp"
#include "autodiff/scalar_loops.hpp"
#include "autodiff/scalar_rules.hpp"
#include "autodiff/transpose_load.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::autodiff {
namespace {

// The adjoints of the nodes of a Map whose active loops are sums.
class ExpressionAdjoints {
 public:
  ExpressionAdjoints(Builder& builder, const std::unordered_set<Expr>& active) : b_(builder), active_(active) {}

  // The term counts once for each iteration of those loops.
  void add(Expr expr, const std::vector<Expr>& counters, const Term& term) {
    if (!active_.contains(expr)) return;
    const auto [entry, is_new] = terms_[expr].emplace(counters, term);
    if (!is_new) entry->second = entry->second + term;
  }

  // `known` has a cheaper expression for some of the nodes.
  void run(const std::vector<Expr>& roots, const std::map<Expr, Expr>& known,
           const std::function<void(Expr load, const Term& adjoint)>& read) {
    const std::vector<Expr> order = ir::post_order(b_.graph, roots);
    for (const Expr expr : std::views::reverse(order)) {
      const ir::Node& node = b_.graph[expr];
      if (!terms_.contains(expr) || node.op == Op::carried) continue;
      const Term adjoint = total(expr);
      if (node.op == Op::load) {
        read(expr, adjoint);
      } else if (node.op == Op::result) {
        const ir::Node& loop = b_.graph[node.operands[0]];
        add(loop.initial()[node.payload], node.loops, adjoint);
        add(loop.next()[node.payload], joined(node.loops, {loop.counter()}), adjoint);
      } else {
        const Term value = b_.term(known.contains(expr) ? known.at(expr) : expr);
        for (std::size_t k = 0; const Expr operand : node.operands) {
          if (passes_derivative(node, k) && active_.contains(operand))
            add(operand, node.loops, chain_rule(b_, node, node.operands, value, k, adjoint).as(b_.graph[operand].type));
          ++k;
        }
      }
    }
  }

 private:
  Term total(Expr expr) {
    std::optional<Term> sum;
    for (const auto& [counters, term] : terms_.at(expr)) {
      Term summed = term;
      for (const Expr counter : std::views::reverse(counters)) {
        if (std::ranges::count(b_.graph[expr].loops, counter) == 0) summed = b_.sum_over(counter, summed);
      }
      sum = sum ? *sum + summed : summed;
    }
    return *sum;
  }

  Builder& b_;
  const std::unordered_set<Expr>& active_;
  std::map<Expr, std::map<std::vector<Expr>, Term>> terms_;
};

class ReverseMode {
 public:
  ReverseMode(ir::Program& program, std::span<const ArrayId> sources, std::size_t opened)
      : b_(program, opened), is_active_(b_, sources) {}

  Arrays run(std::span<const ArrayId> sources, std::span<const ArrayId> results, std::span<const ArrayId> seeds) {
    const Liveness is_needed(b_.program, results);
    Places places = b_.since(0);
    std::erase_if(places, [&](std::size_t place) {
      const Arrays& defined = b_.program.definitions[place].results;
      return !is_needed(place) || std::ranges::find_first_of(defined, sources) != defined.end();
    });
    Adjoints adjoints(b_);
    for (std::size_t k = 0; k < results.size(); ++k) adjoints.add(results[k], seeds[k]);
    sweep(places, adjoints);
    return take_all({sources.begin(), sources.end()}, adjoints);
  }

 private:
  static Arrays take_all(Arrays arrays, Adjoints& adjoints) {
    for (ArrayId& array : arrays) array = adjoints.take_or_zeros(array);
    return arrays;
  }

  Arrays seeded_among(Arrays results, const Adjoints& adjoints) const {
    std::erase_if(results, [&](ArrayId result) { return !adjoints.has(result) || !is_active_(result); });
    return results;
  }

  Arrays active_captures(const ir::Operation& operation, const Liveness& is_needed) const {
    Arrays captured = captured_by(b_.program, operation);
    std::erase_if(captured, [&](ArrayId array) { return !is_active_.is_active_float(array) || !is_needed(array); });
    return captured;
  }

  void sweep(const Places& places, Adjoints& adjoints) {
    is_active_.propagate(places);
    for (const std::size_t place : std::views::reverse(places)) {
      const ir::Definition definition = b_.definition(place);
      if (seeded_among(definition.results, adjoints).empty()) continue;
      b_.program.location = definition.location;
      if (const auto* map = std::get_if<ir::Map>(&definition.operation)) {
        pull(*map, definition.results, adjoints);
      } else if (const auto* branch = std::get_if<ir::Branch>(&definition.operation)) {
        pull(*branch, definition.results, adjoints);
      } else if (const auto* loop = std::get_if<ir::Loop>(&definition.operation)) {
        pull(*loop, place, adjoints);
      } else if (!transpose_collective(b_, definition, is_active_, adjoints)) {
        pull_through_tangents(definition, adjoints);
      }
    }
  }

  // Goes back through the definitions since the mark, whose `stand_ins` take the adjoints of the results.
  void pull_through(std::size_t marked, const Arrays& stand_ins, const Arrays& results, Adjoints& adjoints) {
    const Places places = b_.since(marked);
    for (std::size_t k = 0; k < stand_ins.size(); ++k) {
      if (const auto adjoint = adjoints.take(results[k])) adjoints.add(stand_ins[k], *adjoint);
    }
    sweep(places, adjoints);
  }

  // The tangents are linear in those of the sources, so their adjoints do not depend on what those hold.
  void pull_through_tangents(const ir::Definition& definition, Adjoints& adjoints) {
    std::map<ArrayId, ArrayId> tangents;
    for (const ArrayId source : ir::sources_of(definition.operation)) {
      if (is_active_.is_active_float(source)) tangents.emplace(source, b_.zeros_like(source));
    }
    if (tangents.empty()) b_.refuse_derivative("a number that is made from the bits of a float");
    const std::size_t marked = b_.mark();
    const TangentOf tangent_of = [&](ArrayId array) {
      return tangents.contains(array) ? Tangent(tangents.at(array)) : Tangent();
    };
    const Arrays stand_ins = tangents_of(b_, definition, tangent_of);
    // Only the tangents are active here. The sources and the results are their coefficients.
    const auto seeds = std::views::values(tangents);
    Activity outer = std::exchange(is_active_, Activity(b_, Arrays(seeds.begin(), seeds.end())));
    pull_through(marked, stand_ins, definition.results, adjoints);
    is_active_ = std::move(outer);
    for (const auto& [source, tangent] : tangents) {
      if (const auto adjoint = adjoints.take(tangent)) adjoints.add(source, *adjoint);
    }
  }

  void pull(const ir::Map& map, const Arrays& results, Adjoints& adjoints) {
    const Shape shape = b_.shape_of(results[0]);
    const std::vector<Expr> values =
        without_expansions(b_.graph, ir::substitute(b_.graph, map.values, b_.program.identity(shape)));
    const std::unordered_set<Expr> active = is_active_.nodes_of(values);
    if (!has_only_sums(b_.graph, values, active)) {
      const std::size_t marked = b_.mark();
      return pull_through(marked, open_loops(b_, shape, values), results, adjoints);
    }
    ExpressionAdjoints nodes(b_, active);
    std::map<Expr, Expr> known;
    for (std::size_t k = 0; k < values.size(); ++k) {
      known.emplace(values[k], b_.element(results[k]).expr());
      if (const auto adjoint = adjoints.take(results[k])) nodes.add(values[k], {}, b_.element(*adjoint));
    }
    nodes.run(values, known,
              [&](Expr load, const Term& adjoint) { transpose_load(b_, shape, load, adjoint, adjoints); });
  }

  // The adjoints of what the arms read from outside pass through them, so that they can be added to in place.
  void pull(const ir::Branch& branch, const Arrays& results, Adjoints& adjoints) {
    const Arrays seeded = seeded_among(results, adjoints);
    const Arrays captured = active_captures(branch, Liveness(b_.program, seeded));
    std::map<ArrayId, ArrayId> given;
    for (const ArrayId array : joined(seeded, captured)) {
      if (const auto adjoint = adjoints.take(array)) given.emplace(array, *adjoint);
    }
    const Arrays sums = b_.branch(b_.term(branch.condition), [&](std::size_t arm) {
      const std::size_t marked = b_.mark();
      const Arrays yields = Replay(b_).copy(branch.arms.at(arm));
      Adjoints inner(b_);
      for (const auto& [array, adjoint] : given) {
        const auto result = std::ranges::find(results, array);
        inner.add(result == results.end() ? array : yields[result - results.begin()], adjoint);
      }
      sweep(b_.since(marked), inner);
      return take_all(captured, inner);
    });
    for (std::size_t k = 0; k < captured.size(); ++k) adjoints.add(captured[k], sums[k]);
  }

  // The backward loop carries the adjoints of the carried arrays, those of what the body reads from outside, where the
  // present rows of each joined result end, and the tapes.
  void pull(const ir::Loop& loop, std::size_t place, Adjoints& adjoints) {
    const Arrays results = b_.definition(place).results;
    const Liveness is_needed(b_.program, seeded_among(results, adjoints));
    const Arrays captured = active_captures(loop, is_needed);
    const std::vector<ir::AxisSet> own_free_axes = free_axes_of(b_.program, loop);
    std::vector<std::size_t> slots;
    std::vector<ir::AxisSet> free_axes;
    Arrays initial;
    for (std::size_t k = 0; const ArrayId carried : Arrays(b_.program.carried_by(loop))) {
      if (is_active_.is_active_float(carried) && is_needed(carried)) {
        slots.push_back(k);
        free_axes.push_back(own_free_axes[k]);
        initial.push_back(adjoints.take_or_zeros(results[k]));
      }
      ++k;
    }
    initial = joined(initial, take_all(captured, adjoints));
    std::map<std::size_t, ArrayId> rows;
    for (std::size_t k = loop.initial.size(); k < results.size(); ++k) {
      if (!adjoints.has(results[k])) continue;
      rows.emplace(k, adjoints.take_or_zeros(results[k]));
      initial.push_back(b_.map({}, b_.term(b_.shape_of(results[k])[0])));
    }

    Checkpoints checkpoints(b_, place);
    const auto body = [&](const Term& index, const Arrays& carried) {
      const Term step = checkpoints.count() - 1 - index;
      const Arrays tapes = checkpoints.rewind(part_of(carried, initial.size(), checkpoints.tapes().size()), step);
      const Arrays state = checkpoints.state(tapes, step);
      Replay replay(b_);
      replay.bind(loop, step, state);
      for (const ArrayId own : Arrays(b_.program.carried_by(loop))) {
        if (is_active_(own) && is_needed(own)) is_active_.add(replay(own));
      }
      const std::size_t marked = b_.mark();
      const Arrays yields = replay.copy(loop.body);
      const Places places = b_.since(marked);

      Adjoints inner(b_);
      auto given = carried.begin();
      Arrays varied;
      for (const std::size_t k : slots) {
        varied.push_back(state[k]);
        inner.add(yields[k], *given++);
      }
      for (const ArrayId array : captured) inner.add(array, *given++);
      Arrays starts;
      for (const auto& [k, adjoint] : rows) starts.push_back(seed_rows(yields[k], adjoint, *given++, inner));
      sweep(places, inner);
      checkpoints.use_logs(replay, step);
      return Iteration{joined(joined(take_all(joined(varied, captured), inner), starts), tapes)};
    };
    const Arrays last = b_.loop(checkpoints.count(), joined(initial, checkpoints.tapes()), free_axes, body);
    auto found = last.begin();
    for (const std::size_t k : slots) adjoints.add(loop.initial[k], *found++);
    for (const ArrayId array : captured) adjoints.add(array, *found++);
  }

  // Gives the rows their part of the adjoint of all, and gives where they start.
  ArrayId seed_rows(ArrayId rows, ArrayId adjoint, ArrayId end, Adjoints& adjoints) {
    const Shape shape = b_.shape_of(rows);
    const Term start = b_.let(b_.element(end) - b_.term(shape[0]));
    Position position = b_.program.identity(shape);
    position[0] = (b_.term(position[0]) + start).expr();
    adjoints.add(rows, b_.load(adjoint, position));
    return b_.map({}, start);
  }

  Builder b_;
  Activity is_active_;
};

}  // namespace

Arrays pull_back(ir::Program& program, std::span<const ArrayId> sources, std::span<const ArrayId> results,
                 std::span<const ArrayId> cotangents, std::size_t opened) {
  return ReverseMode(program, sources, opened).run(sources, results, cotangents);
}

}  // namespace weft::autodiff
