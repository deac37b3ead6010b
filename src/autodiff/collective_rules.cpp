#include "autodiff/collective_rules.hpp"

#include "autodiff/matrix_rules.hpp"
#include "autodiff/scalar_rules.hpp"
#include "base/errors.hpp"

namespace weft::autodiff {
namespace {

using ir::Reduction;

// How a reduction groups the elements of its source.
struct Grouping {
  std::function<ArrayId(Reduction, ArrayId)> reduce;
  std::function<Term(ArrayId)> spread;  // The number of an element's own group.
};

class TangentRules {
 public:
  TangentRules(Builder& builder, const ir::Definition& definition, const TangentOf& tangent_of)
      : b_(builder), results_(definition.results), tangent_of_(tangent_of) {}

  Arrays operator()(const ir::Reduce& reduce) {
    return {reduced(reduce.kind, reduce.source, results_[0], along(reduce.source, reduce.first_axis, reduce.end_axis))};
  }

  Arrays operator()(const ir::NthElement& nth) {
    const int rank = static_cast<int>(b_.shape_of(nth.source).size());
    const Grouping rows = along(nth.source, rank - 1, rank);
    return {chosen(nth.source, results_[0], rows), chosen(nth.source, results_[1], rows)};
  }

  Arrays operator()(ir::Scan scan) {
    const ArrayId source = scan.source;
    if (scan.kind == Reduction::sum) return linear(scan);
    const Expr extent = b_.shape_of(source)[scan.axis];
    scan.source = records(source, scan.axis, scan.backwards ? b_.term(extent) : Term(-1));
    scan.kind = scan.backwards ? Reduction::min : Reduction::max;
    return {taken(source, scan.axis, b_.element(b_.like(scan.source, scan)))};
  }

  Arrays operator()(const ir::Sort& sort) {
    const Shape shape = b_.shape_of(sort.source);
    const ArrayId order = b_.program.define(ir::Sort{sort.source, true}, {DType::int64}, shape)[0];
    return {taken(sort.source, shape.size() - 1, b_.element(order))};
  }

  Arrays operator()(const ir::Segmented& segmented) {
    using enum ir::Segmented::Action;
    const auto again = [&](ir::Segmented::Action action, Reduction kind, ArrayId source, DType type) {
      return b_.program.define(ir::Segmented{action, source, segmented.offsets, kind}, {type},
                               b_.shape_of(results_[0]))[0];
    };
    const ArrayId source = segmented.source;
    const Grouping segments{[&](Reduction kind, ArrayId x) { return again(reduce, kind, x, b_.type_of(x)); },
                            [&](ArrayId by_segment) { return element_by_segment(b_, segmented, by_segment); }};
    if (segmented.action == reduce) return {reduced(segmented.kind, source, results_[0], segments)};
    if (segmented.action == sort)
      return {
          taken(source, 0, b_.element(again(order, {}, source, DType::int64)) + segments.spread(segmented.offsets))};
    if (segmented.kind == Reduction::sum) return linear(segmented);
    return {taken(source, 0, b_.element(again(scan, Reduction::max, records(source, 0, -1), DType::int64)))};
  }

  Arrays operator()(const ir::Scatter& scatter) {
    if (scatter.kind == Reduction::sum) return linear(scatter);
    const auto at_positions = [&](ArrayId array) {
      return b_.load(array, {b_.element(scatter.positions).expr()}, {Edge::zero});
    };
    const Term keeps = b_.element(scatter.base) == b_.element(results_[0]);
    const Term wins = b_.element(scatter.values) == at_positions(results_[0]);
    const auto summed = [&](const Term& base, const Term& values) {
      const ArrayId kept = b_.map(b_.shape_of(scatter.base), where(keeps, base, 0));
      const ArrayId added = b_.map(b_.shape_of(scatter.values), where(wins, values, 0));
      return b_.element(b_.like(kept, ir::Scatter{Reduction::sum, kept, scatter.positions, added}));
    };
    const Term one = b_.term(b_.graph.number(b_.type_of(scatter.base), 1));
    const Term ties = summed(one, one);
    const Term total = summed(b_.element(tangent(scatter.base)), b_.element(tangent(scatter.values)));
    return {b_.map(b_.shape_of(scatter.base), total / ties)};
  }

  Arrays operator()(const ir::Update& update) { return linear(update); }
  Arrays operator()(const ir::UpdateAt& update) { return linear(update); }
  Arrays operator()(const ir::Fourier& fourier) { return linear(fourier); }

  Arrays operator()(const ir::Contract& contract) {
    std::optional<Term> sum;
    for (const std::size_t side : {0, 1}) {
      if (!tangent_of_(contract.operands.at(side))) continue;
      ir::Contract part = contract;
      part.operands.at(side) = tangent(contract.operands.at(side));
      const Term product = b_.element(b_.like(results_[0], part));
      sum = sum ? *sum + product : product;
    }
    return {b_.map(b_.shape_of(results_[0]), *sum)};
  }

