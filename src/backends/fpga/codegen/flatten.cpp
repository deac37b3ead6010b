#include "backends/fpga/codegen/flatten.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/errors.hpp"
#include "ir/guard.hpp"
#include "ir/traverse.hpp"

namespace weft::fpga {
namespace {

using ir::Expr;
using ir::Op;

class Flattener {
 public:
  explicit Flattener(Circuit& circuit)
      : circuit_(circuit),
        graph_(circuit.graph),
        order_(ir::schedule(graph_, circuit.outputs())),
        always_(graph_.constant(DType::boolean, 1)),
        fresh_(circuit.add(FirstPass{}, DType::boolean)) {}

  void run() {
    const Block top = run_block(order_.top, always_);
    for (const auto& [state, next] : top.counters) set_next(state, next);
    circuit_.again = graph_.apply(Op::bit_not, {top.is_done});
    for (Expr& result : circuit_.results) result = values_.at(result);
    circuit_.is_kept = values_.at(circuit_.is_kept);
  }

 private:
  // The loops of the top level, or of one loop's body.
  struct Block {
    Expr is_done;                     // Whether all of the loops have finished by the end of this pass.
    std::map<Expr, Expr> counters{};  // Each counter's State, and its next value unless the block restarts.
    std::map<Expr, Expr> ends{};      // Whether each loop has finished, by its node.
    // Loops that run in lockstep, as the lanes' do, share one counter and so share their table reads.
    std::map<std::pair<Expr, Expr>, Expr> shared{};  // By their count and by when they may run.
  };

  Block run_block(const std::vector<Expr>& nodes, Expr may_run) {
    Block block{always_};
    for (const Expr expr : nodes) {
      const ir::Node& node = graph_[expr];
      if (node.op == Op::loop) {
        run_loop(expr, may_run, block);
      } else if (node.op == Op::carried || node.op == Op::result) {
        values_[expr] = slots_.at(node.operands[0])[node.payload];
      } else if (node.op == Op::variable) {
        values_[expr] = circuit_.is_fixed(expr) ? expr : held(expr);
      } else if (node.op != Op::counter) {
        values_[expr] = graph_.remake(node, values_of(node.operands));
      }
    }
    return block;
  }

  void run_loop(Expr expr, Expr may_run, Block& block) {
    const ir::Node& loop = graph_[expr];
    for (const Expr earlier : ir::find_all(graph_, loop.operands, Op::loop)) {
      if (const auto end = block.ends.find(earlier); end != block.ends.end()) may_run = both(may_run, end->second);
    }
    const Expr count = values_.at(graph_[loop.counter()].operands[0]);
    const bool is_guarded = ir::is_guarded(graph_, loop);
    const auto goes_on = [&](Expr k, const std::vector<Expr>& carried) {
      const Expr is_left = graph_.as_integer(count) == ir::endless ? always_ : graph_.apply(Op::lt, {k, count});
      return is_guarded ? both(is_left, carried[0]) : is_left;
    };

    const Expr counter = counter_for(loop, {count, may_run}, block);
    const Expr k = graph_.select(fresh_, graph_.integer(0), counter);
    const Expr is_first = graph_.apply(Op::eq, {k, graph_.integer(0)});
    std::vector<Expr> states;
    std::vector<Expr> carried;
    for (const Expr initial : values_of(loop.initial())) {
      states.push_back(circuit_.add(State{}, graph_[initial].type));
      carried.push_back(graph_.select(is_first, initial, states.back()));
    }
    values_[loop.counter()] = k;
    slots_[loop.counter()] = carried;

    const Expr iterates = both(may_run, goes_on(k, carried));
    const Block body = run_block(order_.body(loop), iterates);
    const Expr advances = both(iterates, body.is_done);
    for (const auto& [state, next] : body.counters) set_next(state, graph_.select(advances, graph_.integer(0), next));
    for (std::size_t which = 0; which < carried.size(); ++which) {
      carried[which] = graph_.select(advances, values_.at(loop.next()[which]), carried[which]);
      set_next(states[which], carried[which]);
    }
    const Expr next_k = block.counters[counter] = graph_.add(k, graph_.cast(advances, DType::int64));
    block.ends[expr] = both(may_run, graph_.apply(Op::bit_not, {goes_on(next_k, carried)}));
    block.is_done = both(block.is_done, block.ends[expr]);
    slots_[expr] = carried;
  }

  Expr counter_for(const ir::Node& loop, std::pair<Expr, Expr> pace, Block& block) {
    const auto is_loop = [&](Expr expr) { return graph_[expr].op == Op::loop; };
    if (ir::is_guarded(graph_, loop) || std::ranges::any_of(order_.body(loop), is_loop))
      return circuit_.add(State{}, DType::int64);
    const auto [entry, is_new] = block.shared.try_emplace(pace);
    if (is_new) entry->second = circuit_.add(State{}, DType::int64);
    return entry->second;
  }

  // An input is valid only in the element's first pass, so a State carries it through the later ones.
  Expr held(Expr input) {
    const Expr state = circuit_.add(State{}, graph_[input].type);
    const Expr value = graph_.select(fresh_, input, state);
    set_next(state, value);
    return value;
  }

  Expr both(Expr a, Expr b) {
    if (a == b || (graph_[a].op == Op::bit_and && graph_[a].operands[1] == b)) return a;
    return graph_.apply(Op::bit_and, {a, b});
  }

  void set_next(Expr state, Expr next) { circuit_.sources[graph_[state].payload] = State{next}; }

  std::vector<Expr> values_of(std::span<const Expr> exprs) const {
    std::vector<Expr> values;
    for (const Expr expr : exprs) values.push_back(values_.at(expr));
    return values;
  }

  Circuit& circuit_;
  ir::Graph& graph_;
  ir::Schedule order_;
  Expr always_;
  Expr fresh_;
  std::unordered_map<Expr, Expr> values_;
  std::unordered_map<Expr, std::vector<Expr>> slots_;  // Carried values, by counter and by loop.
};

}  // namespace

void flatten(Circuit& circuit) {
  if (ir::find_all(circuit.graph, circuit.results, Op::loop).empty()) return;
  const auto is_tap = [](const Source& source) { return std::holds_alternative<Tap>(source); };
  if (std::ranges::any_of(circuit.sources, is_tap)) bug("an FPGA core has both loops and taps");
  Flattener(circuit).run();
}

}  // namespace weft::fpga
