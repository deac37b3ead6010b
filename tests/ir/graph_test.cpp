#include "ir/graph.hpp"

#include <gmock/gmock.h>

#include <random>

#include "ir/edges.hpp"
#include "ir/interpreter.hpp"
#include "ir/rewrite.hpp"

namespace weft::ir {
namespace {

using ::testing::Contains;

TEST(Graph, SharesEqualExpressionsButNotLoops) {
  Graph graph;
  const Expr i = graph.index(0);
  EXPECT_EQ(graph.mul(i, i), graph.mul(graph.index(0), i));
  EXPECT_EQ(graph.sub(graph.add(graph.integer(5), i), graph.integer(2)), graph.add(i, graph.integer(3)));
  EXPECT_NE(graph.counter(graph.integer(3)), graph.counter(graph.integer(3)));
}

TEST(Graph, KeepsFloatArithmeticAsWritten) {
  Graph graph;
  const Expr x = graph.variable({}, DType::float32);
  const Expr zero = graph.number(DType::float32, 0);
  EXPECT_NE(graph.add(x, zero), x);  // -0 + 0 is 0.
  EXPECT_NE(graph.mul(x, zero), zero);
  EXPECT_NE(graph.sub(x, x), zero);
  EXPECT_EQ(graph[graph.apply(Op::eq, {x, x})].op, Op::eq);
}

// Both devices see folded graphs, so the folds are checked here against plain evaluation.
TEST(Graph, FoldingChangesNoIntegerResult) {
  std::mt19937_64 random(1);
  const std::array ops{Op::add,       Op::sub, Op::add, Op::sub,     Op::mul,     Op::div,
                       Op::floor_div, Op::rem, Op::mod, Op::minimum, Op::bit_and, Op::bit_or};
  for (int trial = 0; trial < 400; ++trial) {
    const DType type = std::array{DType::int8, DType::uint16, DType::int64}.at(trial % 3);
    Graph graph;
    Frame frame;
    std::vector<Expr> exprs;
    std::vector<Bits> values;
    for (std::uint32_t k = 0; k < 6; ++k) {
      values.push_back(convert(k < 3 ? random() : random() % 5 - 2, DType::int64, type));
      exprs.push_back(k < 2 ? graph.variable(VariableId{k}, type) : graph.constant(type, values.back()));
    }
    frame.variables = values;
    for (int step = 0; step < 25; ++step) {
      const Op op = ops.at(random() % ops.size());
      const std::size_t a = random() % exprs.size();
      const std::size_t b = random() % exprs.size();
      exprs.push_back(graph.apply(op, {exprs[a], exprs[b]}));
      values.push_back(evaluate(op, type, values[a], values[b]));
    }
    std::vector<Bits> registers;
    ASSERT_THAT(Interpreter(graph, exprs).run(frame, {}, registers), ::testing::ElementsAreArray(values)) << trial;
  }
}

TEST(Edges, ExpressionsAgreeWithNumbers) {
  Graph graph;
  for (const Edge edge : {Edge::clamp, Edge::wrap, Edge::mirror}) {
    for (std::int64_t extent = 1; extent < 6; ++extent) {
      for (std::int64_t position = -20; position < 20; ++position) {
        EXPECT_EQ(graph.as_integer(resolve_edge(graph, edge, graph.integer(position), graph.integer(extent))),
                  resolve_edge(edge, position, extent));
      }
    }
  }
}

struct Loops : ::testing::Test {
  Graph graph;
  Expr counter = graph.counter(graph.integer(4));
  Expr invariant = graph.mul(graph.index(0), graph.index(0));
  Expr next = graph.add(graph.carried(counter, 0, DType::int64), graph.mul(invariant, counter));
  std::vector<Expr> sum = graph.loop(counter, std::array{graph.integer(0)}, std::array{next});
};

TEST_F(Loops, InvariantsAreScheduledOutside) {
  const Schedule order = schedule(graph, sum);
  EXPECT_THAT(order.top, Contains(invariant));
  EXPECT_THAT(order.bodies.at(counter), Contains(next));
}

TEST_F(Loops, SubstitutionRenewsOnlyTheLoopsThatItChanges) {
  EXPECT_EQ(substitute(graph, sum, std::array{graph.index(0), graph.integer(7)}), sum);
  const std::vector<Expr> both{sum[0],
                               substitute(graph, sum, std::array{graph.add(graph.index(0), graph.integer(1))})[0]};
  std::vector<Bits> registers;
  EXPECT_THAT(Interpreter(graph, both).run({}, {2}, registers), ::testing::ElementsAre(24, 54));
}

}  // namespace
}  // namespace weft::ir
