#include <regex>

#include "backends/gpu/codegen/nvrtc.hpp"
#include "gpu_check/samples.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace weft::testing {
namespace {

using ::testing::HasSubstr;

auto fails_with(const std::string& words) { return ::testing::ThrowsMessage<RunError>(HasSubstr(words)); }

TEST(Nvrtc, BuildsEveryStandardProgramWithoutSpills) {
  std::optional<gpu::Nvrtc> compiler;
  try {
    compiler.emplace();
  } catch (const RunError& error) {
    GTEST_SKIP() << error.what();
  }
  for (const check::Sample& sample : check::small_samples()) {
    for (const int architecture : {75, 90}) {
      const std::string log = compiler->loadable(gpu_source(sample.program, "cuda"), architecture).log;
      EXPECT_THAT(log, HasSubstr(" 0 bytes spill stores")) << sample.name;
      EXPECT_FALSE(std::regex_search(log, std::regex(" [1-9][0-9]* bytes spill"))) << sample.name << log;
    }
  }
  EXPECT_THAT(gpu_source(check::small_samples()[0].program, "ptx"), HasSubstr(".visible .entry weft_0"));
}

class CudaDouble : public ::testing::Test {
 protected:
  const Variables variables{DeviceCase{"cuda"}.variables()};
  const Scratch cache;
  const Array sample = cumulative_sum(array({1, 2, 3}));
};

TEST_F(CudaDouble, RunsTheStandardProgramsAsTheReferenceDoes) {
  for (const check::Sample& each : check::small_samples())
    EXPECT_EQ(check::disagreement(each, Device("cuda")), "") << each.name;
}

TEST_F(CudaDouble, HasSeveralGpus) {
  EXPECT_THAT(Device::names(), ::testing::IsSupersetOf({"cuda:0", "cuda:1"}));
  const Device second("cuda:1");
  EXPECT_THAT(second.description(), HasSubstr("Test double 1, sm_90"));
  EXPECT_TRUE(same_bits(eval(sample, second), eval(sample, Device("cuda"))));
  EXPECT_REFUSED(Device("cuda:2"), "there is no device 'cuda:2'; the last is cuda:1");
  EXPECT_REFUSED(Device("cpu:0"), "there is no device 'cpu:0'");
}

TEST_F(CudaDouble, CopiesArraysLargerThanItsPinnedMemory) {
  std::mt19937 random(1);
  const Buffer x = random_buffer(DType::int32, {1'800'001}, random);
  EXPECT_TRUE(
      same_bits(eval(array(x) + flip(array(x.clone()), 0), Device("cuda")), eval(array(x) + flip(array(x), 0))));
}

TEST_F(CudaDouble, CachesItsCode) {
  const Program program({}, {{"sums", sample}});
  const Device device("cuda", {.cache = cache.folder()});
  EXPECT_GT(compile(program, device).compiled(), 0);
  EXPECT_EQ(compile(program, device).compiled(), 0);
}

TEST_F(CudaDouble, ChecksEveryCall) {
  for (const std::string call :
       {"cuInit", "cuDeviceGetCount", "cuDeviceGet", "cuDeviceGetName", "cuDeviceGetAttribute",
        "cuDevicePrimaryCtxRetain", "cuCtxPushCurrent_v2", "cuModuleLoadData", "cuModuleGetFunction", "cuStreamCreate",
        "cuMemAllocHost_v2", "cuEventCreate", "cuMemcpyHtoDAsync_v2", "cuEventRecord", "cuEventSynchronize",
        "cuStreamWaitEvent", "cuLaunchKernel", "cuMemcpyDtoHAsync_v2", "cuStreamSynchronize"}) {
    const Variables failing("CUDA_DOUBLE_FAIL", call);
    EXPECT_THAT([&] { eval(sample, Device("cuda")); },
                fails_with("CUDA failed in " + call + ": unspecified launch failure"));
  }
}

TEST_F(CudaDouble, GivesTheLogOfAFailedBuild) {
  const Variables broken("CUDA_DOUBLE_FLAGS", "-Df32=no.such.type");
  EXPECT_THAT([&] { eval(sample, Device("cuda", {.cache = cache.folder()})); },
              ::testing::ThrowsMessage<RunError>(
                  AllOf(HasSubstr("could not build the kernels"), HasSubstr("error: expected"))));
}

TEST_F(CudaDouble, SaysWhatIsMissing) {
  const Variables no_compiler("WEFT_NVRTC", "absent.so");
  EXPECT_THAT([] { Device("cuda"); }, fails_with("run-time compiler, is missing (absent.so"));
  const Variables no_driver("WEFT_CUDA_DRIVER", "absent.so");
  EXPECT_THAT([] { Device("cuda"); }, fails_with("CUDA driver is missing"));
}

}  // namespace
}  // namespace weft::testing
