#include <fmt/core.h>

#include <regex>

#include "backends/gpu/codegen/nvrtc.hpp"
#include "backends/random_program.hpp"
#include "gpu_check/samples.hpp"
#include "support/buffers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace weft::testing {
namespace {

using ::testing::HasSubstr;

auto fails_with(const std::string& words) { return ::testing::ThrowsMessage<RunError>(HasSubstr(words)); }

// Each is a folder of scripts/test's, off the loader's path, or else "" for the machine's own.
std::vector<std::string> toolkits() {
  std::istringstream list(environment("WEFT_TEST_TOOLKITS").value_or(""));
  std::vector<std::string> folders;
  for (std::string folder; std::getline(list, folder, ':');) folders.push_back(folder);
  return folders.empty() ? std::vector<std::string>{environment("CUDA_HOME").value_or("")} : folders;
}

class Nvrtc : public ::testing::Test {
 protected:
  void SetUp() override {
    try {
      for (const std::string& toolkit : toolkits()) {
        const Variables chosen("CUDA_HOME", toolkit);
        compilers.push_back(gpu::Nvrtc::find());
      }
    } catch (const RunError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  // NVRTC 11 reports no spills.
  void expect_clean_builds(const Program& program, const std::string& name) const {
    const std::string source = gpu_source(program, "cuda");
    for (const gpu::Nvrtc& compiler : compilers) {
      for (const int architecture : {75, 90}) {
        const std::string log = compiler.loadable(source, architecture).log;
        EXPECT_TRUE(compiler.version().starts_with("11") || log.find(" 0 bytes spill stores") != log.npos) << name;
        EXPECT_FALSE(std::regex_search(log, std::regex(" [1-9][0-9]* bytes spill"))) << name << log;
      }
    }
  }

  static std::string ptx_of(const std::string& name) {
    return gpu_source(std::ranges::find(samples(), name, &check::Sample::name)->program, "ptx");
  }
  static const std::vector<check::Sample>& samples() {
    static const std::vector<check::Sample> all = check::small_samples();
    return all;
  }

  std::vector<gpu::Nvrtc> compilers;
};

TEST_F(Nvrtc, BuildsEveryStandardProgramWithoutSpills) {
  for (const check::Sample& sample : samples()) expect_clean_builds(sample.program, sample.name);
}

TEST_F(Nvrtc, BuildsRandomProgramsWithoutSpills) {
  for (int seed = 0; seed < std::stoi(environment("WEFT_TEST_PROGRAMS").value_or("120")) / 40; ++seed)
    expect_clean_builds(RandomProgram(seed).program(), fmt::format("seed {}", seed));
}

TEST_F(Nvrtc, GivesNarrowIndicesAndWarpOperations) {
  const Variables chosen("CUDA_HOME", toolkits().back());
  const auto lines_with = [](const std::string& text, const char* pattern) {
    const std::regex expression(pattern);
    return std::distance(std::sregex_iterator(text.begin(), text.end(), expression), std::sregex_iterator());
  };
  const std::string blur = ptx_of("blur");
  EXPECT_LT(5 * lines_with(blur, R"(\n\t[a-z][a-z0-9.]*\.[subf]64)"), lines_with(blur, R"(\n\t[a-z@])"));
  EXPECT_THAT(ptx_of("select"), AllOf(HasSubstr("shfl.sync"), HasSubstr("vote.sync")));
  EXPECT_THAT(ptx_of("stream"), AllOf(HasSubstr("ld.global.nc.v4"), HasSubstr("st.global.v4")));
  EXPECT_EQ(lines_with(ptx_of("fft"), R"((div|rem)\.[su]64)"), 0);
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

TEST_F(CudaDouble, ReplaysALoopOfShortKernelsAsAGraph) {
  const Array diffused = for_loop(0, 400, iota(3000, DType::float32), [](const Extent& /*step*/, const Array& u) {
    return (shift(u, 1, 0, Edge::wrap) + shift(u, -1, 0, Edge::wrap)) / 2;
  });
  EXPECT_TRUE(same_bits(eval(diffused, Device("cuda")), eval(diffused, Device("cpu"))));
  const Variables failing("CUDA_DOUBLE_FAIL", "cuGraphLaunch");
  EXPECT_THAT([&] { eval(diffused, Device("cuda")); }, fails_with("CUDA failed in cuGraphLaunch"));
}

TEST_F(CudaDouble, GivesLargeProductsToCublas) {
  std::mt19937 random(1);
  const auto whole_numbers = [&](const Extents& extents) {
    return array(eval(cast(array(random_buffer(DType::int8, extents, random)), DType::float32)));
  };
  const Array a = whole_numbers({2, 190, 230});
  const Array b = whole_numbers({2, 230, 200});
  const Array c = whole_numbers({200, 230});
  const std::vector products{contract("bik,bkj->bij", a, b), contract("bik,bkj->bji", a, b),
                             contract("bik,jk->bij", a, c), contract("bki,bkj->bij", cast(b, DType::float64), b + 1)};
  for (std::size_t k = 0; const Buffer& got : eval_many(products, Device("cuda")))
    EXPECT_TRUE(same_bits(got, eval(products[k++], Device("cpu")))) << k;
  const Variables failing("CUDA_DOUBLE_FAIL", "cublasSgemmStridedBatched");
  for (const Array& product : std::span(products).first(3))
    EXPECT_THAT([&] { eval(product, Device("cuda")); }, fails_with("cuBLAS failed in cublasSgemmStridedBatched"));
  const Variables without("WEFT_CUBLAS", "none");
  EXPECT_TRUE(same_bits(eval(products[0], Device("cuda")), eval(products[0], Device("cpu"))));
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

TEST_F(CudaDouble, TakesTheCompilerThatSuitsTheDriver) {
  const Variables newer("CUDA_DOUBLE_NVRTC", "13");
  EXPECT_THAT([] { Device("cuda"); },
              fails_with("NVRTC 13.0 is too new for this driver, which supports CUDA 12.0; install NVRTC 12"));
  const Variables updated("CUDA_DOUBLE_VERSION", "13010");
  EXPECT_THAT(Device("cuda").description(), HasSubstr("NVRTC 13.0"));
}

TEST_F(CudaDouble, FindsTheCompilerThatPipOrCondaHasInstalled) {
  const Variables unnamed(
      {{"WEFT_NVRTC", ""}, {"CUDA_HOME", ""}, {"CUDA_DOUBLE_VERSION", "99000"}, {"CONDA_PREFIX", cache.folder()}});
  const auto is_found_in = [&](const std::string& folder) {
    std::filesystem::create_directories(cache / folder);
    std::filesystem::create_symlink(CUDA_DOUBLE, cache / folder / "libnvrtc.so.99");
    const std::string description = Device("cuda").description();
    std::filesystem::remove(cache / folder / "libnvrtc.so.99");
    return description.ends_with("NVRTC 12.0");
  };
  EXPECT_TRUE(is_found_in("lib"));
  EXPECT_TRUE(is_found_in("lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib"));
}

TEST_F(CudaDouble, SaysWhatIsMissing) {
  const Variables no_compiler("WEFT_NVRTC", "absent.so");
  EXPECT_THAT([] { Device("cuda"); }, fails_with("run-time compiler, is missing (absent.so"));
  const Variables no_driver("WEFT_CUDA_DRIVER", "absent.so");
  EXPECT_THAT([] { Device("cuda"); }, fails_with("CUDA driver is missing"));
}

}  // namespace
}  // namespace weft::testing
