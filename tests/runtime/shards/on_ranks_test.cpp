// Every rank of a launch runs these together, and compares the cluster with its own device alone. WEFT_TEST_PROGRAMS
// asks for more random programs, and WEFT_TEST_SEED for others.
#include <fmt/core.h>

#include <numeric>
#include <thread>

#include "backends/random_program.hpp"
#include "backends/random_solver.hpp"
#include "runtime/shards/cluster_device.hpp"
#include "runtime/shards/sharded_program.hpp"
#include "support/altered_device.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::HasSubstr;

runtime::Cluster& cluster_of(const Device& device) {
  return dynamic_cast<runtime::ClusterDevice&>(*api::Handles::of(device)).cluster;
}

// It splits even the smallest arrays.
Device eager_cluster(const std::string& own, bool is_uniform = true) {
  const Device device("cluster:" + own);
  cluster_of(device).traits = {
      .ranks = cluster_of(device).traits.ranks, .is_uniform = is_uniform, .least_split_cost = 0};
  return device;
}

runtime::Partitioner& partitioner_of(const Executable& executable) {
  return api::Handles::sharded(executable)->partitioner();
}

void choose_axes(const Executable& executable, bool takes_two) {
  runtime::Partitioner& partitioner = partitioner_of(executable);
  partitioner = runtime::Partitioner(partitioner.ranks(), takes_two ? 1e9 : 0);
}

// Shares from 1 to 20, so that some shards are empty or thinner than their halos.
void unbalance(runtime::Partitioner& partitioner, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<double> shares(partitioner.ranks());
  for (double& share : shares) share = std::array{1, 5, 20}.at(random() % 3);
  const double sum = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= sum;
  partitioner.set_shares(shares);
}

int count_of_programs(int divisor) {
  return std::max(std::stoi(environment("WEFT_TEST_PROGRAMS").value_or("120")) / divisor, 1);
}

unsigned first_seed(int ranks, int divisor) {
  return std::stoi(environment("WEFT_TEST_SEED").value_or(std::to_string(1000 * (100 * ranks + divisor))));
}

void compare_random_programs(const std::string& own, int divisor, bool on_two_axes = false) {
  const int count = count_of_programs(divisor);
  const Device alone(own == "cuda" ? "cpu" : own);
  const unsigned first = first_seed(cluster_of(eager_cluster(own)).traits.ranks, divisor);
  int compared = 0;
  for (unsigned seed = first; seed < first + count && !::testing::Test::HasFatalFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomProgram random(seed);
    const Executable sharded = compile(random.program(), eager_cluster(own, seed % 5 != 0));
    choose_axes(sharded, on_two_axes);
    if (seed % 2 == 0) unbalance(partitioner_of(sharded), seed);
    compare_runs(
        random, compile(random.program(), alone), sharded,
        {{0, 5}, {3, 0}, {1, 1}, {2, 3}, {5, 16}, {70, 33}, seed % 4 < 2 ? std::pair{3, 3000} : std::pair{600, 11}},
        compared);
  }
  EXPECT_GT(compared, 4 * count) << "too many runs ended in an error";
}

TEST(RandomPrograms, OnTheReference) { compare_random_programs("reference", 2); }
TEST(RandomPrograms, OnTheProcessor) { compare_random_programs("cpu", 20); }
TEST(RandomPrograms, OnTwoAxes) { compare_random_programs("reference", 3, true); }

// Each rank puts its launches off, and does only what its neighbours need before the next step.
TEST(RandomPrograms, TimeLoopsInWavefronts) {
  runtime::Cluster cluster(cluster_of(Device("cluster")).world, {},
                           {api::Handles::named(WithTinyCaches::of(Device("cpu", {.threads = 1})))}, {});
  cluster.traits.least_split_cost = 0;
  std::mt19937 random(1);
  const unsigned first = first_seed(cluster.traits.ranks, 12);
  for (unsigned seed = first; seed < first + count_of_programs(12); ++seed) {
    const Program program = random_solver(seed);
    runtime::ShardedProgram sharded(api::Handles::of(program), cluster);
    if (seed % 3 == 0) unbalance(sharded.partitioner(), seed);
    for (const Extents& extents : {Extents{403 * std::int64_t{cluster.traits.ranks}, 21}, Extents{267, 150}}) {
      const std::vector<Argument> arguments{{"x", random_buffer(DType::float32, extents, random)}};
      const Results got = sharded.run(arguments);
      for (const auto& [name, wanted] : compile(program, Device("reference")).run(arguments).outputs)
        ASSERT_TRUE(same_bits(got[name], wanted)) << name << " of seed " << seed << '\n' << sharded.explain(nullptr);
    }
  }
}

