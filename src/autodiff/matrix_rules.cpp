#include "autodiff/matrix_rules.hpp"

#include <limits>

#include "base/errors.hpp"
#include "ir/factorisation.hpp"

namespace weft::autodiff {
namespace {

// Algebra on arrays of shape [batch, rows, columns, parts]. Extents that must agree need only be equal in the run.
class Matrices {
 public:
  using Formula = std::function<Term(const Term& row, const Term& column)>;

  Matrices(Builder& builder, ArrayId source) : b_(builder), shape_(builder.shape_of(source)) {}

  bool are_complex() const { return b_.graph.as_integer(shape_[3]) == 2; }
  Term rows(ArrayId a) const { return b_.term(b_.shape_of(a)[1]); }
  Term columns(ArrayId a) const { return b_.term(b_.shape_of(a)[2]); }
  Term part() const { return b_.term(b_.program.identity(shape_)[3]); }

  /// Within a formula.
  Term at(ArrayId a, const Term& row, const Term& column, const ir::EdgeRules& edges = {}) const {
    const bool is_real = b_.graph.as_integer(b_.shape_of(a)[3]) == 1;
    const Expr batch = b_.program.identity(shape_)[0];
    return b_.load(a, {batch, row.expr(), column.expr(), is_real ? b_.graph.integer(0) : part().expr()}, edges);
  }
  Term in_list(ArrayId values, const Term& which) const { return at(values, b_.integer(0), which); }

  ArrayId make(const Term& rows, const Term& columns, const Formula& formula) const {
    const Shape shape{shape_[0], rows.expr(), columns.expr(), shape_[3]};
    const Position index = b_.program.identity(shape);
    return b_.map(shape, formula(b_.term(index[1]), b_.term(index[2])));
  }
  ArrayId like(ArrayId model, const Formula& formula) const { return make(rows(model), columns(model), formula); }

  ArrayId plus(ArrayId a, ArrayId c, double factor = 1) const {
    return like(a, [&](const Term& i, const Term& j) { return at(a, i, j) + at(c, i, j) * factor; });
  }
  Term conjugate(const Term& x) const { return where(part() == 1, -x, x); }
  ArrayId adjoint(ArrayId a) const {
    return make(columns(a), rows(a), [&](const Term& i, const Term& j) { return conjugate(at(a, j, i)); });
  }
  /// Each element of the strict lower triangle, the diagonal and the strict upper triangle, times a number.
  ArrayId triangles(ArrayId a, double lower, double diagonal, double upper) const {
    return like(a, [&](const Term& i, const Term& j) {
      const Term x = at(a, i, j);
      return where(i == j, x * diagonal, where(i > j, x * lower, x * upper));
    });
  }
  Term identity_at(const Term& i, const Term& j) const { return ((i == j) & (part() == 0)).as(DType::float64); }
  /// The real parts of the diagonal, as a list of values like the model.
  ArrayId diagonal(ArrayId a, ArrayId model) const {
    const Shape shape = b_.shape_of(model);
    const Position index = b_.program.identity(shape);
    return b_.map(shape, b_.load(a, {index[0], index[2], index[2], index[3]}));
  }

  // A complex number acts on the parts of another as a 2 by 2 matrix.
  ArrayId times(ArrayId a, ArrayId c) const {
    Shape shape{shape_[0], columns(a).expr(), columns(c).expr(), shape_[3], shape_[3]};
    const Position index = b_.program.identity(shape);
    const Term from = b_.term(index[3]);
    const Term to = b_.term(index[4]);
    const Term entry = b_.load(c, {index[0], index[1], index[2], (from != to).as(DType::int64).expr()});
    const ir::Contract contract{{a, b_.map(shape, where(from > to, -entry, entry))}, {{{0, 1, 4, 5}, {0, 4, 2, 5, 3}}}};
    return b_.program.define(contract, {DType::float64}, {shape_[0], rows(a).expr(), shape[2], shape_[3]})[0];
  }
  ArrayId times(ArrayId a, ArrayId c, ArrayId d) const { return times(times(a, c), d); }

  ArrayId beside(ArrayId a, ArrayId c) const {
    const ir::EdgeRules edges{std::nullopt, std::nullopt, Edge::zero};
    return make(rows(a), columns(a) + columns(c), [&](const Term& i, const Term& j) {
      return where(j < columns(a), at(a, i, j, edges), at(c, i, j - columns(a), edges));
    });
  }

