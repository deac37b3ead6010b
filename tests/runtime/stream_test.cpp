#include <semaphore>
#include <thread>

#include "runtime/ports.hpp"
#include "support/buffers.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;

Job job_of(const std::function<Array(const Array&)>& formula, const Shape& shape = {"n"}) {
  const Array x = input("x", DType::int32, shape);
  return Job(Program({x}, {{"y", formula(x)}}));
}

Buffer ints(const std::vector<int>& numbers) { return Buffer::copy_of(numbers); }

TEST(Stream, GivesEachResultAsSoonAsItsNeighboursHaveCome) {
  std::counting_semaphore<> arrived(0);
  std::vector<int> got;
  const Sink sink = [&](const Buffer& rows) {
    std::ranges::copy(rows.values<int>(), std::back_inserter(got));
    arrived.release(rows.size());
  };
  const auto await = [&](int count) {
    for (; count > 0; --count) ASSERT_TRUE(arrived.try_acquire_for(std::chrono::seconds(60)));
  };
  const Job job =
      job_of([](const Array& x) { return shift(x, 1, 0, Edge::clamp) + 10 * shift(x, -1, 0, Edge::mirror); });
  Stream stream(job, {}, {{"x", {}}}, {.sinks = {{"y", sink}}});
  stream.push("x", ints({1, 2, 3}));
  await(2);
  EXPECT_THAT(got, ElementsAre(21, 31));
  stream.push("x", ints({4}));
  await(1);
  EXPECT_EQ(stream.finish().shares.at(0).items, 4);
  EXPECT_THAT(got, ElementsAre(21, 31, 42, 33));
}

TEST(Stream, FlowsThroughAChainOfStencilsInAnyPieces) {
  const auto formula = [](const Array& x) {
    return library::blur(library::blur(cast(x, DType::float32), 2, 5), 1, 2, Edge::zero);
  };
  std::mt19937 random(5);
  const Buffer x = random_buffer(DType::int32, {600, 20}, random);
  Collector y;
  Stream stream(job_of(formula, {"h", "w"}), {}, {{"x", {20}}}, {.sinks = {{"y", y.sink()}}});
  for (std::span<const int> rest = x.values<int>(); !rest.empty();) {
    const std::span<const int> piece = rest.first(std::min<std::size_t>(random() % 300, rest.size()));
    stream.push("x", Buffer::view(piece));
    rest = rest.subspan(piece.size());
    std::this_thread::yield();
  }
  stream.finish();
  EXPECT_TRUE(same_bits(y.joined(), eval(formula(array(x)))));
}

TEST(Stream, FlowsThroughSeveralKernelsWhateverTheirHalos) {
  std::mt19937 random(7);
  for (const Edge edge : {Edge::clamp, Edge::mirror, Edge::zero}) {
    for (const int offset : {-700, -2, 0, 3, 700}) {
      const Array x = input("x", DType::int32, {"n", 256});
      const Array y = shift(x, -1, 0, edge) * 3;
      const Array sums = sum(shift(y, offset, 0, edge), 1);
      const Program program({x}, {{"y", y}, {"z", sort(y + expand_dims(shift(sums, 1, 0, edge), 1)) - x}});
      const Job job(program);
      ASSERT_GT(job.kernels(), 2);
      const Buffer all = random_buffer(DType::int32, {5000, 256}, random);
      std::map<std::string, Collector> got;
      Stream stream(job, {}, {{"x", {256}}}, {.sinks = {{"y", got["y"].sink()}, {"z", got["z"].sink()}}});
      for (std::span<const int> rest = all.values<int>(); !rest.empty();) {
        const std::span<const int> piece =
            rest.first(std::min<std::size_t>(random() % (1 << random() % 18), rest.size()));
        stream.push("x", Buffer::view(piece));
        rest = rest.subspan(piece.size());
        std::this_thread::yield();
      }
      stream.finish();
      EXPECT_GT(got["z"].pieces(), 1);
      const Results results = compile(program).run({{"x", all}});
      for (const auto& [name, whole] : results.outputs)
        EXPECT_TRUE(same_bits(got[name].joined(), whole)) << name << offset;
    }
  }
}

TEST(Stream, WaitsForTheEndWhereTheProgramMust) {
  Collector y;
  Stream stream(job_of([](const Array& x) { return shift(x, 1, 0, Edge::wrap) + max(x); }), {}, {{"x", {}}},
                {.sinks = {{"y", y.sink()}}});
  stream.push("x", ints({1, 2}));
  stream.push("x", ints({30}));
  EXPECT_EQ(y.pieces(), 0);
  stream.finish();
  EXPECT_THAT(y.joined().to_vector<int>(), ElementsAre(60, 31, 32));
}

// A push that was not held back would go on for ever.
TEST(Stream, HoldsBackAPushUntilItLearnsOfAFailure) {
  const Sink full = [](const Buffer&) { throw RunError("the disk is full"); };
  Stream stream(job_of([](const Array& x) { return x + 1; }), {}, {{"x", {}}}, {.sinks = {{"y", full}}});
  const Buffer piece = ints(std::vector<int>(1 << 20));
  EXPECT_ERROR(RunError, for (int k = 0; k < 20; ++k) stream.push("x", piece), "the disk is full");
  EXPECT_ERROR(RunError, stream.finish(), "the disk is full");
}

TEST(Stream, RefusesWhatDoesNotFitItsPort) {
  const Job job = job_of([](const Array& x) { return x + 1; }, {"n", 2});
  const std::map<std::string, Extents> flat{{"x", {}}};
  EXPECT_REFUSED(Stream(job, {}, flat, {}), "'x' has 2 axes");
  Stream stream(job, {}, {{"x", {2}}}, {});
  EXPECT_REFUSED(stream.push("x", Buffer()), "'x' takes int32, but is given float32");
  EXPECT_REFUSED(stream.push("z", ints({1})), "'z' is not an input that is pushed");
  stream.push("x", ints({1, 2, 3}));
  EXPECT_REFUSED(stream.finish(), "'x' ends after 12 bytes, in the middle of a row of 8");
  EXPECT_REFUSED(stream.push("x", ints({1})), "after the stream has finished");
}

}  // namespace
}  // namespace weft::testing