// With equal and unequal shards, and on two axes where the number of ranks allows.
void expect_bits_of_one(const std::vector<Array>& inputs, const Array& result, const std::vector<Extents>& extents,
                        const std::string& own = "cpu") {
  std::mt19937 random(7);
  std::vector<Argument> arguments;
  const Program program(inputs, {{"result", result}});
  for (std::size_t k = 0; const Program::Port& port : program.inputs())
    arguments.emplace_back(port.name, random_buffer(port.type, extents[k++], random));
  const Buffer wanted = compile(program, Device(own)).run(arguments)["result"];
  for (const bool on_two_axes : {false, true}) {
    const Executable sharded = compile(program, eager_cluster(own));
    choose_axes(sharded, on_two_axes);
    EXPECT_TRUE(same_bits(sharded.run(arguments)["result"], wanted)) << sharded.explain();
    unbalance(partitioner_of(sharded), 3);
    EXPECT_TRUE(same_bits(sharded.run(arguments)["result"], wanted)) << sharded.explain();
  }
}

Array vector_of(DType type, const std::string& name = "x") { return input(name, type, {Extent(name + "n")}); }
Array field() { return input("u", DType::float32, {Extent("a"), Extent("b"), Extent("c")}); }

Array diffused(const Array& u, Edge edge) {
  Array sum = u * 0.3;
  for (int axis = 0; axis < u.rank(); ++axis) sum = sum + (shift(u, 1, axis, edge) + shift(u, -2, axis, edge)) * 0.1;
  return sum;
}

Array solved(const Array& u) {
  return iterate(3, {u}, [](const std::vector<Array>& state) {
    Array inside = diffused(state[0], Edge::wrap);
    for (int axis = 0; axis < 3; ++axis) inside = slice(inside, axis, 1, -1);
    const Array next = update(state[0], {1, 1, 1}, inside);
    return std::vector{update(next, {0, 0, 0}, slice(next, 0, -2, -1)) / sqrt(mean(square(next)))};
  })[0];
}

TEST(Kernels, StencilsUnderEachEdgeRule) {
  const Array u = field();
  for (const Edge edge : {Edge::clamp, Edge::wrap, Edge::mirror, Edge::zero})
    expect_bits_of_one({u}, diffused(diffused(u, edge), edge), {{90, 70, 20}});
  expect_bits_of_one({u}, diffused(diffused(diffused(u, Edge::clamp), Edge::wrap), Edge::zero), {{90, 70, 20}});
}

TEST(Kernels, UpdatesInALoop) {
  const Array u = field();
  expect_bits_of_one({u}, solved(u), {{40, 70, 33}});
  const Array every_other = slice(slice(u, 0, {}, {}, -2), 1, 1, {}, 3);
  expect_bits_of_one({u}, update(u * 2, {u.extent(0) - 1, 1, 0}, every_other + 1, {-2, 3, 1}), {{41, 30, 9}});
}

TEST(Kernels, ShardsStayInAGpusMemory) {
  const Variables stand_in(DeviceCase{"cuda"}.variables());
  const Array u = field();
  expect_bits_of_one({u}, solved(u), {{24, 20, 9}}, "cuda");
  EXPECT_FALSE(cluster_of(Device("cluster:cuda")).device.is_on_host());
}

TEST(Kernels, ReductionsAlongEachSetOfAxes) {
  const Array u = field();
  const Array terms = diffused(u, Edge::clamp) / 7;
  for (const Axes& axes : {Axes(), Axes(0), Axes(1), Axes({0, 1}), Axes({1, 2})}) {
    expect_bits_of_one({u}, sum(terms, axes), {{700, 300, 9}});
    expect_bits_of_one({u}, max(terms, axes), {{70, 30, 9}});
  }
  expect_bits_of_one({u}, argmin(round(terms)), {{70, 30, 9}});
  expect_bits_of_one({u}, sum(square(flatten(u) / 7)), {{50, 77, 13}});
}

