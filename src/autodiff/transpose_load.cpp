#include "autodiff/transpose_load.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "ir/edges.hpp"
#include "ir/index/flat.hpp"
#include "ir/index/polynomial.hpp"
#include "ir/traverse.hpp"

namespace weft::autodiff {
namespace {

using ir::Polynomial;
using Bindings = std::map<Expr, Expr>;

// Consecutive axes of the array, whose row-major number is `step` times that of some iterators, plus the rest.
// An iterator is an index or a counter.
struct Equation {
  std::size_t first_axis;
  std::size_t end_axis;
  Expr position;
  std::optional<Edge> edge;
  std::vector<Expr> pivots{};  // The iterators that it is solved for.
  std::int64_t step = 1;
  Expr rest{};
  Polynomial least{};  // Of the position, over all the iterators.
  Polynomial most{};
};

// Of the positions that an edge rule has moved, those that land near one end of an axis.
enum class Border : std::uint8_t { none, head, tail };

class LoadTransposer {
 public:
  LoadTransposer(Builder& builder, Expr load, const Term& adjoint, Adjoints& adjoints)
      : b_(builder),
        graph_(builder.graph),
        load_(graph_[load]),
        shape_(builder.shape_of(load_.array())),
        value_(adjoint),
        adjoints_(adjoints) {}

  void run(const Shape& reader) {
    find_iterators(reader);
    list_equations();
    std::set<Expr> mentioned;
    if (!std::ranges::all_of(equations_, [&](Equation& each) { return solve(each, mentioned); })) return scatter();
    for (const Expr iterator : iterators_) {
      const auto solves = [&](const Equation& each) { return std::ranges::count(each.pivots, iterator) > 0; };
      if (std::ranges::none_of(equations_, solves)) free_.push_back(iterator);
    }
    if (add_as_window()) return;
    if (free_.empty()) value_ = b_.load(over_iterators(value_), iterators_);
    std::vector<Border> borders(equations_.size());
    add_pieces(borders, 0);
  }

 private:
  Term least_of(const Term& a, const Term& c) { return apply(Op::minimum, {a, c}); }
  Term most_of(const Term& a, const Term& c) { return apply(Op::maximum, {a, c}); }
  Term as_term(const Polynomial& polynomial) { return b_.term(polynomial.as_expr(graph_)); }
  Polynomial expanded(Expr expr) const { return {graph_, expr, ir::max_rank}; }
  bool varies(Expr expr) const { return graph_[expr].axes != 0 || !graph_[expr].loops.empty(); }
  Shape axes_of(const Equation& each) const {
    return part_of(shape_, each.first_axis, each.end_axis - each.first_axis);
  }

  Shape extents_of(const std::vector<Expr>& iterators) const {
    Shape extents;
    for (const Expr iterator : iterators) extents.push_back(extents_.at(iterator));
    return extents;
  }

  Term bound(const Term& value, const Bindings& bindings) {
    const auto rule = [&](Expr old, std::span<const Expr>) {
      return bindings.contains(old) ? std::optional(bindings.at(old)) : std::nullopt;
    };
    return b_.term(replaced(graph_, std::array{value.expr()}, rule)[0]);
  }

  // An array with an axis for each of the iterators. A 1 among them stands for an axis of that extent.
  ArrayId tabulated(const Term& value, const std::vector<Expr>& iterators) {
    const Shape shape = extents_of(iterators);
    Bindings bindings;
    for (std::size_t axis = 0; const Expr position : b_.program.identity(shape))
      bindings.emplace(iterators[axis++], position);
    bindings.erase(graph_.integer(1));
    return b_.map(shape, bound(value, bindings));
  }
  ArrayId over_iterators(const Term& value) { return tabulated(value, iterators_); }

  // Sums over the axes along which the same element is read.
  void find_iterators(const Shape& reader) {
    extents_.emplace(graph_.integer(1), graph_.integer(1));
    for (const Expr counter : load_.loops) {
      iterators_.push_back(counter);
      extents_.emplace(counter, most_of(b_.term(graph_[counter].operands[0]), 0).expr());
    }
    for (std::size_t axis = 0; axis < reader.size(); ++axis) {
      if (graph_.as_integer(reader[axis]) == 1) continue;
      iterators_.push_back(graph_.index(axis));
      extents_.emplace(iterators_.back(), reader[axis]);
    }
    const auto is_unused = [&](Expr each) {
      return graph_[each].op == Op::index && (graph_[each].axes & load_.axes) == 0;
    };
    if (std::ranges::none_of(iterators_, is_unused)) return;
    ArrayId sums = over_iterators(value_);
    for (auto end = static_cast<int>(iterators_.size()); end > 0; --end) {
      int first = end;
      while (first > 0 && is_unused(iterators_[first - 1])) --first;
      if (first < end) sums = b_.reduce(ir::Reduction::sum, sums, first, end);
      end = first;
    }
    std::erase_if(iterators_, is_unused);
    value_ = b_.load(sums, iterators_);
  }

