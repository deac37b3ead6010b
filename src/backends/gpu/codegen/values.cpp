#include "backends/gpu/codegen/values.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "backends/gpu/codegen/operators.hpp"
#include "ir/guard.hpp"
#include "ir/traverse.hpp"

namespace weft::gpu {
namespace {

using ir::Expr;
using ir::Op;
using Action = std::function<void()>;

constexpr std::int64_t min_shared_count = 32;
constexpr std::size_t max_shared_values = 16;

struct NodeInfo {
  bool by_place = false;
  bool by_thread = false;
  bool is_loaded = false;  // It is a load, or is computed from a load in the same loop nest.
  bool is_kept = false;    // It is used outside the loop over places that computes it, so it needs an array.
  int segment = 0;
  std::string name;
};

// The loops that vary by place split a block of nodes into segments. Each segment prints the nodes that are the same
// for all places, and then one loop over the places for the rest.
class Printer {
 public:
  Printer(Text& text, const Printing& printing, std::span<const Expr> roots)
      : text_(text), printing_(printing), graph_(printing.graph), order_(ir::schedule(graph_, roots)) {
    find_variation(ir::post_order(graph_, roots));
    find_kept(order_.top, roots);
  }

  void print(const Action& tail) { print_block(order_.top, true, tail); }

  std::vector<std::string> names_of(std::span<const Expr> exprs) {
    std::vector<std::string> names;
    for (const Expr expr : exprs) {
      const bool is_unsigned = is_narrow(expr) && graph_[expr].type == DType::uint64;
      names.push_back(is_unsigned ? "(u64)(idx)" + facts_[expr].name : facts_[expr].name);
    }
    return names;
  }

 private:
  bool is_narrow(Expr expr) const { return printing_.narrowing.is_held_narrow(expr); }

  std::string type_of(Expr expr) const {
    return !is_narrow(expr) ? type_name(graph_[expr].type) : graph_[expr].type == DType::int64 ? "idx" : "uidx";
  }

  // A loop's carried values are taken to vary with everything that the loop reads.
  void find_variation(const std::vector<Expr>& nodes) {
    std::unordered_map<Expr, bool> carries_by_place;
    for (const Expr expr : std::views::reverse(nodes)) {
      const ir::Node& node = graph_[expr];
      if (node.op != Op::loop) continue;
      carries_by_place[node.counter()] =
          (node.axes & printing_.places.varying) != 0 ||
          std::ranges::any_of(node.loops, [&](Expr outer) { return carries_by_place[outer]; });
    }
    for (const Expr expr : nodes) {
      const ir::Node& node = graph_[expr];
      NodeInfo facts{.by_place = (node.axes & printing_.places.varying) != 0,
                     .by_thread = node.axes != 0 || node.op == Op::carried,
                     .is_loaded = node.op == Op::load};
      if (node.op == Op::carried || node.op == Op::loop) facts.by_place = carries_by_place[node.counter()];
      for (const Expr operand : node.operands) {
        facts.by_place = facts.by_place || facts_[operand].by_place;
        facts.by_thread = facts.by_thread || facts_[operand].by_thread;
        facts.is_loaded = facts.is_loaded || (facts_[operand].is_loaded && graph_[operand].loops == node.loops);
      }
      facts_[expr] = facts;
    }
  }

  void find_kept(const std::vector<Expr>& block, std::span<const Expr> used_last) {
    int segment = ++segments_;
    const auto use = [&](std::span<const Expr> values) {
      for (const Expr value : values)
        facts_[value].is_kept |= facts_[value].by_place && facts_[value].segment != segment;
    };
    for (const Expr expr : block) {
      const ir::Node& node = graph_[expr];
      use(node.op == Op::loop ? node.initial() : node.operands);
      facts_[expr].segment = segment;
      if (node.op != Op::loop || !facts_[expr].by_place) continue;
      find_kept(order_.body(node), node.next());
      segment = ++segments_;
    }
    use(used_last);
  }

