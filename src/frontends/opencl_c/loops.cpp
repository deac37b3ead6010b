// A loop with a few known iterations is unrolled, which keeps private arrays in registers. Any other becomes an IR loop
// by an optimistic fixed-point analysis: the body is lifted repeatedly until the assumptions about each variable hold.
#include <algorithm>
#include <ranges>
#include <set>

#include "frontends/opencl_c/arithmetic.hpp"
#include "ir/guard.hpp"

namespace weft::opencl_c {
namespace {

using ir::Expr;
using ir::Op;

constexpr int max_unrolled_turns = 32;
constexpr std::size_t max_unrolled_nodes = 4000;
constexpr std::int64_t max_step = 1 << 16;

Target& target_of(Context& context) { return context.calls.back().targets.back(); }

Expr condition_of(Context& context, const Syntax& loop) {
  const Value condition = evaluate(context, loop.children[1]);
  if (condition.parts.size() != 1) throw CannotLift{"a pointer as a condition", loop.place};
  return truth_of(context.graph, condition.parts[0]);
}

void leave_unless(Context& context, Expr condition) {
  branch(context, condition, [] {}, [&] { jump(context, "break"); });
}

void run_body(Context& context, const Syntax& loop) {
  const std::size_t exits = target_of(context).breaks.size() + context.calls.back().returns.size();
  const Expr guard = context.state.guard;
  execute(context, loop.children[3]);
  for (const State& each : std::exchange(target_of(context).continues, {})) join(context, each);
  if (exits == target_of(context).breaks.size() + context.calls.back().returns.size() &&
      !target_of(context).is_unrolled)
    context.state.guard = guard;
  execute(context, loop.children[2]);
}

bool try_to_unroll(Context& context, const Syntax& loop) {
  const State state = context.state;
  const Call call = context.calls.back();
  const std::size_t nodes = context.graph.size();
  context.calls.back().targets.push_back({.is_loop = true});
  for (int turn = 0; turn <= max_unrolled_turns && context.graph.size() - nodes < max_unrolled_nodes; ++turn) {
    const bool is_first_do = turn == 0 && loop.text == "do";
    const auto goes_on = !context.is_reached() ? 0
                         : is_first_do         ? 1
                                               : context.graph.as_integer(condition_of(context, loop));
    if (!goes_on) break;
    if (*goes_on != 0) {
      run_body(context, loop);
      continue;
    }
    for (const State& each : std::views::reverse(target_of(context).breaks)) join(context, each);
    context.calls.back().targets.pop_back();
    return true;
  }
  context.state = state;
  context.calls.back() = call;
  return false;
}

// A part that the loop changes.
struct Slot {
  DType type;
  std::optional<Expr> step;  // Set for an induction variable: the int64 that each iteration adds.
  bool may_step = true;
};

using Place = std::pair<std::int64_t, std::size_t>;  // A variable and a part.

class LoopBuilder {
 public:
  LoopBuilder(Context& context, const Syntax& loop, std::set<std::int64_t> own)
      : context_(context),
        graph_(context.graph),
        loop_(loop),
        own_(std::move(own)),
        before_(context.state),
        always_(context.always) {}

  void build() {
    while (!try_turn()) {
    }
    close();
    context_.always = always_;
    const Expr has_returned = context_.state.variables.at(context_.calls.back().has_returned)[0];
    branch(context_, has_returned, [&] { jump(context_, "return"); }, [] {});
    context_.state.variables.at(context_.calls.back().has_returned)[0] = context_.boolean(false);
  }

 private:
  static Expr& at(State& state, const Place& place) { return state.variables.at(place.first)[place.second]; }

  // An induction variable that ends with the loop is computed from the counter, and need not be carried.
  bool is_carried(const Place& place, const Slot& slot) const { return !slot.step || !own_.contains(place.first); }

  void begin_turn() {
    counter_ = graph_.counter(count_.value_or(graph_.integer(ir::endless)));
    State& state = context_.state = before_;
    context_.always = always_;
    std::size_t number = 0;
    if (is_guarded_) state.guard = graph_.carried(counter_, number++, DType::boolean);
    for (const auto& [place, slot] : slots_) {
      const Expr initial = graph_.cast(at(state, place), DType::int64);
      at(state, place) = slot.step ? graph_.add(initial, graph_.mul(counter_, *slot.step))
                                   : graph_.carried(counter_, number, slot.type);
      number += is_carried(place, slot) ? 1 : 0;
    }
    for (Facts* facts : {&state.facts, &context_.always}) facts->add_not_negative({graph_, counter_});
  }

  // Lifts the body once. Returns false if that changed the assumptions, so that it must be lifted again.
  bool try_turn() {
    begin_turn();
    const State start = context_.state;
    context_.calls.back().targets.push_back({.is_loop = true, .is_unrolled = false});
    std::optional<Expr> count;
    if (loop_.text != "do") {
      const Expr condition = condition_of(context_, loop_);
      if (context_.state.variables == start.variables) count = count_from(condition);
      if (count && count == count_) {
        for (Facts* facts : {&context_.state.facts, &context_.always}) facts->learn(graph_, condition, true);
      } else {
        leave_unless(context_, condition);
      }
    }
    run_body(context_, loop_);
    if (loop_.text == "do" && context_.is_reached()) leave_unless(context_, condition_of(context_, loop_));
    going_on_ = context_.state;
    const bool has_breaks = !target_of(context_).breaks.empty();
    for (const State& each : std::views::reverse(target_of(context_).breaks)) join(context_, each);
    context_.calls.back().targets.pop_back();

    const bool has_new_slots = update_slots(start);
    return !has_new_slots && !update_steps(start) && std::exchange(count_, count) == count &&
           std::exchange(is_guarded_, has_breaks) == has_breaks;
  }

