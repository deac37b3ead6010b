// What the lifter refuses, what it leaves as written, and what it checks while running.
#include "ir/serialise.hpp"
#include "lift/kernels.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

lift::Kernel kernel_with(const std::string& body, const std::string& extra = "") {
  return kernel_of("int x out int y", "int i = get_global_id(0);\n" + body, extra);
}

TEST(Lifter, GivesClangsMessageAtItsPlaceInTheUsersText) {
  EXPECT_REFUSED(lift::translate(kernel_with("y[i] = z[i];")), "line 2, column 8");
  EXPECT_REFUSED(lift::translate(kernel_with("y[i] = z[i];")), "undeclared identifier 'z'");
  EXPECT_REFUSED(lift::translate(kernel_with("y[i] = f(1);", "\n\nint f(int v) { return v }")), "line 3");
}

TEST(Lifter, ReadsNoFileOfTheMachine) {
  const Scratch scratch;
  const std::string path = scratch.write("value.h", "#define VALUE 3\n").string();
  for (std::string line : {"#include", "# include", "#inc\\\nlude", "%:include", "#import", "#/**/include"}) {
    line += " \"" + path + "\"\n";
    EXPECT_REFUSED(lift::translate(kernel_with("y[i] = VALUE;", line)), "is not allowed");
  }
}

TEST(Lifter, RefusesAHugeBody) {
  EXPECT_REFUSED(lift::translate(kernel_with(std::string(lift::max_source_bytes, ' '))), "limit");
}

TEST(Lifter, LeavesAsWrittenWhatItIsNotSureOf) {
  for (const char* body : {"barrier(CLK_GLOBAL_MEM_FENCE); y[i] = 1;", "atomic_add(&y[0], x[i]);", "y[x[i]] = i;",
                           "__local int t[4]; t[0] = 1; y[i] = t[0];", "y[i] = get_local_id(0);", "y[i] = y[0] + 1;",
                           "if (x[i]) goto end; y[i] = 1; end:;"})
    EXPECT_THAT(obstacle(lift::translate(kernel_with(body))), HasSubstr("line 2")) << body;
}

TEST(Lifter, NamesTheLineWhereOnlyOpenClWouldDo) {
  const lift::Lifted histogram = lift::translate(kernel_with("atomic_inc(&y[x[i]]);"));
  const std::vector<Array> inputs{array(std::vector{2, 0, 2, 2})};
  EXPECT_THAT(run_on(Device("opencl"), histogram, inputs)[0].to_vector<int>(), ElementsAre(1, 0, 3, 0));
  EXPECT_ERROR(Error, run_on(Device("reference"), histogram, inputs), "line 2");
}

TEST(Lifter, RunsAWorkGroupAsWritten) {
  lift::Kernel kernel =
      kernel_with("__local int t[2]; t[i & 1] = x[i]; barrier(CLK_LOCAL_MEM_FENCE); y[i] = t[~i & 1];");
  kernel.group_size = 2;
  EXPECT_THAT(run_on(Device("opencl"), lift::translate(kernel), {array(std::vector{1, 2, 3, 4})})[0].to_vector<int>(),
              ElementsAre(2, 1, 4, 3));
}

TEST(Lifter, CachesWhatItMakes) {
  const Scratch scratch;
  const Variables cache("WEFT_CACHE", scratch.folder().string());
  const std::string first = ir::serialise(*lift::lift(kernel_with("y[i] = 2 * x[i];")).program);
  EXPECT_FALSE(std::filesystem::is_empty(scratch.folder()));
  EXPECT_EQ(ir::serialise(*lift::lift(kernel_with("y[i] = 2 * x[i];")).program), first);
  EXPECT_NE(ir::serialise(*lift::lift(kernel_with("y[i] = 3 * x[i];")).program), first);
}

WEFT_DEVICE_SUITE(LiftedReads, all_devices);

TEST_P(LiftedReads, FailOutsideAnInput) {
  const std::vector<Array> inputs{array(std::vector{1, 0, 7})};
  EXPECT_ERROR(Error, run_on(device(), lift::lift(kernel_with("y[i] = x[x[i]];")), inputs),
               "the node: it reads element 7 of 'x', which has 3");
  EXPECT_ERROR(Error, run_on(device(), lift::lift(kernel_with("y[i] = x[i + 1];")), inputs), "element 3 of 'x'");
}

TEST_P(LiftedReads, NeverFaultUnderAGuard) {
  const lift::Lifted lifted = lift::lift(kernel_with("y[i] = x[i] < 3 ? x[x[i]] : -1;"));
  EXPECT_THAT(run_on(device(), lifted, {array(std::vector{1, 0, 2'000'000'000})})[0].to_vector<int>(),
              ElementsAre(0, 1, -1));
}

}  // namespace
}  // namespace weft::testing
