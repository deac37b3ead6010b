#include <gtest/gtest.h>

#include <random>

#include "ir/index/facts.hpp"
#include "ir/index/flat.hpp"
#include "ir/index/interval.hpp"
#include "ir/index/window.hpp"

namespace weft::ir {
namespace {

class Index : public ::testing::Test {
 protected:
  Expr number(std::int64_t value) { return graph.integer(value); }

  Expr random_expression(std::mt19937_64& random, int depth) {
    if (depth == 0) {
      const auto constant = static_cast<std::int64_t>(random()) >> (random() % 4 == 0 ? random() % 64 : 60);
      return std::array{n, m, number(constant)}.at(random() % 3);
    }
    const Op op = std::array{Op::add, Op::add, Op::sub, Op::mul, Op::minimum, Op::maximum, Op::rem}.at(random() % 7);
    const Expr first = random_expression(random, depth - 1);
    return graph.apply(op, {first, random_expression(random, static_cast<int>(random() % depth))});
  }

  Graph graph;
  Expr n = graph.variable(VariableId{0}, DType::int64);
  Expr m = graph.variable(VariableId{1}, DType::int64);
  Expr i = graph.index(0);
};

TEST_F(Index, FormsAndBoundsAgreeWithEvaluationEvenWhereItWraps) {
  std::mt19937_64 random(1);
  for (int k = 0; k < 2000; ++k) {
    const Expr expr = random_expression(random, 1 + k % 5);
    const Frame frame{{random() % 100, random() >> (random() % 64)}};
    const std::int64_t value = evaluate_size(graph, expr, frame);
    for (const std::size_t degree : {1, 3})
      ASSERT_EQ(evaluate_size(graph, Polynomial(graph, expr, degree).as_expr(graph), frame), value) << k;
    if (const std::optional<Interval> bounds = bounds_of(graph, expr, frame, {})) {
      ASSERT_TRUE(bounds->low <= value && value <= bounds->high) << k;
    }
  }
}

TEST_F(Index, AHashIsNotTakenApart) {
  const Expr hash = graph.mul(graph.add(i, number(1)), number(2654435761));
  const LinearForm form = linear_form(graph, graph.add(graph.add(hash, hash), number(5)));
  ASSERT_EQ(form.terms.size(), 1);
  EXPECT_EQ(form.terms[0].expr, hash);
  EXPECT_EQ(form.terms[0].coefficient, 2);
  EXPECT_EQ(form.constant, 5);
}

TEST_F(Index, TheProverFollowsConditionsAndTypes) {
  Facts facts;
  facts.add_not_negative({graph, i});
  facts.learn(graph, graph.apply(Op::lt, {i, graph.sub(n, number(2))}), true);
  EXPECT_TRUE(facts.is_within(graph, Polynomial(graph, i) + 2, n));
  EXPECT_FALSE(facts.is_within(graph, Polynomial(graph, i) + 3, n));
  EXPECT_FALSE(facts.is_within(graph, Polynomial(graph, i) - 1, n));
  const Expr byte = graph.cast(graph.load(ArrayId{0}, DType::uint8, {i}), DType::int64);
  EXPECT_TRUE(facts.is_within(graph, {graph, byte}, number(256)));
  EXPECT_FALSE(facts.is_within(graph, {graph, byte}, number(255)));
}

TEST_F(Index, AWindowFollowsTheIndexAndSpansALoop) {
  const Expr tap = graph.counter(number(5));
  const Window window = window_of(graph, graph.add(graph.mul(i, number(2)), graph.sub(number(1), tap)));
  EXPECT_TRUE(window.bounded);
  EXPECT_EQ(window.scale, 2);
  EXPECT_EQ(window.low, number(-3));
  EXPECT_EQ(window.high, number(1));
  EXPECT_FALSE(window_of(graph, graph.mul(i, n)).bounded);
}

TEST_F(Index, FlatteningUndoesUnflattening) {
  const std::array shape{n, m, number(3)};
  EXPECT_EQ(flatten(graph, unflatten(graph, i, shape), shape), i);
}

}  // namespace
}  // namespace weft::ir