  bool update_slots(State start) {
    bool changed = false;
    for (const auto& [variable, parts] : before_.variables) {
      for (std::size_t k = 0; k < parts.size(); ++k) {
        const Place place{variable, k};
        const Expr next = at(context_.state, place);
        if (next == at(start, place) || (slots_.contains(place) && slots_.at(place).step)) continue;
        const auto [entry, is_new] = slots_.try_emplace(place, Slot{graph_[parts[k]].type});
        // A part stays wide only if every value assigned to it is wide.
        const bool narrows = entry->second.type == DType::int64 && graph_[next].type != DType::int64;
        if (narrows) entry->second.type = graph_[next].type;
        changed = changed || is_new || narrows;
      }
    }
    if (changed) forget_steps();
    return changed;
  }

  void forget_steps() {
    for (auto& [place, slot] : slots_) slot.step.reset();
    count_.reset();
  }

  bool update_steps(State start) {
    bool changed = false;
    for (auto& [place, slot] : slots_) {
      if (!slot.may_step || graph_.as_integer(going_on_.guard) == 0) continue;
      const std::optional<Expr> step = step_of(at(start, place), at(going_on_, place));
      changed = changed || step != slot.step;
      slot.may_step = !slot.step || step == slot.step;
      slot.step = slot.may_step ? step : std::nullopt;
    }
    if (changed) count_.reset();
    return changed;
  }

  // An induction variable's step. A large one, or any but 1 in a uint, is rejected: the value may be meant to wrap.
  std::optional<Expr> step_of(Expr now, Expr next) const {
    const DType type = graph_[now].type;
    if ((type != DType::int32 && type != DType::uint32 && type != DType::int64 && type != DType::uint64))
      return std::nullopt;
    if (graph_[next].type != type && graph_[next].type != DType::int64) return std::nullopt;
    if (graph_[next].type != type) now = graph_.cast(now, DType::int64);
    const Polynomial difference = Polynomial(graph_, next) - Polynomial(graph_, now);
    Expr step = graph_.integer(0);
    for (const auto& [factors, coefficient] : difference.terms()) {
      if (factors.size() > 1 || std::abs(coefficient) > max_step || (!factors.empty() && !graph_.is_size(factors[0])))
        return std::nullopt;
      step = graph_.add(step, graph_.mul(factors.empty() ? graph_.integer(1) : graph_.cast(factors[0], DType::int64),
                                         graph_.integer(coefficient)));
    }
    return type != DType::uint32 || graph_.as_integer(step) == 1 ? std::optional(step) : std::nullopt;
  }

  // The trip count, if the condition gives the same one for all work-items.
  std::optional<Expr> count_from(Expr condition) const {
    const ir::Node& node = graph_[condition];
    if ((node.op != Op::lt && node.op != Op::le) || graph_[node.operands[0]].type != DType::int64) return std::nullopt;
    const Polynomial room =
        Polynomial(graph_, node.operands[1]) - Polynomial(graph_, node.operands[0]) + (node.op == Op::le ? 1 : 0);
    const auto [rate, first] = room.divided(graph_, counter_);
    const std::int64_t step = -rate.as_constant().value_or(0);
    const Expr distance = first.as_expr(graph_);
    if (step <= 0 || !graph_.is_size(distance)) return std::nullopt;
    return graph_.apply(
        Op::maximum,
        {graph_.apply(Op::floor_div, {graph_.add(distance, graph_.integer(step - 1)), graph_.integer(step)}),
         graph_.integer(0)});
  }

  void close() {
    std::vector<Expr> initial;
    std::vector<Expr> next;
    std::vector<Place> places;
    if (is_guarded_) {
      initial.push_back(before_.guard);
      next.push_back(going_on_.guard);
    }
    for (const auto& [place, slot] : slots_) {
      if (!is_carried(place, slot)) continue;
      places.push_back(place);
      initial.push_back(graph_.cast(at(before_, place), slot.type));
      next.push_back(graph_.cast(at(context_.state, place), slot.type));
    }
    context_.state = before_;
    if (places.empty()) return;
    const std::vector<Expr> results =
        is_guarded_ ? ir::guarded_loop(graph_, counter_, initial, next) : graph_.loop(counter_, initial, next);
    for (std::size_t k = 0; k < places.size(); ++k)
      at(context_.state, places[k]) = results[results.size() - places.size() + k];
  }

  Context& context_;
  ir::Graph& graph_;
  const Syntax& loop_;
  std::set<std::int64_t> own_;  // The variables that end with the loop.
  State before_;
  Facts always_;

  std::map<Place, Slot> slots_;
  std::optional<Expr> count_;
  bool is_guarded_ = false;

  Expr counter_{};
  State going_on_{};  // The state at the end of an iteration, of the work-items that have not left.
};

}  // namespace

void execute_loop(Context& context, const Syntax& loop) {
  const State outside = context.state;
  execute(context, loop.children[0]);
  if (try_to_unroll(context, loop)) return;
  std::set<std::int64_t> own;
  for (const auto& [variable, parts] : context.state.variables) {
    if (!outside.variables.contains(variable)) own.insert(variable);
  }
  LoopBuilder(context, loop, std::move(own)).build();
}

}  // namespace weft::opencl_c
