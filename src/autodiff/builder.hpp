// Adding definitions at the end of a program.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ir/program.hpp"
#include "ir/term.hpp"

namespace weft::autodiff {

using ir::apply;
using ir::ArrayId;
using ir::Expr;
using ir::Op;
using ir::Shape;
using ir::Term;

using Arrays = std::vector<ArrayId>;
using Position = std::vector<Expr>;
using Places = std::vector<std::size_t>;  // In the program's table of definitions.

/// What a loop's body gives: the next carried arrays, and then any rows to join.
struct Iteration {
  Arrays yields;
  std::optional<Expr> stop{};
};

class Builder {
 public:
  /// The innermost open region began at `opened`.
  Builder(ir::Program& built, std::size_t opened) : program(built), graph(built.graph), opened_(opened) {}

  ir::Program& program;
  ir::Graph& graph;

  // These two give copies, as the program's tables grow.
  Shape shape_of(ArrayId array) const { return program[array].shape; }
  ir::Definition definition(std::size_t place) const { return program.definitions[place]; }
  DType type_of(ArrayId array) const { return program[array].type; }

  Term term(Expr expr) { return {graph, expr}; }
  Term integer(std::int64_t value) { return term(graph.integer(value)); }
  Term index(std::size_t axis) { return term(graph.index(axis)); }
  Term count_of(std::span<const Expr> extents);
  Term load(ArrayId array, Position position, const ir::EdgeRules& edges = {});
  /// The element at the index of a Map of the array's shape.
  Term element(ArrayId array);
  /// The sum of `value` over the iterations of a counter's loop.
  Term sum_over(Expr counter, const Term& value);
  /// A constant, or a variable that a Let sets.
  Term let(const Term& value);

  Arrays maps(const Shape& shape, std::vector<Expr> values);
  /// As `maps`, but a mere copy is the array that it copies.
  ArrayId map(const Shape& shape, const Term& value);
  ArrayId zeros(DType type, const Shape& shape) { return maps(shape, {graph.number(type, 0)})[0]; }
  ArrayId zeros_like(ArrayId array) { return zeros(type_of(array), shape_of(array)); }
  /// The array, under extents that equal its own in the run.
  ArrayId fitted(ArrayId array, const Shape& shape);
  ArrayId as_vector(ArrayId array);
  /// A definition whose one result has the model's type and shape.
  ArrayId like(ArrayId model, ir::Operation operation);
  ArrayId reduce(ir::Reduction kind, ArrayId source, int first_axis, int end_axis);

  /// `free_axes` has for each carried array, or for the first few, the axes whose extents may change.
  Arrays loop(const Term& count, const Arrays& initial, std::vector<ir::AxisSet> free_axes,
              const std::function<Iteration(const Term& index, const Arrays& carried)>& body);
  Arrays branch(const Term& condition, const std::function<Arrays(std::size_t arm)>& arm);

  /// The definitions that are made between these two calls, but for those in regions.
  std::size_t mark() const { return program.top_level.size(); }
  Places since(std::size_t marked) const;

  bool is_in_open_region(std::size_t place) const;
  /// Moves the definitions since the mark to where an earlier one of the open region stands, and drops that one. The
  /// last of them takes over its results, in place of `copies`.
  void supersede(std::size_t place, std::size_t marked, const Arrays& copies);

  /// Names the present location.
  [[noreturn]] void refuse_derivative(std::string_view of_what) const;

 private:
  Expr computed(DType type = DType::int64) { return program.declare({ir::Variable::Kind::computed, "", type}); }
  ir::Region region(const std::function<Arrays()>& contents);

  std::size_t opened_;
};

/// For each array that a loop carries.
std::vector<ir::AxisSet> free_axes_of(const ir::Program& program, const ir::Loop& loop);

/// The roots with some nodes replaced. A counter may be among those. Every other loop gets a new counter.
std::vector<Expr> replaced(ir::Graph& graph, std::span<const Expr> roots,
                           const std::function<std::optional<Expr>(Expr old, std::span<const Expr> operands)>& rule);

template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

template <class T>
std::vector<T> part_of(const std::vector<T>& whole, std::size_t first, std::size_t count) {
  const auto part = std::span(whole).subspan(first, count);
  return {part.begin(), part.end()};
}

}  // namespace weft::autodiff
