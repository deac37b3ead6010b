#include "ir/validate.hpp"

#include <gmock/gmock.h>

#include "ir/print.hpp"

namespace weft::ir {
namespace {

using ::testing::HasSubstr;

struct Validate : ::testing::Test {
  Program program;
  Graph& graph = program.graph;
  Shape shape{program.declare({Variable::Kind::extent, "n"})};
  ArrayId x = program.define(Input{"x"}, {DType::float32}, shape)[0];
  Expr element = program.load(x, {graph.index(0)});

  std::string fault_of(Expr value) {
    Program copy = program;
    copy.define_map({value}, shape);
    return find_fault(copy).value_or("none");
  }
};

TEST_F(Validate, AcceptsAndPrintsASoundProgram) {
  const Expr before = program.load(x, {graph.sub(graph.index(0), graph.integer(1))}, {Edge::wrap});
  program.outputs.push_back({"y", program.define_map({graph.mul(graph.add(element, before), element)}, shape)[0]});
  EXPECT_EQ(find_fault(program), std::nullopt);
  EXPECT_EQ(print(program),
            "input x: float32[n]\nmap y: float32[n]\n  t0 = x[i0]\n  y = (t0 + x[wrap(i0 - 1)]) * t0\noutput y\n");
}

TEST_F(Validate, NamesFaultsInExpressions) {
  EXPECT_THAT(fault_of(graph.add(graph.index(0), element)), HasSubstr("add takes float32 where it is given int64"));
  EXPECT_THAT(fault_of(graph.apply(Op::shl, {element, element})), HasSubstr("shl does not take float32"));
  EXPECT_THAT(fault_of(graph.index(1)), HasSubstr("past the array's 1 axes"));
  EXPECT_THAT(fault_of(program.load(x, {})), HasSubstr("does not match the type and rank"));
  EXPECT_THAT(fault_of(graph.load(ArrayId{1}, DType::float32, {graph.index(0)})),
              HasSubstr("array 1 is read before it is defined"));
  EXPECT_THAT(fault_of(program.declare({Variable::Kind::computed, ""})), HasSubstr("read before it is set"));
}

TEST_F(Validate, NamesFaultsInLoops) {
  const auto loop_to = [&](Expr count, Expr initial) {
    const Expr counter = graph.counter(count);
    return graph.loop(counter, std::array{initial},
                      std::array{graph.add(graph.carried(counter, 0, DType::float32), element)})[0];
  };
  EXPECT_EQ(fault_of(loop_to(shape[0], element)), "none");
  EXPECT_THAT(fault_of(graph.counter(shape[0])), HasSubstr("used outside its loop"));
  EXPECT_THAT(fault_of(loop_to(graph.index(0), element)), HasSubstr("count may depend only on"));
  EXPECT_THAT(fault_of(loop_to(shape[0], graph.index(0))), HasSubstr("changes its type"));
}

TEST_F(Validate, NamesFaultsInDefinitions) {
  program.outputs.push_back({"y", x});
  EXPECT_THAT(find_fault(program).value_or(""), HasSubstr("output 'y' is not a computed array"));
  program.define(Reduce{Reduction::sum, x, 0, 1}, {DType::float32}, shape);
  EXPECT_THAT(find_fault(program).value_or(""),
              HasSubstr("definition 1: a reduction's result has the wrong type or shape"));
}

TEST_F(Validate, NamesFaultsInRegions) {
  const auto fault_in_loop = [&](DType next_type, bool reads_body_later) {
    Program copy = program;
    const Expr index = copy.declare({Variable::Kind::computed, ""});
    const std::size_t opened = copy.open_region();
    const ArrayId carried = copy.define(Carried{}, {DType::float32}, shape)[0];
    const ArrayId next =
        copy.define_map({copy.graph.cast(copy.load(carried, {copy.graph.index(0)}), next_type)}, shape)[0];
    const Region body = copy.close_region(opened, {next});
    copy.define(Loop{shape[0], copy.variable_of(index), {x}, body, copy.graph.constant(DType::boolean, 0)},
                {DType::float32}, shape);
    if (reads_body_later) copy.define_map({copy.load(next, {copy.graph.index(0)})}, shape);
    return find_fault(copy).value_or("none");
  };
  EXPECT_EQ(fault_in_loop(DType::float32, false), "none");
  EXPECT_THAT(fault_in_loop(DType::int32, false), HasSubstr("initial, carried, next and last arrays must be alike"));
  EXPECT_THAT(fault_in_loop(DType::float32, true), HasSubstr("array 2 is read outside its region"));
  program.define(Carried{}, {DType::float32}, shape);
  EXPECT_THAT(find_fault(program).value_or(""), HasSubstr("only a loop's body starts with carried arrays"));
}

}  // namespace
}  // namespace weft::ir
