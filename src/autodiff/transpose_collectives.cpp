// The transposes of the linear collective operations.
#include <algorithm>

#include "autodiff/collective_rules.hpp"
#include "autodiff/matrix_rules.hpp"
#include "autodiff/scalar_rules.hpp"
#include "ir/edges.hpp"

namespace weft::autodiff {
namespace {

class TransposeRules {
 public:
  TransposeRules(Builder& builder, const ir::Definition& definition, const Activity& is_active, Adjoints& adjoints)
      : b_(builder), result_(definition.results[0]), is_active_(is_active), adjoints_(adjoints) {}

  bool operator()(const ir::Reduce& reduce) {
    if (reduce.kind != ir::Reduction::sum) return false;
    Position kept = b_.program.identity(b_.shape_of(reduce.source));
    kept.erase(kept.begin() + reduce.first_axis, kept.begin() + reduce.end_axis);
    adjoints_.add(reduce.source, b_.load(seed(), kept));
    return true;
  }

  bool operator()(const ir::Scan& scan) {
    if (scan.kind != ir::Reduction::sum) return false;
    adjoints_.add(scan.source, b_.like(result_, ir::Scan{scan.kind, seed(), scan.axis, scan.segment, !scan.backwards}));
    return true;
  }

  bool operator()(const ir::Segmented& segmented) {
    if (segmented.kind != ir::Reduction::sum || segmented.action == ir::Segmented::Action::sort) return false;
    if (segmented.action == ir::Segmented::Action::reduce) {
      adjoints_.add(segmented.source, element_by_segment(b_, segmented, seed()));
      return true;
    }
    // These scans only run forwards, so the vector is turned round.
    const Shape shape = b_.shape_of(result_);
    const ArrayId offsets = b_.map(b_.shape_of(segmented.offsets), b_.term(shape[0]) - flipped(segmented.offsets));
    adjoints_.add(segmented.source,
                  flipped(b_.like(result_, ir::Segmented{segmented.action, b_.map(shape, flipped(seed())), offsets})));
    return true;
  }

  bool operator()(const ir::Scatter& scatter) {
    if (scatter.kind != ir::Reduction::sum) return false;
    const ArrayId adjoint = seed();
    adjoints_.add(scatter.base, adjoint);
    adjoints_.add(scatter.values, b_.load(adjoint, {b_.element(scatter.positions).expr()}, {Edge::zero}));
    return true;
  }

  bool operator()(const ir::Update& update) {
    const ArrayId adjoint = seed();
    const Shape shape = b_.shape_of(update.values);
    adjoints_.add(update.values,
                  b_.map(shape, element_in_window(b_, adjoint, {update.values, update.start, update.step})));
    if (!is_active_(update.base)) return true;
    if (is_thin(b_.program, shape, update.start, result_)) {
      adjoints_.add(update.base,
                    b_.like(result_, ir::Update{adjoint, b_.zeros_like(update.values), update.start, update.step}));
      return true;
    }
    Term is_written = b_.term(b_.graph.constant(DType::boolean, 1));
    for (std::size_t axis = 0; const Expr position : b_.program.identity(b_.shape_of(result_))) {
      const Term distance = b_.term(position) - b_.term(update.start[axis]);
      const Term step = b_.integer(update.step[axis]);
      const Expr is_within = ir::in_range(b_.graph, apply(Op::floor_div, {distance, step}).expr(), shape[axis++]);
      is_written = is_written & b_.term(is_within) & (apply(Op::mod, {distance, step}) == 0);
    }
    adjoints_.add(update.base, where(is_written, 0, b_.element(adjoint)));
    return true;
  }

  // Of the values for one position, only the last counts.
  bool operator()(const ir::UpdateAt& update) {
    const ArrayId adjoint = seed();
    const Shape shape = b_.shape_of(update.values);
    if (is_active_(update.values)) {
      const Term number = b_.term(b_.program.identity(shape)[0]) + 1;
      const ArrayId none = b_.zeros(DType::int64, {b_.count_of(b_.shape_of(result_)).expr()});
      const ArrayId writers = b_.like(none, ir::UpdateAt{none, update.positions, b_.map(shape, number)});
      const auto at_positions = [&](ArrayId flat) {
        return b_.load(flat, {b_.element(update.positions).expr()}, {Edge::zero});
      };
      adjoints_.add(update.values,
                    b_.map(shape, where(at_positions(writers) == number, at_positions(b_.as_vector(adjoint)), 0)));
    }
    adjoints_.add(update.base, b_.like(result_, ir::UpdateAt{adjoint, update.positions, b_.zeros_like(update.values)}));
    return true;
  }

  bool operator()(const ir::Fourier& fourier) {
    const Term length = b_.term(*(b_.shape_of(result_).rbegin() + 1)).as(b_.type_of(result_));
    const Term back = b_.element(b_.like(result_, ir::Fourier{seed(), !fourier.inverse}));
    adjoints_.add(fourier.source, fourier.inverse ? back / length : back * length);
    return true;
  }

