// Arrays that stay in a device's own memory.
#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;

WEFT_DEVICE_SUITE(Residence, gpu_devices);

Program mirrored_sum() {
  const Array x = input("x", DType::int32, {"n"});
  const Array y = input("y", DType::int32, {"n"});
  return {{x, y}, {{"z", flip(x, 0) + y}}};
}

TEST_P(Residence, ResultsStayWhereAnArgumentIs) {
  const Executable step = compile(mirrored_sum(), device());
  const std::vector host{1, 2, 4};
  const Buffer x = to_device(Buffer::view(host), open(0));
  EXPECT_EQ(x.device(), device().name() + ":0");
  const Buffer once = step.run({{"x", x}, {"y", host}})["z"];
  EXPECT_EQ(once.device(), x.device());
  EXPECT_THAT(step.run({{"x", once}, {"y", x}})["z"].to_host().to_vector<int>(), ElementsAre(6, 6, 9));
  EXPECT_THAT(to_device(once, Device("cpu")).to_vector<int>(), ElementsAre(5, 4, 5));
  EXPECT_EQ(step.run({{"x", host}, {"y", host}})["z"].device(), "");
  const Buffer empty = to_device(Buffer(DType::int32, {0}), device());
  EXPECT_EQ(step.run({{"x", empty}, {"y", empty}})["z"].to_host().size(), 0);
}

TEST_P(Residence, AnOutputMayBeAnywhereEvenOverAnInput) {
  const Executable step = compile(mirrored_sum(), device());
  std::vector host{1, 2, 4};
  const Buffer x = to_device(Buffer::view(host), device());
  step.run({{"x", x}, {"y", host}, {"z", x}});
  EXPECT_THAT(x.to_host().to_vector<int>(), ElementsAre(5, 4, 5));
  step.run({{"x", x}, {"y", x}, {"z", host}});
  EXPECT_THAT(host, ElementsAre(10, 8, 10));
}

TEST_P(Residence, NobodyElseReadsItInSilence) {
  const Buffer x = to_device(Buffer::copy_of(std::vector{1, 2}), device());
  const std::string place = "is in the memory of " + x.device();
  EXPECT_REFUSED(x.to_vector<int>(), place);
  EXPECT_REFUSED(compile(mirrored_sum(), Device("cpu")).run({{"x", x}, {"y", x}}), "'x' " + place);
  EXPECT_REFUSED(Job(mirrored_sum(), {.devices = {device()}}).run({{"x", x}, {"y", x}}), "copy it to the host first");
}

TEST_P(Residence, ATableStaysThereFromRangeToRange) {
  const Array table = input("table", DType::int32, {"n"});
  const Array places = input("places", DType::int32, {"m"});
  const Program program({table, places}, {{"found", table[places]}});
  const std::vector squares{0, 1, 4, 9};
  const std::vector wanted{3, 1, 2, 2, 0};
  const Job job(program, {.devices = {device()}, .policy = balance::fixed(2)});
  EXPECT_THAT(job.run({{"table", squares}, {"places", wanted}})["found"].to_vector<int>(), ElementsAre(9, 1, 4, 4, 0));
}

}  // namespace
}  // namespace weft::testing