TEST(Kernels, ScansSortsAndMediansOfOneRow) {
  for (const DType type : {DType::float32, DType::float64, DType::int16}) {
    const Array x = vector_of(type);
    const Array terms = is_float(type) ? x / 7 : x;
    for (const Array& result : {cumulative_sum(terms), cumulative_max(x), sort(x), argsort(x), median(x) + 0})
      expect_bits_of_one({x}, result, {{100'003}});
  }
}

TEST(Kernels, PositionsFromData) {
  const Array x = vector_of(DType::float32);
  const Array few = vector_of(DType::int32, "k");
  const Array places = abs(few) * 997;
  expect_bits_of_one({x}, compact(x, x > 15), {{50'000}});
  expect_bits_of_one({x, few}, take(x * 2, places) + 1, {{50'000}, {300}});
  expect_bits_of_one({x, few}, update_at(x * 2, {places}, cast(few, DType::float32)), {{50'000}, {300}});
  expect_bits_of_one({few}, scatter_add(zeros({30}, DType::int32), abs(few), few), {{50'000}});
}

TEST(Kernels, TransformsOfRowsAndColumns) {
  const Array x = input("x", DType::float32, {Extent("n"), Extent("m")});
  expect_bits_of_one({x}, abs(fft(transpose(fft(x)))), {{60, 50}});
  expect_bits_of_one({x}, contract("ik,jk->ij", x, x), {{60, 50}});
}

TEST(Kernels, ATransformThatNoRankCouldHold) {
  const Array x = vector_of(DType::float64);
  const Program program({x}, {{"there", fft(x)}, {"back", real(ifft(fft(x)))}});
  std::mt19937 random(1);
  const Buffer signal = random_buffer(DType::float64, {101 * 360}, random);
  const Device device = eager_cluster("cpu");
  cluster_of(device).traits.memory = 1 << 20;
  const Executable sharded = compile(program, device);
  const Results got = sharded.run({{"x", signal}});
  EXPECT_THAT(sharded.explain(), HasSubstr("four steps"));
  const auto distance = [](const Buffer& a, const Buffer& b) {
    return eval(max(abs(array(a) - array(b)))).to_vector<double>()[0];
  };
  EXPECT_LT(distance(got["there"], compile(program).run({{"x", signal}})["there"]), 1e-10);
  EXPECT_LT(distance(got["back"], signal), 1e-12);
}

// The first rank's launches take eight times as long, which no noise can hide.
TEST(Calls, ASlowRankGetsASmallerShard) {
  runtime::Cluster& plain = cluster_of(Device("cluster"));
  const auto delay = [&](std::int64_t rows) {
    std::this_thread::sleep_for(std::chrono::microseconds(rows * (plain.rank == 0 ? 160 : 20)));
  };
  runtime::Cluster cluster(plain.world, {}, {api::Handles::named(AlteredDevice::of("cpu", {delay}))}, {});
  const Array x = input("x", DType::float32, {Extent("n"), Extent("m")});
  const Program program(
      {x}, {{"y", iterate(60, {x}, [](const auto& u) { return std::vector{diffused(u[0], Edge::wrap)}; })[0]}});
  std::mt19937 random(1);
  const std::vector<Argument> arguments{{"x", random_buffer(DType::float32, {1000, 100}, random)}};
  runtime::ShardedProgram sharded(api::Handles::of(program), cluster);
  EXPECT_TRUE(same_bits(sharded.run(arguments)["y"], compile(program).run(arguments)["y"]));
  const std::vector<double> shares = sharded.partitioner().shares();
  EXPECT_LT(2 * shares[0], shares[1]);
}

TEST(Calls, MustBeTheSameOnAllRanks) {
  const Device device = eager_cluster("cpu");
  const int rank = cluster_of(device).rank;
  const Array x = vector_of(DType::int32);
  const Array gain = parameter("gain", 1);
  const Executable scale = compile(Program({x}, {{"y", x * gain}}), device);
  std::vector<std::int32_t> elements(100, 1);
  EXPECT_REFUSED(scale.run({{"x", elements}, {"gain", rank}}), "'gain' is not the same on all ranks");
  EXPECT_REFUSED(eval(iota(100) * rank, device), "the program is not the same on all ranks");
  elements.back() = rank == 1 ? 1 : 0;
  EXPECT_REFUSED(scale.run({{"x", elements}}), "'x' is not the same on all ranks, which must make the same calls");
  elements.back() = 5;
  EXPECT_EQ(scale.run({{"x", elements}, {"gain", 3}})["y"].to_vector<std::int32_t>().back(), 15);
}

TEST(Calls, LeaveTheirInputsAndMayWriteOverThem) {
  const Array x = vector_of(DType::int32);
  const Array y = input("y", DType::int32, x.shape());
  const Executable swap =
      compile(Program({x, y}, {{"a", update(y, {1}, cast(9, DType::int32))}, {"b", x}}), eager_cluster("cpu"));
  std::vector<std::int32_t> xs{1, 2, 3, 4, 5};
  std::vector<std::int32_t> ys{0, 0, 0, 0, 0};
  swap.run({{"x", xs}, {"y", ys}});
  EXPECT_THAT(ys, ::testing::Each(0));
  swap.run({{"x", xs}, {"y", ys}, {"a", xs}, {"b", ys}});
  EXPECT_THAT(xs, ::testing::ElementsAre(0, 9, 0, 0, 0));
  EXPECT_THAT(ys, ::testing::ElementsAre(1, 2, 3, 4, 5));
}

TEST(Calls, InChunksAreRefused) {
  const Array x = vector_of(DType::int32);
  EXPECT_REFUSED(Job(Program({x}, {{"y", x + 1}}), {{Device("cluster")}}),
                 "the device 'cluster' runs a program by itself");
}

}  // namespace
}  // namespace weft::testing
