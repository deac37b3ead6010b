#include <atomic>
#include <latch>
#include <thread>

#include "runtime/ports.hpp"
#include "support/altered_device.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Buffer noise(const Extents& extents, DType type = DType::float32) {
  std::mt19937 random(3);
  return random_buffer(type, extents, random);
}

Program on(const Shape& shape, const std::function<Array(const Array&)>& formula, DType type = DType::float32) {
  const Array x = input("x", type, shape);
  return {{x}, {{"y", formula(x)}}};
}

Array smooth(const Array& x, Edge edge) { return shift(x, 3, 0, edge) + x * 0.3 + shift(x, -1, 0, edge); }
Program doubling() {
  return on({"n"}, [](const Array& x) { return x * 2; });
}
std::int64_t items_of(const JobResults& results, std::size_t worker) { return results.shares.at(worker).items; }

std::vector<DeviceCase> each_kind() { return {{"cpu"}, {"cuda"}, {"opencl", 0, "gpu"}, {"reference"}}; }
WEFT_DEVICE_SUITE(InChunks, each_kind);

void expect_same_in_chunks(const Program& program, const Buffer& x, const Device& device, std::size_t memory = 0) {
  const Buffer wanted = compile(program, device).run({{"x", x}})["y"];
  const Job job(program, {.devices = {device}, .memory = memory, .policy = balance::fixed(memory > 0 ? 1 << 30 : 7)});
  Collector y;
  job.run({}, {{{"x", source_of(x)}}, {{"y", y.sink()}}});
  EXPECT_TRUE(same_bits(y.joined(), wanted));
}

TEST_P(InChunks, StencilsKeepTheirEdges) {
  const auto formula = [](const Array& x) {
    std::vector<Array> parts;
    for (const Edge edge : {Edge::clamp, Edge::wrap, Edge::mirror, Edge::zero})
      parts.push_back(sort(smooth(smooth(sin(x), edge), edge), 1));
    return concatenate(parts, 1);
  };
  expect_same_in_chunks(on({"n", "m"}, formula), noise({50, 9}), device());
}

TEST_P(InChunks, FloatSumsKeepTheirOrder) {
  const auto formula = [](const Array& x) { return cumulative_sum(x / 7 - sum(sin(smooth(x / 3, Edge::clamp)))); };
  expect_same_in_chunks(on({"n"}, formula, DType::float64), noise({9001}, DType::float64), device());
}

TEST_P(InChunks, MatrixProductsKeepTheirBits) {
  const auto formula = [](const Array& x) { return contract("ji,jk->ik", sin(x), x / 3); };
  expect_same_in_chunks(on({"n", "m"}, formula), noise({300, 37}), device());
}

TEST_P(InChunks, LengthsMayDependOnData) {
  const auto formula = [](const Array& x) { return abs(fft(reshape(slice(compact(x, x > 0), 0, 0, 64), {-1, 4}))); };
  expect_same_in_chunks(on({"n"}, formula), noise({300}), device());
}

TEST(Job, ExplainsItsPhases) {
  const std::string denoise = compile(on({"n"}, [](const Array& x) { return library::denoise(x); })).explain();
  EXPECT_THAT(denoise, HasSubstr("takes x split on axis 0, with a halo of 0 before and 7 after, wrapped"));
  EXPECT_THAT(denoise, HasSubstr("runs whole: a selection takes all of a row"));
  const std::string bodies =
      compile(on({"n", 7}, [](const Array& x) { return library::nbody(x, 2, 0.1, 0.1); })).explain();
  EXPECT_THAT(bodies, HasSubstr("in each iteration"));
  const std::string found = compile(on({"n"}, [](const Array& x) { return nonzero(x); })).explain();
  EXPECT_THAT(found, ::testing::AllOf(HasSubstr("by reduction"), HasSubstr("with lengths that vary")));
}

TEST(Job, FindsAnExactMedianOfMoreThanItsMemory) {
  const Program program = on({"n"}, [](const Array& x) { return library::denoise(x, {.threshold = 1}); });
  expect_same_in_chunks(program, noise({1 << 20}), Device("cpu"), 1 << 20);
}