  // Axes that a reshape has split get one equation.
  void list_equations() {
    const ir::EdgeRules edges = load_.edges();
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      const Expr position = load_.operands[axis];
      if (!equations_.empty() && !equations_.back().edge && !edges.at(axis)) {
        Equation& last = equations_.back();
        const std::optional<Expr> whole = ir::rejoin(graph_, last.position, position, shape_[axis]);
        if (whole || (graph_[last.position].op == Op::div && graph_.as_integer(shape_[axis]) == 1)) {
          last = {last.first_axis, axis + 1, whole.value_or(last.position)};
          continue;
        }
      }
      equations_.push_back({axis, axis + 1, position, edges.at(axis)});
    }
  }

  bool is_fixed(const Polynomial& polynomial) const {
    return std::ranges::none_of(polynomial.terms(), [&](const auto& term) {
      return std::ranges::any_of(term.first, [&](Expr factor) { return varies(factor); });
    });
  }

  // For several iterators that a reshape has joined.
  bool solve_for_run(Equation& equation, const std::vector<Expr>& unknowns) {
    const Polynomial rest = expanded(equation.position) - expanded(ir::flatten(graph_, unknowns, extents_of(unknowns)));
    if (unknowns.size() < 2 || !is_fixed(rest) || !graph_.is_size(rest.as_expr(graph_))) return false;
    equation.pivots = unknowns;
    equation.rest = rest.as_expr(graph_);
    equation.least = rest;
    equation.most = rest + expanded(b_.count_of(extents_of(unknowns)).expr()) - 1;
    return true;
  }

  // The pivot is the longest iterator that no earlier equation has.
  bool solve(Equation& equation, std::set<Expr>& mentioned) {
    std::vector<Expr> unknowns = iterators_;
    const std::vector<Expr> parts = ir::post_order(graph_, {&equation.position, 1});
    std::erase_if(unknowns, [&](Expr each) { return std::ranges::count(parts, each) == 0; });
    const std::set<Expr> earlier = mentioned;
    mentioned.insert(unknowns.begin(), unknowns.end());
    if (mentioned.size() == earlier.size() + unknowns.size() && solve_for_run(equation, unknowns)) return true;

    const auto length = [&](Expr each) {
      const std::int64_t if_unknown = graph_[each].op == Op::index ? 1 << 20 : 1;
      return graph_.as_integer(extents_.at(each)).value_or(if_unknown);
    };
    const Polynomial position = expanded(equation.position);
    Polynomial offset = position;
    Polynomial below;
    Polynomial above;
    for (const Expr unknown : unknowns) {
      const auto term = position.terms().find({unknown});
      if (term == position.terms().end()) return false;
      offset = offset - expanded(unknown) * term->second;
      Polynomial& reach = term->second < 0 ? below : above;
      reach = reach + (expanded(extents_.at(unknown)) - 1) * term->second;
      if (earlier.contains(unknown) || (!equation.pivots.empty() && length(equation.pivots[0]) >= length(unknown)))
        continue;
      equation.pivots = {unknown};
      equation.step = term->second;
    }
    if (!is_fixed(offset)) return false;
    const Polynomial moving = position - offset;
    if (!graph_.is_size(offset.as_expr(graph_))) offset = expanded(b_.let(as_term(offset)).expr());
    const Polynomial solved = equation.pivots.empty() ? 0 : expanded(equation.pivots[0]) * equation.step;
    equation.rest = (moving - solved + offset).as_expr(graph_);
    equation.least = offset + below;
    equation.most = offset + above;
    return true;
  }

  bool add_as_window() {
    std::vector<Expr> axes;
    Window window{};
    for (const Equation& each : equations_) {
      if (each.end_axis > each.first_axis + 1 || each.pivots.size() > 1 || each.edge || varies(each.rest)) return false;
      axes.push_back(each.pivots.empty() ? graph_.integer(1) : each.pivots[0]);
      window.start.push_back(each.rest);
      window.step.push_back(each.step);
    }
    if (!is_thin(b_.program, extents_of(axes), window.start, load_.array())) return false;
    window.values = tabulated(value_, axes);
    adjoints_.add(load_.array(), std::move(window));
    return true;
  }

