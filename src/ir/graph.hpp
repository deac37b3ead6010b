// The scalar language: an arena of immutable expression nodes.
//
// An expression is a function of the index of the element being computed. Equal expressions are one node, and a node's
// operands are made before it. Structure has no statements and no order; it is made of these nodes:
//
//   constant                            payload: the value
//   variable                            payload: which of the program's variables
//   index                               payload: an axis of whichever array is being computed
//   load(position on each axis...)      payload: the array, and each axis's edge rule if it has one.
//                                       Without a rule, the position must be in range.
//   counter(count)                      0, 1, ... count - 1. The node is the identity of its loop.
//   carried(counter)                    payload: a slot. Its value at the start of the iteration.
//   loop(counter, initial..., next...)  Binds the counter and its carried values. It has no value of its own.
//   result(loop)                        payload: a slot. Its value after the last iteration.
//
// A node is inside a loop exactly when it depends on that loop's counter, so invariants are hoisted by definition.
// A count is the same for all elements; guard.hpp tells how each can end the loop for itself.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "ir/op.hpp"
#include "ir/scalar.hpp"
#include "weft/edge.hpp"

namespace weft::ir {

enum class Expr : std::uint32_t {};
enum class ArrayId : std::uint32_t {};
enum class VariableId : std::uint32_t {};

/// An identifier's place in its table.
template <class Id>
  requires std::is_enum_v<Id>
constexpr std::size_t slot(Id id) {
  return static_cast<std::size_t>(id);
}

constexpr int max_rank = 8;

/// A bit for each axis.
using AxisSet = std::uint32_t;
constexpr AxisSet axis_bit(std::size_t axis) { return AxisSet{1} << axis; }

using EdgeRules = std::array<std::optional<Edge>, max_rank>;

struct Node {
  Op op;
  DType type;
  Bits payload = 0;
  std::vector<Expr> operands;

  // What follows is derived from the above.
  AxisSet axes = 0;         // The axes whose `index` it depends on.
  std::vector<Expr> loops;  // The counters of the loops that it is inside, in ascending order.
  std::uint32_t depth = 0;  // The longest path to a leaf.
  std::uint32_t terms = 0;  // For a size (see Graph::is_size) its number of nodes as a tree; otherwise 0.

  ArrayId array() const { return static_cast<ArrayId>(static_cast<std::uint32_t>(payload)); }
  EdgeRules edges() const;
  bool has_edges() const { return payload >> 32 != 0; }

  Expr counter() const { return operands.front(); }
  std::size_t slots() const { return operands.size() / 2; }
  std::span<const Expr> initial() const { return std::span(operands).subspan(1, slots()); }
  std::span<const Expr> next() const { return std::span(operands).subspan(1 + slots()); }
};

/// Makes nodes, folding and sharing them as it goes. No fold changes a result. References to nodes stay valid.
class Graph {
 public:
  const Node& operator[](Expr expr) const { return nodes_[slot(expr)]; }
  std::size_t size() const { return nodes_.size(); }

  Expr constant(DType type, Bits value) { return make(Op::constant, type, value, {}); }
  Expr integer(std::int64_t value) { return constant(DType::int64, to_bits(value)); }
  /// A number converted to the type.
  Expr number(DType type, double value) { return constant(type, convert(to_bits(value), DType::float64, type)); }
  Expr variable(VariableId id, DType type) { return make(Op::variable, type, slot(id), {}); }
  Expr index(std::size_t axis) { return make(Op::index, DType::int64, axis, {}); }
  Expr load(ArrayId array, DType type, std::vector<Expr> position, const EdgeRules& edges = {});

  /// An arithmetic operation other than a conversion.
  Expr apply(Op op, std::vector<Expr> operands);
  Expr cast(Expr value, DType type) { return make(Op::cast, type, 0, {value}); }
  Expr add(Expr a, Expr b) { return apply(Op::add, {a, b}); }
  Expr sub(Expr a, Expr b) { return apply(Op::sub, {a, b}); }
  Expr mul(Expr a, Expr b) { return apply(Op::mul, {a, b}); }
  Expr select(Expr condition, Expr a, Expr b) { return apply(Op::select, {condition, a, b}); }

  /// The counter of a new loop.
  Expr counter(Expr count) { return make(Op::counter, DType::int64, counters_++, {count}); }
  Expr carried(Expr counter, std::size_t which, DType type) { return make(Op::carried, type, which, {counter}); }
  /// Closes the loop and gives its results.
  std::vector<Expr> loop(Expr counter, std::span<const Expr> initial, std::span<const Expr> next);

  /// Any node, from its parts.
  Expr make(Op op, DType type, Bits payload, std::vector<Expr> operands);
  /// A node like `model` over other operands.
  Expr remake(const Node& model, std::vector<Expr> operands) {
    return make(model.op, model.type, model.payload, std::move(operands));
  }

  std::optional<std::int64_t> as_integer(Expr expr) const;

  /// A size is short integer arithmetic on constants and variables. The host and every device agree on it exactly.
  bool is_size(Expr expr) const { return (*this)[expr].terms > 0; }

 private:
  void derive(Node& node, Expr self) const;

  std::deque<Node> nodes_;
  std::unordered_multimap<std::size_t, Expr> by_hash_;
  Bits counters_ = 0;
};

}  // namespace weft::ir