  void print_block(const std::vector<Expr>& block, bool by_place, const Action& tail) {
    auto first = block.begin();
    for (auto at = first; at != block.end(); ++at) {
      if (graph_[*at].op != Op::loop || !facts_[*at].by_place) continue;
      print_loop(*at, {first, at});
      first = at + 1;
    }
    print_segment({first, block.end()}, by_place, tail);
  }

  void print_segment(std::span<const Expr> nodes, bool by_place, const Action& tail) {
    for (const Expr expr : nodes) {
      if (facts_[expr].by_place) continue;
      graph_[expr].op == Op::loop ? print_loop(expr, {}) : print_node(expr);
    }
    if (!by_place || printing_.places.varying == 0) return tail();
    for (const Expr expr : nodes) {
      if (facts_[expr].is_kept && needs_statement(graph_[expr])) facts_[expr].name = declare(type_of(expr), true);
    }
    text_.open("{}", printing_.places.loop);
    text_.add(printing_.places.prologue);
    for (const Expr expr : nodes) {
      if (facts_[expr].by_place) print_node(expr);
    }
    tail();
    text_.close();
  }

  static bool needs_statement(const ir::Node& node) { return node.op == Op::load || ir::is_arithmetic(node.op); }

  std::string fresh(char letter) { return fmt::format("{}{}", letter, names_++); }

  std::string declare(const std::string& type, bool by_place) {
    const std::string name = fresh('t');
    text_.line("{} {}{};", type, name, by_place ? fmt::format("[{}]", printing_.places.elements_per_thread) : "");
    return by_place ? name + "[u]" : name;
  }

  // Not `const`: Clang would try to evaluate a chain of those by every path through it, which can take for ever.
  std::string define(const std::string& type, const std::string& value) {
    std::string name = fresh('t');
    text_.line("{} {} = {};", type, name, value);
    return name;
  }

  void print_node(Expr expr) {
    const ir::Node& node = graph_[expr];
    NodeInfo& facts = facts_[expr];
    if (node.op == Op::counter) return;
    if (!needs_statement(node)) {
      facts.name = leaf(expr);
    } else if (facts.is_kept) {
      text_.line("{} = {};", facts.name, value_of(expr));
    } else {
      facts.name = define(type_of(expr), value_of(expr));
    }
  }

  std::string leaf(Expr expr) {
    const ir::Node& node = graph_[expr];
    switch (node.op) {
      case Op::constant: return literal(printing_.dialect, is_narrow(expr) ? DType::int32 : node.type, node.payload);
      case Op::variable:
        return node.type == DType::int64 ? variable_name(node.payload)
                                         : from_word(node.type, variable_name(node.payload));
      case Op::index: return fmt::format("at{}", node.payload);
      default: return slots_.at(node.operands[0])[node.payload];
    }
  }

  std::string value_of(Expr expr) {
    const ir::Node& node = graph_[expr];
    if (node.op == Op::load) return node.type == DType::boolean ? element_of(expr) + " != 0" : element_of(expr);
    const bool is_computed_narrow = printing_.narrowing.is_computed_narrow(expr);
    std::vector<std::string> operands = names_of(node.operands);
    for (std::size_t k = 0; const Expr operand : node.operands) {
      if (is_computed_narrow) operands[k] = facts_[operand].name;
      if (!is_computed_narrow && type_of(operand) == "idx") operands[k] = "(i64)" + operands[k];
      ++k;
    }
    const DType from = graph_[node.operands.back()].type;
    if (is_speculating_ && can_speculate(expr)) {
      text_.line("has_slipped |= {} < 0x1p-126F;", operands[0]);
      return fmt::format("rsqrt_of_normal({})", operands[0]);
    }
    return operation(printing_.dialect, node.op, from, node.type, operands, is_computed_narrow);
  }