  Arrays factors(ir::Factorisation kind, ArrayId a) const {
    return b_.program.define_with(ir::Factorise{kind, a}, ir::factors_of(b_.graph, kind, b_.shape_of(a)));
  }
  /// NaN where the matrix is singular.
  ArrayId solve(ArrayId a, ArrayId c) const {
    const Arrays solved = factors(ir::Factorisation::solve, beside(a, c));
    return like(c, [&](const Term& i, const Term& j) {
      return where(in_list(solved[1], b_.integer(0)) == 0, at(solved[0], i, j),
                   std::numeric_limits<double>::quiet_NaN());
    });
  }
  ArrayId inverse(ArrayId a) const {
    return solve(a, like(a, [&](const Term& i, const Term& j) { return identity_at(i, j); }));
  }

 private:
  Builder& b_;
  Shape shape_;
};

class FactorRules {
 public:
  FactorRules(Builder& builder, ArrayId source, ArrayId tangent)
      : b_(builder), m_(builder, source), source_(source), tangent_(tangent) {}

  ArrayId solve(ArrayId x) const {
    const Term n = m_.rows(source_);
    const auto left = [&](ArrayId a) {
      return m_.make(n, n, [&](const Term& i, const Term& j) { return m_.at(a, i, j); });
    };
    const ArrayId right = m_.like(x, [&](const Term& i, const Term& j) { return m_.at(tangent_, i, j + n); });
    return m_.solve(left(source_), m_.plus(right, m_.times(left(tangent_), x), -1));
  }

  ArrayId cholesky(ArrayId l) const {
    const ArrayId inverse = m_.inverse(l);
    return m_.times(l, m_.triangles(m_.times(inverse, hermitian(), m_.adjoint(inverse)), 1, 0.5, 0));
  }

  ArrayId lu(ArrayId both, ArrayId swaps, ArrayId status) const {
    require(m_.rows(source_) == m_.columns(source_), "lu of a matrix that is not square");
    require(b_.element(b_.reduce(ir::Reduction::max, status, 0, 4)) <= 0, "lu or a determinant of a singular matrix");
    const Term n = m_.rows(source_);
    const auto square = [&](const Matrices::Formula& formula) { return m_.make(n, n, formula); };
    const ArrayId l =
        square([&](const Term& i, const Term& j) { return where(i > j, m_.at(both, i, j), m_.identity_at(i, j)); });
    const ArrayId u = square([&](const Term& i, const Term& j) { return where(i > j, 0, m_.at(both, i, j)); });
    const ArrayId swapped =
        square([&](const Term& i, const Term& j) { return m_.at(tangent_, row_before(swaps, i), j); });
    const ArrayId inner = m_.times(m_.inverse(l), swapped, m_.inverse(u));
    return m_.plus(m_.times(l, m_.triangles(inner, 1, 0, 0)), m_.times(m_.triangles(inner, 0, 1, 1), u));
  }

  Arrays qr(ArrayId q, ArrayId r) const {
    expect_real("qr");
    require(m_.rows(source_) >= m_.columns(source_), "qr of a matrix with more columns than rows");
    const Term k = m_.rows(r);
    const ArrayId square = m_.make(k, k, [&](const Term& i, const Term& j) { return m_.at(r, i, j); });
    const ArrayId scaled = m_.times(tangent_, m_.inverse(square));
    const ArrayId inner = m_.times(m_.adjoint(q), scaled);
    const ArrayId upper = m_.plus(m_.triangles(inner, 0, 1, 1), m_.adjoint(m_.triangles(inner, 1, 0, 0)));
    return {m_.plus(scaled, m_.times(q, upper), -1), m_.times(upper, r)};
  }

  // The phases of complex vectors are LAPACK's choice, so only their values have a tangent.
  Arrays eigh(ArrayId values, ArrayId vectors, bool gives_vectors) const {
    const ArrayId inner = m_.times(m_.adjoint(vectors), hermitian(), vectors);
    if (!gives_vectors) return {m_.diagonal(inner, values)};
    expect_real("eigh");
    const ArrayId turn = over_gaps(inner, [&](const Term& k) { return m_.in_list(values, k); });
    return {m_.diagonal(inner, values), m_.times(vectors, turn)};
  }

  Arrays svd(ArrayId u, ArrayId values, ArrayId vh, bool gives_vectors) const {
    const ArrayId v = m_.adjoint(vh);
    const ArrayId inner = m_.times(m_.adjoint(u), tangent_, v);
    if (!gives_vectors) return {m_.diagonal(inner, values)};
    expect_real("svd");
    const auto value = [&](const Term& k) { return m_.in_list(values, k); };
    // The tangent of the vectors of one side, from those of the other.
    const auto of_side = [&](ArrayId own, ArrayId other, ArrayId change, ArrayId core) {
      const ArrayId scaled = m_.like(core, [&](const Term& i, const Term& j) { return m_.at(core, i, j) * value(j); });
      const ArrayId turn =
          over_gaps(m_.plus(scaled, m_.adjoint(scaled)), [&](const Term& k) { return value(k) * value(k); });
      const ArrayId outside = m_.plus(m_.times(change, other), m_.times(own, core), -1);
      const ArrayId within = m_.times(own, turn);
      return m_.like(
          own, [&](const Term& i, const Term& j) { return m_.at(within, i, j) + m_.at(outside, i, j) / value(j); });
    };
    return {of_side(u, v, tangent_, inner), m_.diagonal(inner, values),
            m_.adjoint(of_side(v, u, m_.adjoint(tangent_), m_.adjoint(inner)))};
  }

