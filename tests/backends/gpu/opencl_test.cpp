#include <fmt/core.h>

#include "support/devices.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace weft::testing {
namespace {

using ::testing::HasSubstr;

TEST(OpenCl, CachesItsBinaries) {
  const Scratch cache;
  const Device device("opencl", {.cache = cache.folder()});
  const Program program({}, {{"ramp", iota(3, DType::int32)}});
  EXPECT_EQ(compile(program, device).compiled(), 1);
  const Executable again = compile(program, device);
  EXPECT_EQ(again.compiled(), 0);
  EXPECT_THAT(again.run()["ramp"].to_vector<int>(), ::testing::ElementsAre(0, 1, 2));
}

TEST(OpenCl, GivesTheLogOfAFailedBuild) {
  const Scratch scratch;
  const int status = std::system(fmt::format("WEFT_CACHE='{0}' oclgrind --build-options -Di64=no.such '" GPU_CHECK
                                             "' --agree opencl copy >'{0}/log' 2>&1",
                                             scratch.folder().string())
                                     .c_str());
  EXPECT_NE(status, 0);
  EXPECT_THAT(scratch.read("log"), AllOf(HasSubstr("could not build the kernels"), HasSubstr("no.such")));
}

TEST(OpenCl, RefusesAnUnknownScheduleOrNumber) {
  EXPECT_REFUSED(Device("opencl:99"), "there is no device 'opencl:99'");
  const Variables wrong("WEFT_OPENCL_SCHEDULE", "fast");
  EXPECT_REFUSED(Device("opencl"), "must be cpu or gpu, not 'fast'");
}

using Oclgrind = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(Of, Oclgrind,
                         ::testing::Values("blur", "charge-map", "denoise", "peaks", "fft", "compress", "decompress",
                                           "nbody", "match", "price", "copy", "stream", "reduce", "scan", "sort",
                                           "select", "scatter", "matmul"));

// Unoptimised, since Oclgrind cannot follow all that its optimiser makes. Buffers are leaked on purpose.
TEST_P(Oclgrind, FindsNoFaultInTheGpuSchedule) {
  const Scratch scratch;
  const Variables lenient("LSAN_OPTIONS", "detect_leaks=0");
  const int status = std::system(
      fmt::format("cd '{}' && WEFT_CACHE=. WEFT_OPENCL_SCHEDULE=gpu oclgrind --check-api --data-races --uniform-writes "
                  "--build-options -cl-opt-disable --uninitialized --max-errors 3 --log faults "
                  R"(sh -c 'LD_PRELOAD="$0:$LD_PRELOAD" exec "$@"' ')" KEEP_BUFFERS "' '" GPU_CHECK
                  "' --agree opencl {} >log 2>&1",
                  scratch.folder().string(), GetParam())
          .c_str());
  EXPECT_EQ(status, 0);
  EXPECT_THAT(scratch.read("log"), AllOf(HasSubstr("Oclgrind"), HasSubstr("agrees")));
  EXPECT_EQ(scratch.read("faults"), "");
}

}  // namespace
}  // namespace weft::testing