  // How far the positions pass each end.
  Polynomial reach_before(const Equation& each) const { return each.least * -1; }
  Polynomial reach_after(const Equation& each) { return each.most - expanded(b_.count_of(axes_of(each)).expr()) + 1; }

  // Whether it reads each element once, and the transpose is the same rotation backwards.
  bool is_rotation(const Equation& each) {
    return each.edge == Edge::wrap && free_.empty() && load_.loops.empty() && !varies(each.rest) && each.step == 1 &&
           extents_of(each.pivots) == axes_of(each);
  }

  // The sum of the adjoints of all the reads at one position, which may lie beyond the ends. It has a number for each
  // equation.
  Term read_at(const std::vector<Term>& numbers) {
    Bindings bindings;
    for (const Expr iterator : free_) bindings.emplace(iterator, graph_.counter(extents_.at(iterator)));
    std::map<Expr, Edge> rules;  // For the pivots that may be out of range.
    Term is_read = b_.term(graph_.constant(DType::boolean, 1));
    for (std::size_t k = 0; const Equation& each : equations_) {
      const Term distance = (numbers[k++] - bound(b_.term(each.rest), bindings)) * (each.step < 0 ? -1 : 1);
      const Term stride = b_.integer(std::abs(each.step));
      is_read = is_read & ((each.pivots.empty() ? distance : apply(Op::mod, {distance, stride})) == 0);
      const bool is_whole = reach_before(each) == 0 && reach_after(each) == 0 && !varies(each.rest);
      const Expr number = apply(Op::floor_div, {distance, stride}).expr();
      const Shape extents = extents_of(each.pivots);
      const Position solved = ir::unflatten(graph_, number, extents);
      for (std::size_t j = 0; j < solved.size(); ++j) {
        const Expr pivot = each.pivots[j];
        bindings.emplace(pivot, solved[j]);
        if (!is_whole) rules.emplace(pivot, is_rotation(each) ? Edge::wrap : Edge::zero);
        if (!is_whole && graph_[pivot].op == Op::counter)
          is_read = is_read & b_.term(ir::in_range(graph_, number, b_.count_of(extents).expr()));
      }
    }
    Term total = where(is_read, bound(with_edges(rules), bindings), 0);
    for (const Expr iterator : std::views::reverse(free_)) total = b_.sum_over(bindings.at(iterator), total);
    return total;
  }

  // The adjoint, with a rule on each of its reads that such a pivot moves.
  Term with_edges(const std::map<Expr, Edge>& rules) {
    const auto rule = [&](Expr old, std::span<const Expr> position) -> std::optional<Expr> {
      const ir::Node& node = graph_[old];
      if (extents_.contains(old)) return old;
      if (node.op != Op::load) return std::nullopt;
      ir::EdgeRules edges = node.edges();
      for (std::size_t axis = 0; axis < position.size(); ++axis) {
        for (const Expr part : ir::post_order(graph_, position.subspan(axis, 1))) {
          if (!edges.at(axis) && rules.contains(part)) edges.at(axis) = rules.at(part);
        }
      }
      return graph_.load(node.array(), node.type, {position.begin(), position.end()}, edges);
    };
    return b_.term(replaced(graph_, std::array{value_.expr()}, rule)[0]);
  }

  // Chooses a border, or none, for each equation from the kth on.
  void add_pieces(std::vector<Border>& borders, std::size_t k) {
    if (k == borders.size()) return add_piece(borders);
    const Equation& each = equations_[k];
    const auto passes = [&](const Polynomial& reach) { return reach.as_constant().value_or(1) > 0; };
    const bool folds = each.edge && each.edge != Edge::zero && !is_rotation(each);
    const bool before = folds && passes(reach_before(each));
    const bool after = folds && passes(reach_after(each));
    const bool either = each.edge != Edge::clamp && (before || after);
    for (const auto& [border, is_needed] :
         {std::pair{Border::none, true}, {Border::head, before || either}, {Border::tail, after || either}}) {
      borders[k] = border;
      if (is_needed) add_pieces(borders, k + 1);
    }
  }

