#include "backends/fpga/codegen/timing.hpp"

#include <algorithm>
#include <set>

#include "backends/fpga/codegen/operators.hpp"

namespace weft::fpga {
namespace {

using ir::Expr;

// Sorting by id gives a topological order: a node is created after its operands, and a tap after what it taps.
std::vector<Expr> needed_nodes(const Circuit& circuit) {
  std::vector<Expr> pending = circuit.outputs();
  if (circuit.again) pending.push_back(*circuit.again);
  std::set<Expr> needed;
  while (!pending.empty()) {
    const Expr expr = pending.back();
    pending.pop_back();
    if (!needed.insert(expr).second) continue;
    std::ranges::copy(circuit.graph[expr].operands, std::back_inserter(pending));
    if (const auto* tap = circuit.source_of<Tap>(expr)) pending.push_back(tap->of);
    if (const auto* state = circuit.source_of<State>(expr)) pending.push_back(state->next);
  }
  return {needed.begin(), needed.end()};
}

class Scheduler {
 public:
  explicit Scheduler(const Circuit& circuit)
      : circuit_(circuit), order_(needed_nodes(circuit)), latency_(circuit.graph.size()), ready_(circuit.graph.size()) {
    for (const Expr expr : order_) {
      latency_[slot(expr)] = latency_of(circuit.graph, expr);
      if (circuit.source_of<State>(expr) != nullptr) states_.push_back(expr);
    }
  }

  Timing run() {
    Timing timing{order_};
    propagate();
    if (circuit_.again) timing.slots = fewest_slots();
    for (const Expr expr : order_) timing.ready.emplace(expr, ready_[slot(expr)]);
    timing.latency = timing.slots + 1;
    for (const Expr output : circuit_.outputs()) timing.latency = std::max(timing.latency, ready_[slot(output)]);
    return timing;
  }

 private:
  void propagate() {
    for (const Expr expr : order_) {
      if (const auto* tap = circuit_.source_of<Tap>(expr)) ready_[slot(expr)] = ready_[slot(tap->of)];
      for (const Expr operand : circuit_.graph[expr].operands)
        ready_[slot(expr)] = std::max(ready_[slot(expr)], ready_[slot(operand)] + latency_[slot(expr)]);
    }
  }

  // Whether a schedule exists with this many slots, by Bellman-Ford relaxation. A state cannot be read until the
  // previous pass has produced it.
  bool settles_with(int slots) {
    std::ranges::fill(ready_, 0);
    for (std::size_t round = 0; round <= states_.size(); ++round) {
      propagate();
      bool has_moved = false;
      for (const Expr state : states_) {
        const int earliest = ready_[slot(circuit_.source_of<State>(state)->next)] - slots;
        has_moved = has_moved || earliest > ready_[slot(state)];
        ready_[slot(state)] = std::max(ready_[slot(state)], earliest);
      }
      if (!has_moved) return ready_[slot(*circuit_.again)] <= slots;
    }
    return false;
  }

  int fewest_slots() {
    int too_few = 1;
    int enough = std::max(2, std::ranges::max(ready_));
    while (enough - too_few > 1) {
      const int middle = (too_few + enough) / 2;
      (settles_with(middle) ? enough : too_few) = middle;
    }
    settles_with(enough);
    return enough;
  }

  const Circuit& circuit_;
  std::vector<Expr> order_;
  std::vector<Expr> states_;
  std::vector<int> latency_;  // This and `ready_` are indexed by node.
  std::vector<int> ready_;
};

}  // namespace

Timing find_timing(const Circuit& circuit) { return Scheduler(circuit).run(); }

}  // namespace weft::fpga