  Arrays operator()(const ir::Factorise& factorise) {
    return tangents_of_factors(b_, factorise, results_, tangent(factorise.source));
  }

  Arrays operator()(const ir::Native& native) const {
    b_.refuse_derivative(fmt::format("OpenCL C that is not lifted ({})", native.reason));
  }

  template <class Other>
  Arrays operator()(const Other& /*operation*/) const {
    bug("a definition that is no collective operation on floats is given to their rules");
  }

 private:
  ArrayId tangent(ArrayId array) {
    const Tangent given = tangent_of_(array);
    return given ? *given : b_.zeros_like(array);
  }

  Arrays linear(ir::Operation operation) {
    for (ArrayId* source : ir::references_of(operation).sources) {
      if (is_float(b_.type_of(*source))) *source = tangent(*source);
    }
    return {b_.like(results_[0], std::move(operation))};
  }

  Grouping along(ArrayId source, int first_axis, int end_axis) {
    Position kept = b_.program.identity(b_.shape_of(source));
    kept.erase(kept.begin() + first_axis, kept.begin() + end_axis);
    return {[=, this](Reduction kind, ArrayId x) { return b_.reduce(kind, x, first_axis, end_axis); },
            [=, this](ArrayId by_group) { return b_.load(by_group, kept); }};
  }

  ArrayId reduced(Reduction kind, ArrayId source, ArrayId result, const Grouping& groups) {
    if (kind == Reduction::sum) return groups.reduce(kind, tangent(source));
    return kind == Reduction::product ? multiplied(source, groups) : chosen(source, result, groups);
  }

  ArrayId weighted(ArrayId source, const Term& weight, const Grouping& groups) {
    const Shape shape = b_.shape_of(source);
    const Term product = zero_or_product(b_.element(b_.map(shape, weight)), b_.element(tangent(source)));
    return groups.reduce(Reduction::sum, b_.map(shape, product));
  }

  // The result is one of the group's elements. Those that tie share in it equally, and NaN gives NaN.
  ArrayId chosen(ArrayId source, ArrayId result, const Grouping& groups) {
    const Term matches = (b_.element(source) == groups.spread(result)).as(b_.type_of(source));
    const ArrayId ties = groups.reduce(Reduction::sum, b_.map(b_.shape_of(source), matches));
    return weighted(source, matches * groups.spread(b_.map(b_.shape_of(ties), 1 / b_.element(ties))), groups);
  }

  // The product of the others, with no division by 0. One other 0 stays a factor, for the second derivative.
  ArrayId multiplied(ArrayId source, const Grouping& groups) {
    const auto over_group = [&](Reduction kind, const Term& value) {
      return groups.spread(groups.reduce(kind, b_.map(b_.shape_of(source), value)));
    };
    const Term x = b_.element(source);
    const Term factor = where(x == 0, 1, x);
    const Term zero = where(x == 0, x, 0);
    const Term counted = (x == 0).as(DType::int64);
    const Term other_zeros = over_group(Reduction::sum, counted) - counted;
    const Term rest = where(other_zeros == 1, over_group(Reduction::sum, zero) - zero, (other_zeros == 0).as(x.type()));
    return weighted(source, over_group(Reduction::product, factor) / factor * rest, groups);
  }

  // The position of each element that equals the running extreme, and `otherwise` elsewhere.
  ArrayId records(ArrayId source, std::size_t axis, const Term& otherwise) {
    const Shape shape = b_.shape_of(source);
    const Term x = b_.element(source);
    return b_.map(
        shape, where((x == b_.element(results_[0])) | (x != x), b_.term(b_.program.identity(shape)[axis]), otherwise));
  }

  ArrayId taken(ArrayId source, std::size_t axis, const Term& from) {
    const Shape shape = b_.shape_of(source);
    Position position = b_.program.identity(shape);
    position[axis] = from.expr();
    ir::EdgeRules edges;
    edges.at(axis) = Edge::zero;
    return b_.map(shape, b_.load(tangent(source), position, edges));
  }

  Builder& b_;
  const Arrays& results_;
  const TangentOf& tangent_of_;
};

}  // namespace

Arrays tangents_of(Builder& builder, const ir::Definition& definition, const TangentOf& tangent_of) {
  return std::visit(TangentRules(builder, definition, tangent_of), definition.operation);
}

Term element_by_segment(Builder& builder, const ir::Segmented& segmented, ArrayId by_segment) {
  const ir::Segmented owning{ir::Segmented::Action::owners, segmented.offsets, segmented.offsets};
  const ArrayId owners = builder.program.define(owning, {DType::int32}, builder.shape_of(segmented.source))[0];
  return builder.load(by_segment, {builder.element(owners).as(DType::int64).expr()}, {Edge::zero});
}

}  // namespace weft::autodiff
