#include "ir/interpreter.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/errors.hpp"
#include "ir/edges.hpp"
#include "ir/guard.hpp"

namespace weft::ir {

std::int64_t evaluate_size(const Graph& graph, Expr size, const Frame& frame) {
  const Node& node = graph[size];
  if (node.op == Op::constant) return from_bits<std::int64_t>(node.payload);
  if (node.op == Op::variable) return from_bits<std::int64_t>(frame.variables[node.payload]);
  // Every launch evaluates some, so the usual operations are spared the general dispatch.
  const auto operand = [&](std::size_t k) { return evaluate_size(graph, node.operands[k], frame); };
  if (node.op == Op::select) return operand(operand(0) != 0 ? 1 : 2);
  if (node.type == DType::int64) {
    if (node.op == Op::add) return from_bits<std::int64_t>(to_bits(operand(0)) + to_bits(operand(1)));
    if (node.op == Op::sub) return from_bits<std::int64_t>(to_bits(operand(0)) - to_bits(operand(1)));
    if (node.op == Op::minimum) return std::min(operand(0), operand(1));
    if (node.op == Op::maximum) return std::max(operand(0), operand(1));
  }
  std::array<Bits, 3> values{};
  std::ranges::transform(node.operands, values.begin(),
                         [&](Expr each) { return to_bits(evaluate_size(graph, each, frame)); });
  const DType type = graph[node.operands.back()].type;
  return from_bits<std::int64_t>(evaluate(node.op, type, node.type, values));
}

Point evaluate_shape(const Graph& graph, std::span<const Expr> shape, const Frame& frame) {
  Point extents{};
  std::ranges::transform(shape, extents.begin(), [&](Expr extent) { return evaluate_size(graph, extent, frame); });
  return extents;
}

// Gives each node a register. A loop has a row of them: its counter, its carried values, and room for the next ones.
// Counters, carried values and results are names for those and need no instruction.
struct Interpreter::Compiler {
  const Graph& graph;
  Schedule order;
  std::size_t used;
  std::unordered_map<Expr, std::size_t> registers;

  std::vector<Instruction> compile(const std::vector<Expr>& block) {
    std::vector<Instruction> code;
    for (const Expr expr : block) {
      const Node& node = graph[expr];
      if (node.op == Op::carried || node.op == Op::result) {
        registers[expr] = registers.at(node.operands[0]) + 1 + node.payload;
      } else if (node.op != Op::counter) {
        code.push_back(compile(expr, node));
      }
    }
    return code;
  }

  Instruction compile(Expr expr, const Node& node) {
    Instruction instruction{&node, node.operands.empty() ? node.type : graph[node.operands.back()].type, used};
    registers[expr] = used;
    used += node.op == Op::loop ? node.operands.size() : 1;
    if (node.op == Op::loop) {
      registers[node.counter()] = instruction.target;
      instruction.body = compile(order.body(node));
      instruction.is_guarded = is_guarded(graph, node);
    }
    for (const Expr operand : node.operands) instruction.sources.push_back(registers.at(operand));
    if (node.op == Op::loop) instruction.sources[0] = registers.at(graph[node.counter()].operands[0]);
    return instruction;
  }
};

struct Interpreter::Machine {
  const Frame& frame;
  const Point& position;
  std::span<Bits> registers;

  void execute(const std::vector<Instruction>& code) {
    for (const Instruction& instruction : code) {
      if (instruction.node->op == Op::loop) {
        repeat(instruction);
      } else {
        registers[instruction.target] = value_of(instruction);
      }
    }
  }

  Bits value_of(const Instruction& instruction) const {
    const Node& node = *instruction.node;
    const auto operand = [&](std::size_t k) {
      return k < instruction.sources.size() ? registers[instruction.sources[k]] : 0;
    };
    switch (node.op) {
      case Op::constant: return node.payload;
      case Op::variable: return frame.variables[node.payload];
      case Op::index: return to_bits(position.at(node.payload));
      case Op::load: return load(instruction);
      default: return evaluate(node.op, instruction.operand_type, node.type, {operand(0), operand(1), operand(2)});
    }
  }

  Bits load(const Instruction& instruction) const {
    const Node& node = *instruction.node;
    const StoredArray& array = frame[node.array()];
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < instruction.sources.size(); ++axis) {
      const std::int64_t extent = array.extents.at(axis);
      auto at = from_bits<std::int64_t>(registers[instruction.sources[axis]]);
      if (at < 0 || at >= extent) {
        const std::optional<Edge> rule = node.edges().at(axis);
        if (extent == 0 && at == 0) return 0;  // Where `resolve_edges` leaves a read whose value it discards.
        if (!rule) refuse("the program reads position {} of an axis of extent {}", at, extent);
        const std::optional<std::int64_t> resolved = resolve_edge(*rule, at, extent);
        if (!resolved) return 0;
        at = *resolved;
      }
      offset = offset * extent + at;
    }
    if (!frame.fetch) return read_element(node.type, array.data, offset);
    std::array<std::byte, sizeof(Bits)> element{};
    frame.fetch(element.data(), array.data, offset * size_of(node.type), size_of(node.type));
    return read_element(node.type, element.data(), 0);
  }

  void repeat(const Instruction& loop) {
    const std::size_t slots = loop.node->slots();
    const std::span<Bits> carried = registers.subspan(loop.target + 1, slots);
    const std::span<Bits> next = registers.subspan(loop.target + 1 + slots, slots);
    for (std::size_t k = 0; k < slots; ++k) carried[k] = registers[loop.sources[1 + k]];
    const auto count = from_bits<std::int64_t>(registers[loop.sources[0]]);
    for (std::int64_t iteration = 0; iteration < count && !(loop.is_guarded && carried[0] == 0); ++iteration) {
      if (count == endless && iteration == frame.max_iterations)
        refuse("a loop has not ended after {} iterations", iteration);
      registers[loop.target] = to_bits(iteration);
      execute(loop.body);
      for (std::size_t k = 0; k < slots; ++k) next[k] = registers[loop.sources[1 + slots + k]];
      std::ranges::copy(next, carried.begin());
    }
  }
};

Interpreter::Interpreter(const Graph& graph, std::span<const Expr> roots) {
  // The first registers are reserved for the roots' values.
  Compiler compiler{graph, schedule(graph, roots), roots.size(), {}};
  code_ = compiler.compile(compiler.order.top);
  for (const Expr root : roots) roots_.push_back(compiler.registers.at(root));
  register_count_ = compiler.used;
}

std::span<const Bits> Interpreter::run(const Frame& frame, const Point& position, std::vector<Bits>& registers) const {
  registers.resize(register_count_);
  Machine{frame, position, registers}.execute(code_);
  for (std::size_t k = 0; k < roots_.size(); ++k) registers[k] = registers[roots_[k]];
  return std::span(registers).first(roots_.size());
}

}  // namespace weft::ir