 private:
  void expect_real(std::string_view operation) const {
    if (m_.are_complex()) b_.refuse_derivative(fmt::format("{} of a complex matrix", operation));
  }

  void require(const Term& condition, std::string_view otherwise) const {
    if (b_.graph.as_integer(condition.expr()) == 0) b_.refuse_derivative(otherwise);
    if (b_.graph.as_integer(condition.expr()) == 1) return;
    b_.program.define(
        ir::Check{ir::Severity::refusal, condition.expr(), fmt::format("Weft has no derivative of {}", otherwise), {}});
  }

  // The tangent as LAPACK reads the source: by its lower triangle.
  ArrayId hermitian() const {
    const Term n = m_.rows(source_);
    return m_.make(n, n, [&](const Term& i, const Term& j) {
      const Term lower = m_.at(tangent_, i, j);
      return where(i == j, where(m_.part() == 0, lower, 0), where(i > j, lower, m_.conjugate(m_.at(tangent_, j, i))));
    });
  }

  ArrayId over_gaps(ArrayId a, const std::function<Term(const Term&)>& value) const {
    return m_.like(
        a, [&](const Term& i, const Term& j) { return where(i == j, 0, m_.at(a, i, j) / (value(j) - value(i))); });
  }

  // Where a row was before all the swaps.
  Term row_before(ArrayId swaps, const Term& row) const {
    const Term count = m_.columns(swaps);
    const Expr counter = b_.graph.counter(count.expr());
    const Term k = count - 1 - b_.term(counter);
    const Term other = m_.in_list(swaps, k).as(DType::int64);
    const Term now = b_.term(b_.graph.carried(counter, 0, DType::int64));
    const Term next = where(now == k, other, where(now == other, k, now));
    return b_.term(b_.graph.loop(counter, std::array{row.expr()}, std::array{next.expr()})[0]);
  }

  Builder& b_;
  Matrices m_;
  ArrayId source_;
  ArrayId tangent_;
};

Arrays loose_tangents(Builder& builder, const ir::Factorise& factorise, const Arrays& factors, ArrayId tangent) {
  using enum ir::Factorisation;
  const FactorRules rules(builder, factorise.source, tangent);
  const auto others = [&](ir::Factorisation kind) {
    return Matrices(builder, factorise.source).factors(kind, factorise.source);
  };
  switch (factorise.kind) {
    case solve: return {rules.solve(factors[0])};
    case cholesky: return {rules.cholesky(factors[0])};
    case lu: return {rules.lu(factors[0], factors[1], factors[2])};
    case qr: return rules.qr(factors[0], factors[1]);
    case eigh: return rules.eigh(factors[0], factors[1], true);
    case eigenvalues: return rules.eigh(factors[0], others(eigh)[1], false);
    case svd: return rules.svd(factors[0], factors[1], factors[2], true);
    case singular_values: {
      const Arrays all = others(svd);
      return rules.svd(all[0], factors[0], all[2], false);
    }
    default: builder.refuse_derivative("svd with full matrices");
  }
}

}  // namespace

Arrays tangents_of_factors(Builder& builder, const ir::Factorise& factorise, const Arrays& factors, ArrayId tangent) {
  Arrays tangents = loose_tangents(builder, factorise, factors, tangent);
  for (std::size_t k = 0; k < tangents.size(); ++k)
    tangents[k] = builder.fitted(tangents[k], builder.shape_of(factors[k]));
  return tangents;
}

ArrayId adjoint_of_system(Builder& builder, ArrayId system, ArrayId solution, ArrayId adjoint) {
  const Matrices m(builder, system);
  const Term n = m.rows(system);
  const ArrayId turned = m.make(n, n, [&](const Term& i, const Term& j) { return m.conjugate(m.at(system, j, i)); });
  const ArrayId right = m.solve(turned, adjoint);
  const ArrayId outer = m.times(right, m.adjoint(solution));
  return m.beside(m.like(outer, [&](const Term& i, const Term& j) { return -m.at(outer, i, j); }), right);
}

}  // namespace weft::autodiff