  bool operator()(const ir::Contract& contract) {
    const ArrayId adjoint = seed();
    for (const std::size_t side : {0, 1}) {
      if (is_active_(contract.operands.at(side))) transpose(contract, side, adjoint);
    }
    return true;
  }

  bool operator()(const ir::Factorise& factorise) {
    if (factorise.kind != ir::Factorisation::solve) return false;
    adjoints_.add(factorise.source, adjoint_of_system(b_, factorise.source, result_, seed()));
    return true;
  }

  template <class Other>
  bool operator()(const Other& /*operation*/) const {
    return false;
  }

 private:
  ArrayId seed() { return adjoints_.take_or_zeros(result_); }
  bool is_unit(Expr extent) const { return b_.graph.as_integer(extent) == 1; }

  Term flipped(ArrayId vector) {
    const Shape shape = b_.shape_of(vector);
    return b_.load(vector, {(b_.term(shape[0]) - 1 - b_.term(b_.program.identity(shape)[0])).expr()});
  }

  // The operand's labels that the adjoint or the other operand has are the axes of another contraction. Along its other
  // labels it is broadcast, and a label that it has twice is a diagonal.
  void transpose(const ir::Contract& contract, std::size_t side, ArrayId adjoint) {
    ir::Contract back{{adjoint, contract.operands.at(1 - side)}, {std::vector<int>(), contract.labels.at(1 - side)}};
    const Shape other = b_.shape_of(back.operands[1]);
    for (int label = 0; label < std::ssize(b_.shape_of(result_)); ++label) back.labels[0].push_back(label);
    const auto is_shared = [&](int label) {
      bool is_found = label < std::ssize(back.labels[0]);
      for (std::size_t axis = 0; axis < other.size(); ++axis)
        is_found |= back.labels[1][axis] == label && !is_unit(other[axis]);
      return is_found;
    };
    std::map<int, int> numbers;
    std::map<int, Term> indices;
    Shape shape;
    Position position;
    Term is_on_diagonal = b_.term(b_.graph.constant(DType::boolean, 1));
    for (std::size_t axis = 0; const Expr extent : b_.shape_of(contract.operands.at(side))) {
      const int label = contract.labels.at(side)[axis];
      const Term index = b_.index(axis++);
      if (is_unit(extent)) continue;
      const auto [first, is_new] = indices.emplace(label, index);
      is_on_diagonal = is_on_diagonal & (first->second == index);
      if (!is_new || !is_shared(label)) continue;
      numbers.emplace(label, shape.size());
      shape.push_back(extent);
      position.push_back(index.expr());
    }
    for (std::vector<int>& labels : back.labels) {
      for (int& label : labels) label = numbers.emplace(label, numbers.size()).first->second;
    }
    ArrayId product = b_.program.define(back, {b_.type_of(result_)}, shape)[0];
    if (is_active_.has_choices()) product = without_unused(back, product);
    adjoints_.add(contract.operands.at(side), where(is_on_diagonal, b_.load(product, position), 0));
  }

  // NaN may come from a part of the other operand that a `where` leaves out. Only then are the sums made again, with
  // care for each product.
  ArrayId without_unused(const ir::Contract& contract, ArrayId product) {
    const Shape shape = b_.shape_of(product);
    ArrayId has_nan = b_.map(shape, b_.element(product) != b_.element(product));
    if (!shape.empty()) has_nan = b_.reduce(ir::Reduction::max, has_nan, 0, static_cast<int>(shape.size()));
    const auto again = [&] {
      Position by_label = b_.program.identity(shape);
      const Shape extents = ir::extents_by_label(b_.program, contract);
      for (const Expr extent : std::span(extents).subspan(shape.size())) by_label.push_back(b_.graph.counter(extent));
      std::vector<Term> factors;
      for (const std::size_t side : {0, 1}) {
        Position position;
        for (const Expr extent : b_.shape_of(contract.operands.at(side)))
          position.push_back(is_unit(extent) ? b_.graph.integer(0)
                                             : by_label[contract.labels.at(side)[position.size()]]);
        factors.push_back(b_.load(contract.operands.at(side), position));
      }
      Term sum = zero_or_product(factors[0], factors[1]).as(DType::float64);
      for (std::size_t label = by_label.size(); label-- > shape.size();) sum = b_.sum_over(by_label[label], sum);
      return b_.map(shape, sum.as(b_.type_of(product)));
    };
    return b_.branch(b_.element(has_nan), [&](std::size_t arm) { return Arrays{arm == 0 ? again() : product}; })[0];
  }

  Builder& b_;
  ArrayId result_;
  const Activity& is_active_;
  Adjoints& adjoints_;
};

}  // namespace

bool transpose_collective(Builder& builder, const ir::Definition& definition, const Activity& is_active,
                          Adjoints& adjoints) {
  return std::visit(TransposeRules(builder, definition, is_active, adjoints), definition.operation);
}

}  // namespace weft::autodiff