TEST(Job, ReadsOnlyWhatFitsAtATime) {
  const Buffer x = noise({4000, 250});
  std::atomic<std::size_t> most = 0;
  Source source = source_of(x);
  source.read = [&, read = source.read](std::uint64_t offset, std::span<std::byte> to) {
    if (to.size() > most) most = to.size();
    read(offset, to);
  };
  Collector y;
  const Program program = on({"h", "w"}, [](const Array& image) { return flatten(image) + 1; });
  Job(program, {.memory = 400'000}).run({}, {{{"x", source}}, {{"y", y.sink()}}});
  EXPECT_LE(most, 400'000 / 8);
  EXPECT_TRUE(same_bits(y.joined(), eval(flatten(array(x)) + 1)));
}

TEST(Job, SaysHowMuchMemoryItNeeds) {
  const Buffer x = noise({100'000});
  const auto sort_within = [&](std::size_t memory) {
    Collector y;
    Job(on({"n"}, [](const Array& all) { return sort(all); }), {.memory = memory})
        .run({}, {{{"x", source_of(x)}}, {{"y", y.sink()}}});
    return y.joined();
  };
  EXPECT_ERROR(RunError, sort_within(1'599'999),
               "needs at least 1.5 MiB (1600000 bytes), as kernel 0 runs whole: a sort");
  EXPECT_TRUE(same_bits(sort_within(1'600'000), eval(sort(array(x)))));
  EXPECT_ERROR(RunError, Job(doubling(), {.memory = 1000}).run({{"x", x}}), "the output 'y' is wanted whole");
}

TEST(Job, KeepsWithinADevicesMemory) {
  std::int64_t longest = 0;
  const Device small = AlteredDevice::of("cpu", {[&](std::int64_t rows) { longest = std::max(longest, rows); }, 8000});
  const Buffer x = noise({100'000});
  EXPECT_TRUE(same_bits(Job(doubling(), {{small}}).run({{"x", x}})["y"], eval(array(x) * 2)));
  EXPECT_LE(longest, 1000);
  EXPECT_ERROR(RunError, Job(on({"n"}, [](const Array& all) { return sort(all); }), {{small}}).run({{"x", x}}),
               "out of memory on cpu: kernel 0 needs at least");
}

TEST(Job, WritesOverItsInput) {
  const Buffer x = noise({100});
  const Buffer wanted = eval(smooth(array(x), Edge::wrap));
  Job(on({"n"}, [](const Array& all) { return smooth(all, Edge::wrap); }), {.policy = balance::fixed(9)})
      .run({{"x", x}, {"y", x}});
  EXPECT_TRUE(same_bits(x, wanted));
}

// It fails after it has written its results, which must not count.
Device failing_after(int launches) {
  const auto left = std::make_shared<int>(launches);
  return AlteredDevice::of("cpu", {[left](std::int64_t) {
                             if ((*left)-- <= 0) throw RunError("it is on fire");
                           }});
}

TEST(Job, DropsADeviceThatFailsAndCountsItsRangeOnce) {
  const Buffer x = noise({1000}, DType::int32);
  for (const auto& formula : std::vector<Array (*)(const Array&)>{[](const Array& all) { return sum(all); },
                                                                  [](const Array& all) { return all + 1; }}) {
    Collector y;
    const Job job(on({"n"}, formula, DType::int32),
                  {{failing_after(0), failing_after(0), Device("cpu")}, 0, balance::fixed(10)});
    const JobResults results = job.run({{"x", x}}, {.sinks = {{"y", y.sink()}}});
    EXPECT_TRUE(same_bits(y.joined(), eval(formula(array(x)))));
    EXPECT_EQ(items_of(results, 2), 1000);
    const auto is_warning = HasSubstr("the device cpu failed and was dropped, and its work done again: it is on fire");
    EXPECT_THAT(results.warnings, ElementsAre(is_warning, is_warning));
  }
}

TEST(Job, HandsOverAFailedDevicesShareAndItsWholeKernels) {
  const Buffer x = noise({1000});
  const Program program = on({"n"}, [](const Array& all) { return sort(all) * 2; });
  for (const int launches : {0, 1}) {
    const Job job(program, {{failing_after(launches), Device("reference")}, 0, balance::by_shares()});
    EXPECT_TRUE(same_bits(job.run({{"x", x}})["y"], eval(sort(array(x)) * 2)));
  }
}

TEST(Job, FailsWithItsLastDevice) {
  EXPECT_ERROR(
      RunError,
      Job(doubling(), {{failing_after(2), failing_after(3)}, 0, balance::fixed(10)}).run({{"x", noise({1000})}}),
      "it is on fire");
}

TEST(Job, EndsWithWhatASourceOrASinkThrows) {
  const Buffer x = noise({1000});
  const Job job(doubling(), {{Device("cpu"), Device("cpu")}, 0, balance::fixed(10)});
  const Source cut{x.dtype(), {2000}, source_of(x).read};
  EXPECT_ERROR(InternalError, job.run({}, {{{"x", cut}}}), "read past its end");
  const Sink full = [](const Buffer&) { throw RunError("the disk is full"); };
  EXPECT_ERROR(RunError, job.run({{"x", x}}, {.sinks = {{"y", full}}}), "the disk is full");
  EXPECT_REFUSED(job.run({{"x", x}}, {.sinks = {{"z", full}}}), "unknown output 'z'");
  EXPECT_THAT(job.run({{"x", x}}).warnings, ElementsAre());
}

TEST(Job, IsCancelled) {
  std::stop_source stop;
  int computed = 0;
  const auto observer = [&](const Event&) { ++computed, stop.request_stop(); };
  const Job job(doubling(), {.policy = balance::fixed(1), .stop = stop.get_token(), .observer = observer});
  EXPECT_ERROR(Cancelled, job.run({{"x", noise({100'000})}}), "cancelled");
  EXPECT_EQ(computed, 1);
}

TEST(Job, IsCancelledWithinANativeLoop) {
  const Program endless = on({"n"}, [](const Array& x) {
    return for_loop(0, std::int64_t{1} << 60, x,
                    [](const Extent&, const Array& y) { return update(y, {0}, y[1] + y[0]); });
  });
  ASSERT_THAT(compile(endless, Device("cpu")).explain(), HasSubstr("as one native function"));
  std::stop_source stop;
  const Job job(endless, {.devices = {Device("cpu")}, .stop = stop.get_token()});
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    stop.request_stop();
  });
  EXPECT_ERROR(Cancelled, job.run({{"x", noise({100})}}), "cancelled");
}

TEST(Job, TakesOnAWorkerInMidRun) {
  std::latch is_under_way(1);
  std::latch has_joined(1);
  std::once_flag first;
  std::once_flag second;
  const Device held_up = AlteredDevice::of(
      "cpu", {[&](std::int64_t) { std::call_once(first, [&] { is_under_way.count_down(), has_joined.wait(); }); }});
  const Job job(doubling(), {{held_up}, 0, balance::fixed(10)});
  const std::jthread joiner([&] {
    is_under_way.wait();
    job.join(
        AlteredDevice::of("cpu", {[&](std::int64_t) { std::call_once(second, [&] { has_joined.count_down(); }); }}));
  });
  const Buffer x = noise({1000});
  const JobResults results = job.run({{"x", x}});
  EXPECT_TRUE(same_bits(results["y"], eval(array(x) * 2)));
  EXPECT_GT(items_of(results, 1), 0);
  EXPECT_EQ(items_of(results, 0) + items_of(results, 1), 1000);
}

// Each sort runs whole, and neither launch can end until both have begun.
TEST(Job, RunsIndependentKernelsAtOnce) {
  std::latch both(2);
  const auto meeting = [&] { return AlteredDevice::of("cpu", {[&](std::int64_t) { both.arrive_and_wait(); }}); };
  const Array x = input("x", DType::float32, {"n"});
  const Buffer values = noise({100'000});
  const JobResults results =
      Job(Program({x}, {{"sorted", sort(x)}, {"order", argsort(x)}}), {{meeting(), meeting()}}).run({{"x", values}});
  EXPECT_TRUE(same_bits(results["order"], eval(argsort(array(values)))));
}

}  // namespace
}  // namespace weft::testing