  // A constant that is added in 64 bits becomes part of the instruction, so a stencil's reads share one address.
  std::string element_of(Expr load) {
    const ir::Node& node = graph_[load];
    std::string offset = facts_[node.operands[0]].name;
    if (printing_.load) return printing_.load(node, offset);
    if (const ir::Node& sum = graph_[node.operands[0]]; sum.op == Op::add && is_narrow(node.operands[0])) {
      const NodeInfo& start = facts_[sum.operands[0]];
      const std::optional<std::int64_t> step = graph_.as_integer(sum.operands[1]);
      if (step && *step <= max_narrow && *step >= -max_narrow &&
          (!start.by_place || start.segment == facts_[load].segment))
        offset = fmt::format("(i64)(idx){} + {}", start.name, *step);
    }
    return fmt::format("{}[{}]", array_name(node.array()), offset);
  }

  // `before` is the segment that precedes the loop.
  void print_loop(Expr expr, std::span<const Expr> before) {
    const ir::Node& loop = graph_[expr];
    const bool by_place = facts_[expr].by_place;
    const bool is_guarded = ir::is_guarded(graph_, loop);
    std::vector<std::string> slots;
    for (const Expr initial : loop.initial()) slots.push_back(declare(type_name(graph_[initial].type), by_place));
    slots_[expr] = slots_[loop.counter()] = slots;
    const std::string goes_on = is_guarded ? define_flag() : "";
    const auto assign = [&](std::span<const Expr> values) {
      std::vector<std::string> names = names_of(values);
      for (std::size_t k = 0; k < names.size(); ++k) {
        if (graph_[values[k]].op == Op::carried) names[k] = define(type_of(values[k]), names[k]);
      }
      for (std::size_t k = 0; k < names.size(); ++k) text_.line("{} = {};", slots[k], names[k]);
      if (is_guarded) text_.line("{0} = {0} | {1};", goes_on, slots[0]);
    };
    print_segment(before, by_place, [&] { assign(loop.initial()); });

    const std::string count = facts_[graph_[loop.counter()].operands[0]].name;
    const std::string counter = facts_[loop.counter()].name = fresh('k');
    const Action step = [&] { assign(loop.next()); };
    if (const std::vector<Expr> shared = is_guarded ? std::vector<Expr>() : choose_shared(loop); !shared.empty())
      return print_shared_loop(loop, by_place, shared, step);
    text_.open("for ({3} {0} = 0; {0} < {1}{2}; ++{0})", counter, count, is_guarded ? " && " + goes_on : "",
               counter_type(loop));
    if (is_guarded) text_.line("{} = false;", goes_on);
    guards_ += is_guarded ? 1 : 0;
    print_block(order_.body(loop), by_place, step);
    guards_ -= is_guarded ? 1 : 0;
    text_.close();
  }

  // The counter reaches the count, which may be one more than its own bounds.
  std::string counter_type(const ir::Node& loop) const { return type_of(graph_[loop.counter()].operands[0]); }

  std::string define_flag() {
    std::string name = fresh('g');
    text_.line("bool {} = false;", name);
    return name;
  }

  // Picks the values to put in local memory: derived from loads, equal in all threads, and used by per-thread work.
  std::vector<Expr> choose_shared(const ir::Node& loop) {
    const std::vector<Expr>& body = order_.body(loop);
    const std::int64_t count = graph_.as_integer(graph_[loop.counter()].operands[0]).value_or(min_shared_count);
    if (printing_.sharing == nullptr || guards_ > 0 || count < min_shared_count || loop.axes == 0 ||
        std::ranges::any_of(body, [&](Expr expr) { return graph_[expr].op == Op::loop; })) {
      return {};
    }
    std::vector<Expr> shared;
    std::int64_t bytes = 0;
    const auto consider = [&](Expr value) {
      if (!is_common(value) || std::ranges::count(graph_[value].loops, loop.counter()) == 0 ||
          std::ranges::count(shared, value) > 0)
        return;
      shared.push_back(value);
      bytes += static_cast<std::int64_t>(size_of(graph_[value].type)) * printing_.sharing->threads;
    };
    for (const Expr expr : body) {
      if (!is_common(expr)) std::ranges::for_each(graph_[expr].operands, consider);
    }
    std::ranges::for_each(loop.next(), consider);
    if (shared.size() > max_shared_values || bytes > printing_.sharing->bytes_left) return {};
    printing_.sharing->bytes_left -= bytes;
    return shared;
  }

