// Loops whose length or whose arrays' lengths depend on the data.
#include "support/buffers.hpp"
#include "support/collatz.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;
using Arrays = std::vector<Array>;

WEFT_DEVICE_SUITE(Loops, all_devices);

// From 0 the loop never ends, and that is what an unused lane holds.
TEST_P(Loops, EachElementStopsByItself) {
  std::vector<std::int64_t> wanted;
  for (std::int64_t start = 1; start <= 1003; ++start) {
    wanted.push_back(0);
    for (std::int64_t v = start; v != 1; v = v % 2 == 1 ? 3 * v + 1 : v / 2) ++wanted.back();
  }
  EXPECT_EQ(values<std::int64_t>(collatz_steps(array(eval(iota(1003) + 1)))), wanted);
  EXPECT_THAT(values<std::int64_t>(collatz_steps(27)), ElementsAre(111));
  EXPECT_THAT(values<std::int64_t>(collatz_steps(array({0, 1, 6, 27}), 50)), ElementsAre(50, 0, 8, 50));
}

TEST_P(Loops, OnlyElementsThatGoOnAreChecked) {
  const auto follow = [&](int second) {
    const Array next = array({99, second, 0, 2});
    return values<std::int64_t>(while_loop(
        {iota(4, DType::int32), 0}, [](const Arrays& c, const Array&) { return c[0] != 99; },
        [&](const Arrays& c, const Array& steps) { return Arrays{next[c[0]], steps + 1}; })[1]);
  };
  EXPECT_THAT(follow(3), ElementsAre(1, 4, 2, 3));
  EXPECT_REFUSED(follow(7), "index 7 is out of range");
}

// An element that has left the outer loop holds 0, from which the inner one would never end.
TEST_P(Loops, Nest) {
  const auto inner = [](const Arrays& c, const Array&) { return Arrays{c[0] - 1, c[1] + collatz_steps(c[0])}; };
  const auto total = [&](const std::optional<Extent>& limit) {
    return values<std::int64_t>(
        while_loop({iota(12), 0}, [](const Arrays& c, const Array&) { return c[0] > 0; }, inner, limit)[1]);
  };
  EXPECT_THAT(total({}), ElementsAre(0, 0, 1, 8, 10, 15, 23, 39, 42, 61, 67, 81));
  EXPECT_THAT(total(1), ElementsAre(0, 0, 1, 7, 2, 5, 8, 16, 3, 19, 6, 14));
  EXPECT_THAT(total(2), ElementsAre(0, 0, 1, 8, 9, 7, 13, 24, 19, 22, 25, 20));
}

TEST_P(Loops, BatchesOfAnyLengthAreJoined) {
  const auto multiples = [](const Array& k) {
    const Array found = nonzero(iota(6) % (k + 2) == 1 && k != 1);
    return stack({k, found}, 1);
  };
  EXPECT_THAT(values<std::int64_t>(concatenate_batches(3, multiples)), ElementsAre(0, 1, 0, 3, 0, 5, 2, 1, 2, 5));
  EXPECT_THAT(eval(concatenate_batches(0, multiples), device()).extents(), ElementsAre(0, 2));
  const Array triangle = concatenate_batches(300, [](const Array& k) { return iota(Extent(k)); });
  EXPECT_THAT(values<std::int64_t>(sum(triangle)), ElementsAre(300 * 299 * 298 / 6));
}

TEST_P(Loops, AStepMayHoldArraysOfChangingLength) {
  const auto step = [](const Arrays& c) {
    const Array pieces = concatenate_batches(2, [&](const Array& k) { return compact(c[0], c[0] > k); });
    return Arrays{c[0] - 1, c[1] + sum(pieces)};
  };
  EXPECT_THAT(values<std::int64_t>(iterate(3, {iota(4), 0}, step)[1]), ElementsAre(11 + 5 + 1));
}

TEST(LoopErrors, NameTheirCause) {
  const auto always = [](const Arrays&, const Array&) { return Array(true); };
  EXPECT_REFUSED(while_loop({iota(3)}, always, [](const Arrays& c, const Array&) { return Arrays{c[0] / 2}; }),
                 "while_loop: the step turns int64 into float64");
  EXPECT_REFUSED(concatenate_batches(2, [](const Array& k) { return zeros({1, Extent(k)}, DType::int8); }),
                 "only the first extent of a batch may depend on its number");
  EXPECT_REFUSED(concatenate_batches(2, [](const Array& k) { return k; }), "a batch has no axis");
}

}  // namespace
}  // namespace weft::testing
