// Bodies that are not lifted: on each device that takes them, and with their accesses checked on a processor.
#include "backends/gpu/codegen/as_written.hpp"
#include "backends/gpu/codegen/nvrtc.hpp"
#include "frontends/opencl_c/kernels.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;

opencl_c::Lifted as_written(const std::string& body, const std::string& extra = "", std::int64_t group_size = 0) {
  opencl_c::Kernel kernel = kernel_of("int x out int y", "int i = get_global_id(0);\n" + body, extra);
  if (group_size > 0) kernel.group_size = group_size;
  return opencl_c::translate(kernel, true);
}

std::vector<int> run_on_four(const Device& device, const opencl_c::Lifted& lifted) {
  return run_on(device, lifted, {array(std::vector{2, 0, 2, 3})})[0].to_vector<int>();
}

opencl_c::Lifted with_groups() {
  return as_written(R"(local int t[2], total;
                       if (get_local_id(0) == 0) total = 0;
                       t[i & 1] = x[i];
                       barrier(CLK_LOCAL_MEM_FENCE);
                       atomic_add(&total, other(t, i));
                       barrier(CLK_LOCAL_MEM_FENCE);
                       y[i] = 100 * total + 10 * get_group_id(0) + other(t, i);)",
                    "int other(local int* pair, int new) { return pair[~new & 1]; }", 2);
}

opencl_c::Lifted with_vectors() {
  return as_written(R"(int4 v = vload4(0, x) << 33;
                       float4 f = (float4)(convert_float2(v.zx), SCALE, 1);
                       f.w += fmax(f, 3).y;
                       Pair p = {1 << 32 + i, table[i]};
                       add(&p);
                       y[i] = convert_uchar_sat(dot(f, 1)) + (v > 1).s1 + p.a + as_int(0.0f);)",
                    R"(#define SCALE 0.5f
                       typedef struct { int a, b; } Pair;
                       constant int table[] = {0, 100, 200, 300}, unused = 1;
                       void add(Pair* p) { p->a += (*p).b; })");
}

std::vector<DeviceCase> devices_with_opencl_c() { return {{"cuda"}, {"opencl", 0, "cpu"}}; }
WEFT_DEVICE_SUITE(AsWritten, devices_with_opencl_c);

TEST_P(AsWritten, HasGroupsLocalMemoryAndAtomics) {
  EXPECT_THAT(run_on_four(device(), with_groups()), ElementsAre(200, 202, 513, 512));
  EXPECT_THAT(run_on_four(device(), as_written("atomic_inc(y + x[i]);")), ElementsAre(1, 0, 2, 1));
  EXPECT_REFUSED(run_on_four(device(), as_written("y[i] = 1;", "", 3)), "its 4 work-items do not fill groups of 3");
}

TEST_P(AsWritten, HasVectorsRecordsAndMacros) {
  EXPECT_THAT(run_on_four(device(), with_vectors()), ElementsAre(14, 115, 217, 321));
}

TEST_P(AsWritten, HasThreeDimensions) {
  const opencl_c::Lifted lifted = as_written(
      "int j = get_global_id(1), k = get_global_id(2); y[(k * get_global_size(1) + j) * get_global_size(0) + i] = 100 "
      "* k + 10 * j + i;");
  const Buffer got = run_on(device(), lifted, {zeros({2, 3, 5}, DType::int32)})[0];
  EXPECT_THAT(got.values<int>().subspan(23, 3), ElementsAre(113, 114, 120));
}

TEST(AsWrittenOnCuda, SaysWhatItLacks) {
  const Variables stand_in(DeviceCase{"cuda"}.variables());
  EXPECT_REFUSED(run_on_four(Device("cuda"), as_written("int4 v = 0; v.xy = x[i]; y[i] = v.y;")),
                 "so run it on opencl");
}

TEST(AsWrittenOnCuda, BuildsWithNvrtc) {
  std::optional<gpu::Nvrtc> compiler;
  try {
    compiler = gpu::Nvrtc::find();
  } catch (const RunError& error) {
    GTEST_SKIP() << error.what();
  }
  for (const opencl_c::Lifted& lifted : {with_groups(), with_vectors()}) {
    const auto& native = std::get<ir::Native>(lifted.program->definitions[1].operation);
    EXPECT_THAT(compiler->ptx(gpu::rewriter().as_cuda(native, 1).value_or(""), 75).code,
                ::testing::HasSubstr(".entry weft_0"));
  }
}

struct BadAccess {
  const char* body;
  const char* message;
};

using BadAccesses = ::testing::TestWithParam<BadAccess>;

TEST_P(BadAccesses, FailTheRun) {
  const opencl_c::Lifted lifted = as_written(GetParam().body, "int at(const global int* p, int k) {\nreturn p[k]; }");
  EXPECT_ERROR(RunError, run_on_four(Device("opencl"), lifted), GetParam().message);
}

INSTANTIATE_TEST_SUITE_P(
    Of, BadAccesses,
    ::testing::Values(BadAccess{"y[i + 1] = 1;", "in body, line 2: it uses element 4 of 'y', which has 4"},
                      BadAccess{"y[i] = at(x, i - 1);", "in extra, line 2: it uses element -1 of 'x'"},
                      BadAccess{"atomic_inc(&y[x[i] << 29 & 1 << 29]);", "element 536870912 of 'y'"},
                      BadAccess{"y[y - y + (x - (const global int*)y)] = 1;", "of 'y', which has 4"},
                      BadAccess{"vstore2((int2)1, i - i / 3, y);", "element 5 of 'y'"},
                      BadAccess{"local int t[3]; t[i] = 1; y[i] = t[i];", "element 3 of 't', which has 3"},
                      BadAccess{"int t[3], *p = t; *(p + i) = 1; y[i] = *p;", "element 3 of 't', which has 3"},
                      BadAccess{"int k = 0; while (x[k] != 7) ++k; y[i] = k;", "element 4 of 'x'"},
                      BadAccess{"*(global int*)(long)(8 * i + 8) = 1;", "a pointer that is outside every array"}),
    [](const auto& each) { return std::to_string(each.index); });

}  // namespace
}  // namespace weft::testing