  bool is_common(Expr expr) { return facts_[expr].is_loaded && !facts_[expr].by_thread; }

  void print_shared_loop(const ir::Node& loop, bool by_place, const std::vector<Expr>& shared, const Action& step) {
    const Blanks names{{"k", facts_[loop.counter()].name},
                       {"count", facts_[graph_[loop.counter()].operands[0]].name},
                       {"K", counter_type(loop)}};
    text_.add(fill(R"(for (i64 first = 0; first < $count; first += THREADS) {
                      const i32 left = (i32)MIN($count - first, THREADS);
                      BARRIER();
                      if (THREAD < left) {
                      const $K $k = ($K)first + THREAD;)",
                   names));
    std::vector<Expr> rest;
    for (const Expr expr : order_.body(loop)) {
      if (!facts_[expr].by_thread) print_node(expr);
      if (!is_common(expr)) rest.push_back(expr);
    }
    std::vector<std::string> tables;
    for (const Expr value : shared) {
      tables.push_back(fresh('s'));
      printing_.sharing->declarations.line("LOCAL {} {}[THREADS];",
                                           is_narrow(value) ? type_of(value) : stored_type_name(graph_[value].type),
                                           tables.back());
      text_.line("{}[THREAD] = {};", tables.back(), facts_[value].name);
    }
    text_.add("}\nBARRIER();");
    const Action batch = [&] {
      text_.add(fill("for (i32 turn = 0; turn < left; ++turn) {\nconst $K $k = ($K)first + turn;", names));
      for (std::size_t k = 0; k < shared.size(); ++k)
        facts_[shared[k]].name = define(type_of(shared[k]), tables[k] + "[turn]");
      print_segment(rest, by_place, step);
      text_.close();
    };
    std::ranges::any_of(rest, [&](Expr expr) { return can_speculate(expr); }) ? speculate(loop, by_place, batch)
                                                                              : batch();
    text_.close();
  }

  bool can_speculate(Expr expr) const {
    return printing_.dialect.has_rsqrt_of_normal && graph_[expr].op == Op::rsqrt && graph_[expr].type == DType::float32;
  }

  // Three of the four instructions of `rsqrt_f32` are for subnormal numbers. A batch runs without them, and a thread
  // that has met one, or a zero, runs it again.
  void speculate(const ir::Node& loop, bool by_place, const Action& batch) {
    const std::vector<std::string> carried = slots_.at(loop.counter());
    std::vector<std::string> saved;
    for (const Expr initial : loop.initial()) saved.push_back(declare(type_name(graph_[initial].type), by_place));
    const auto copy = [&](const std::vector<std::string>& to, const std::vector<std::string>& from) {
      print_segment({}, by_place, [&] {
        for (std::size_t k = 0; k < to.size(); ++k) text_.line("{} = {};", to[k], from[k]);
      });
    };
    copy(saved, carried);
    text_.line("bool has_slipped = false;");
    is_speculating_ = true;
    batch();
    is_speculating_ = false;
    text_.open("if (has_slipped)");
    copy(carried, saved);
    text_.line("NO_UNROLL");
    batch();
    text_.close();
  }

  Text& text_;
  const Printing& printing_;
  const ir::Graph& graph_;
  ir::Schedule order_;
  std::unordered_map<Expr, NodeInfo> facts_;
  std::unordered_map<Expr, std::vector<std::string>> slots_;  // Carried variables, keyed by counter and by loop.
  int segments_ = 0;
  int names_ = 0;
  bool is_speculating_ = false;
  int guards_ = 0;  // The guarded loops around the code being printed. Threads diverge in them, so no barriers.
};

}  // namespace

void print_values(Text& text, const Printing& printing, std::span<const Expr> roots,
                  const std::function<void(std::span<const std::string>)>& use) {
  Printer printer(text, printing, roots);
  printer.print([&] { use(printer.names_of(roots)); });
}

std::string array_name(ir::ArrayId array) { return fmt::format("a{}", slot(array)); }
std::string variable_name(std::size_t which) { return fmt::format("p{}", which); }

}  // namespace weft::gpu