  // The start and the extent of a border. No position lands further from an end than it has passed one.
  std::pair<Term, Term> border_of(const Equation& each, Border border) {
    const Term extent = b_.term(shape_[each.first_axis]);
    const bool clamps = each.edge == Edge::clamp;
    const Term reach =
        clamps ? b_.integer(0) : most_of(most_of(as_term(reach_before(each)), as_term(reach_after(each))), 0);
    const Term head = b_.let(least_of(extent, reach + 1));
    if (border == Border::head) return {b_.integer(0), head};
    const Term tail = clamps ? head : b_.let(least_of(extent - head, reach + 1));
    return {extent - tail, tail};
  }

  // A counter, and the positions beyond the ends that it runs through.
  std::pair<Expr, Term> positions_beyond(const Equation& each, Border border) {
    const auto count = [&](const Polynomial& reach, Border end) {
      if ((each.edge == Edge::clamp && border != end) || reach.as_constant().value_or(1) <= 0) return b_.integer(0);
      return b_.let(most_of(least_of(as_term(reach), as_term(each.most - each.least + 1)), 0));
    };
    const Term before = count(reach_before(each), Border::head);
    const Term k = b_.term(graph_.counter((before + count(reach_after(each), Border::tail)).expr()));
    return {k.expr(), where(k < before, as_term(each.least) + k, as_term(each.most) - (k - before))};
  }

  void add_piece(const std::vector<Border>& borders) {
    Shape shape = shape_;
    Window window{{}, Position(shape.size(), graph_.integer(0)), std::vector<std::int64_t>(shape.size(), 1)};
    for (std::size_t k = 0; k < borders.size(); ++k) {
      if (borders[k] == Border::none) continue;
      const auto [start, extent] = border_of(equations_[k], borders[k]);
      window.start[equations_[k].first_axis] = start.expr();
      shape[equations_[k].first_axis] = extent.expr();
    }
    const Position index = b_.program.identity(shape);
    std::vector<Term> numbers;
    std::vector<Expr> counters;
    Term lands = b_.term(graph_.constant(DType::boolean, 1));
    for (const Equation& each : equations_) {
      const std::size_t axis = each.first_axis;
      const Border border = borders[numbers.size()];
      numbers.push_back(b_.term(ir::flatten(graph_, part_of(index, axis, each.end_axis - axis), axes_of(each))));
      if (border == Border::none) continue;
      const auto [counter, beyond] = positions_beyond(each, border);
      const Term landing = b_.term(ir::resolve_edge(graph_, *each.edge, beyond.expr(), shape_[axis]));
      lands = lands & (landing == numbers.back() + b_.term(window.start[axis]));
      counters.push_back(counter);
      numbers.back() = beyond;
    }
    Term total = where(lands, read_at(numbers), 0);
    if (counters.empty()) return adjoints_.add(load_.array(), total);
    for (const Expr counter : counters) total = b_.sum_over(counter, total);
    window.values = b_.map(shape, total);
    adjoints_.add(load_.array(), std::move(window));
  }

  void scatter() {
    Position position = load_.operands;
    Term is_inside = b_.term(graph_.constant(DType::boolean, 1));
    for (std::size_t axis = 0; axis < position.size(); ++axis) {
      const std::optional<Edge> edge = load_.edges().at(axis);
      if (edge == Edge::zero) is_inside = is_inside & b_.term(ir::in_range(graph_, position[axis], shape_[axis]));
      if (edge) position[axis] = ir::resolve_edge(graph_, *edge, position[axis], shape_[axis]);
    }
    const Term flat = where(is_inside, b_.term(ir::flatten(graph_, position, shape_)), -1);
    const ArrayId zeros = b_.zeros(load_.type, {b_.count_of(shape_).expr()});
    const ArrayId positions = b_.as_vector(over_iterators(flat));
    const ArrayId sums =
        b_.like(zeros, ir::Scatter{ir::Reduction::sum, zeros, positions, b_.as_vector(over_iterators(value_))});
    adjoints_.add(load_.array(), b_.load(sums, {ir::flatten(graph_, b_.program.identity(shape_), shape_)}));
  }

  Builder& b_;
  ir::Graph& graph_;
  const ir::Node& load_;
  Shape shape_;  // The array's.
  Term value_;   // The adjoint, by the iterators.
  Adjoints& adjoints_;
  std::vector<Expr> iterators_;
  std::vector<Expr> free_;  // Those that no equation is solved for.
  std::map<Expr, Expr> extents_;
  std::vector<Equation> equations_;
};

}  // namespace

void transpose_load(Builder& builder, const Shape& shape, Expr load, const Term& adjoint, Adjoints& adjoints) {
  LoadTransposer(builder, load, adjoint, adjoints).run(shape);
}

}  // namespace weft::autodiff
