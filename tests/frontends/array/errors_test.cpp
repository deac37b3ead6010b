// What is refused while an expression is built.
#include "support/errors.hpp"

#include "weft/weft.hpp"

namespace weft::testing {
namespace {

struct Building : ::testing::Test {
  Array x = input("x", DType::float32, {"n", 3});
  Array bytes = zeros({4}, DType::uint8);
};

TEST_F(Building, Shapes) {
  EXPECT_REFUSED(x + bytes, "addition: shapes [n, 3] and [4] do not broadcast");
  EXPECT_REFUSED(x * input("y", DType::float32, {"m", 1}), "if n and m are equal, give them one name");
  EXPECT_REFUSED(reshape(bytes, {3, -1}), "[4] cannot take the shape [3, -1]");
  EXPECT_REFUSED(reshape(bytes, {-1, -1}), "only one extent may be -1");
  EXPECT_REFUSED(broadcast_to(x, {3}), "[n, 3] does not broadcast to [3]");
  EXPECT_REFUSED(concatenate({x, bytes}), "shapes [n, 3] and [4] differ off axis 0");
  EXPECT_REFUSED(stack({}), "no arrays to join");
  EXPECT_REFUSED(iota(-2), "the extent -2 is negative");
  EXPECT_REFUSED(zeros(Shape(9, 1), DType::int8), "at most 8 axes");
  EXPECT_REFUSED(input("y", DType::int8, {Extent("n") + 1}), "must be a number or a name");
  EXPECT_REFUSED(Extent{bytes}, "an extent is one integer, not uint8[4]");
  EXPECT_REFUSED(max(iota(0)), "max: an axis has no elements");
}

TEST_F(Building, AxesAndOptions) {
  EXPECT_REFUSED(sum(x, 2), "sum: there is no axis 2 among 2 axes");
  EXPECT_REFUSED(sum(x, {1, -1}), "axis 1 is named twice");
  EXPECT_REFUSED(transpose(x, {0, 0}), "[0, 0] is not an order of 2 axes");
  EXPECT_REFUSED(slice(x, 0, {}, {}, 0), "the step is 0");
  EXPECT_REFUSED(take(x, 3, 1), "index 3 is out of range for axis 1 of extent 3");
  EXPECT_REFUSED(convolve(bytes, x), "weights of shape [n, 3] do not fit [4]");
  EXPECT_REFUSED(convolve(x, bytes, {.dilation = 0}), "the dilation must be from 1");
  EXPECT_REFUSED((void)require(x, true, "{}", {x}), "a detail must be one number");
}

TEST_F(Building, Types) {
  EXPECT_REFUSED(x & 1, "bitwise and is not defined on float32");
  EXPECT_REFUSED((x > 0) - (x > 1), "subtraction is not defined on bool");
  EXPECT_REFUSED(bytes + 300, "the integer 300 is out of range for uint8");
  EXPECT_REFUSED(bytes[x], "indices must be integers, not float32");
  EXPECT_REFUSED(pow(iota(3), -1), "negative power -1");
}

TEST_F(Building, Folds) {
  const Array zero = zeros({3}, DType::float32);
  const auto with_step = [&](Array (*step)(const Array&, const Array&)) { fold(x, zero, step); };
  EXPECT_REFUSED(with_step([](const Array& c, const Array&) { return flip(c, 0); }), "only element by element");
  EXPECT_REFUSED(with_step([](const Array& c, const Array&) { return c + iota(3); }), "turns float32 into float64");
  EXPECT_REFUSED(with_step([](const Array& c, const Array& row) { return c + expand_dims(row, 1); }),
                 "turns the shape [3] into [3, 3]");
  EXPECT_REFUSED(with_step([](const Array& c, const Array& row) { return c + median(row); }),
                 "median cannot depend on the row");

  Array escaped = zero;
  fold(x, zero, [&](const Array& carried, const Array& row) { return carried + (escaped = row); });
  EXPECT_REFUSED(escaped + 1, "used after its fold");
  EXPECT_REFUSED(Program({x}, {{"y", escaped}}), "from inside a step");
}

TEST_F(Building, Programs) {
  EXPECT_REFUSED(Program({}, {{"y", iota("n")}}), "no input has the extent 'n'");
  EXPECT_REFUSED(Program({}, {{"y", input("z", DType::int8, {})}}),
                 "'z' is used but is not among the program's inputs");
  EXPECT_REFUSED(Program({x + 1}, {{"y", x}}), "must come straight from input()");
  EXPECT_REFUSED(Program({x}, {{"x", x}}), "the name 'x' is given to two");
  EXPECT_REFUSED(Program({x}, {{"y", x * parameter("k", 1) * parameter("k", 2)}}), "the name 'k' is given to two");
  EXPECT_REFUSED(eval(x), "make a Program and compile it");
}

}  // namespace
}  // namespace weft::testing
