// What the lifter refuses, what it leaves as written, and what it checks while running.
#include <fmt/core.h>

#include "frontends/opencl_c/kernels.hpp"
#include "ir/serialise.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace weft::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

opencl_c::Kernel kernel_with(const std::string& body, const std::string& extra = "") {
  return kernel_of("int x out int y", "int i = get_global_id(0);\n" + body, extra);
}

TEST(Lifter, GivesClangsMessageAtItsPlaceInTheUsersText) {
  EXPECT_REFUSED(opencl_c::translate(kernel_with("y[i] = z[i];")), "line 2, column 8");
  EXPECT_REFUSED(opencl_c::translate(kernel_with("y[i] = z[i];")), "undeclared identifier 'z'");
  EXPECT_REFUSED(opencl_c::translate(kernel_with("y[i] = f(1);", "\n\nint f(int v) { return v }")), "line 3");
}

TEST(Lifter, ReadsNoFileOfTheMachine) {
  const Scratch scratch;
  const std::string path = scratch.write("value.h", "#define VALUE 3\n").string();
  for (std::string line : {"#include", "# include", "#inc\\\nlude", "%:include", "#import", "#/**/include"}) {
    line += " \"" + path + "\"\n";
    EXPECT_REFUSED(opencl_c::translate(kernel_with("y[i] = VALUE;", line)), "is not allowed");
  }
}

TEST(Lifter, RefusesAHugeBody) {
  EXPECT_REFUSED(opencl_c::translate(kernel_with(std::string(opencl_c::max_source_bytes, ' '))), "limit");
}

TEST(Lifter, LeavesAsWrittenWhatItIsNotSureOf) {
  for (const char* body : {"barrier(CLK_GLOBAL_MEM_FENCE); y[i] = 1;", "atomic_add(&y[0], x[i]);", "y[x[i]] = i;",
                           "__local int t[4]; t[0] = 1; y[i] = t[0];", "y[i] = get_local_id(0);", "y[i] = y[0] + 1;",
                           "if (x[i]) goto end; y[i] = 1; end:;"})
    EXPECT_THAT(obstacle(opencl_c::translate(kernel_with(body))), HasSubstr("line 2")) << body;
}

TEST(Lifter, NamesTheLineWhereOnlyOpenClWouldDo) {
  const opencl_c::Lifted histogram = opencl_c::translate(kernel_with("atomic_inc(&y[x[i]]);"));
  const std::vector<Array> inputs{array(std::vector{2, 0, 2, 2})};
  EXPECT_THAT(run_on(Device("opencl"), histogram, inputs)[0].to_vector<int>(), ElementsAre(1, 0, 3, 0));
  EXPECT_ERROR(Error, run_on(Device("reference"), histogram, inputs), "line 2");
}

TEST(Lifter, CachesWhatItMakes) {
  const Scratch scratch;
  const Variables cache("WEFT_CACHE", scratch.folder().string());
  const std::string first = ir::serialise(*opencl_c::lift(kernel_with("y[i] = 2 * x[i];"), KernelCache({})).program);
  EXPECT_FALSE(std::filesystem::is_empty(scratch.folder()));
  EXPECT_EQ(ir::serialise(*opencl_c::lift(kernel_with("y[i] = 2 * x[i];"), KernelCache({})).program), first);
  EXPECT_NE(ir::serialise(*opencl_c::lift(kernel_with("y[i] = 3 * x[i];"), KernelCache({})).program), first);
}

TEST(Lifter, KeepsTheLinesOfReadsAndWritesThroughItsCache) {
  const Scratch scratch;
  const opencl_c::Kernel kernel = kernel_with("int next = x[i + 1];\ny[i] = next;");
  opencl_c::lift(kernel, KernelCache(scratch.folder()));
  const auto program = opencl_c::lift(kernel, KernelCache(scratch.folder())).program;
  EXPECT_EQ(program->definition_of(program->outputs[0].array).location, "body, line 3");
  const auto is_check = [](const ir::Definition& each) { return std::holds_alternative<ir::Check>(each.operation); };
  EXPECT_EQ(std::ranges::find_if(program->definitions, is_check)->location, "body, line 2");
}

WEFT_DEVICE_SUITE(LiftedReads, all_devices);

TEST_P(LiftedReads, FailOutsideAnInput) {
  const std::vector<Array> inputs{array(std::vector{1, 0, 7})};
  EXPECT_ERROR(Error, run_on(device(), opencl_c::lift(kernel_with("y[i] = x[x[i]];"), KernelCache({})), inputs),
               "the node: it reads element 7 of 'x', which has 3");
  EXPECT_ERROR(Error, run_on(device(), opencl_c::lift(kernel_with("y[i] = x[i + 1];"), KernelCache({})), inputs),
               "element 3 of 'x'");
}

TEST_P(LiftedReads, NeverFaultUnderAGuard) {
  const opencl_c::Lifted lifted = opencl_c::lift(kernel_with("y[i] = x[i] < 3 ? x[x[i]] : -1;"), KernelCache({}));
  EXPECT_THAT(run_on(device(), lifted, {array(std::vector{1, 0, 2'000'000'000})})[0].to_vector<int>(),
              ElementsAre(0, 1, -1));
}

TEST(Lifter, AHashOfTheIdWrapsAsAnInt) {
  constexpr std::uint32_t count = 300;
  const std::vector<std::pair<const char*, std::int32_t (*)(std::int32_t)>> uses{
      {"h < 0", [](std::int32_t h) { return h < 0 ? 1 : 0; }},
      {"h % 251", [](std::int32_t h) { return h % 251; }},
      {"h / 7", [](std::int32_t h) { return h / 7; }},
      {"max(h, 5)", [](std::int32_t h) { return std::max(h, 5); }},
      {"(long)h >> 32", [](std::int32_t h) { return h < 0 ? -1 : 0; }}};
  for (const int turns : {3, 100}) {
    for (const auto& [use, meaning] : uses) {
      const std::string body = fmt::format("int h = i; for (int k = 0; k < {}; ++k) h = h * {} + 7; y[i] = {};", turns,
                                           turns == 3 ? 1021 : 31, use);
      std::vector<int> wanted;
      for (std::uint32_t id = 0; id < count; ++id) {
        std::uint32_t hash = id;
        for (int k = 0; k < turns; ++k) hash = hash * (turns == 3 ? 1021 : 31) + 7;
        wanted.push_back(meaning(static_cast<std::int32_t>(hash)));
      }
      const opencl_c::Lifted lifted = opencl_c::translate(kernel_with(body));
      EXPECT_EQ(run_on(Device("reference"), lifted, {iota(count, DType::int32)})[0].to_vector<int>(), wanted) << body;
    }
  }
}

// The last element of a stream, which is never made whole.
TEST(Lifter, AnIdIsWideWhereItIndexesAndWrapsInAHash) {
  const auto last_of = [](const std::string& body, std::int64_t length) {
    const Array x = cast(iota(length) % 1000, DType::int32);
    const opencl_c::Lifted lifted = opencl_c::translate(kernel_with("int n = get_global_size(0);" + body));
    return eval(lazy::call(lifted.program, {x}, {}, "the node")[0][-1], Device("cpu")).values<int>()[0];
  };
  EXPECT_EQ(last_of("y[i] = i + 1 < n ? -1 : x[i];", 5'000'000'124), 123);
  EXPECT_EQ(last_of("y[i] = i * 31 % 1000;", 100'000'001), static_cast<int>(3'100'000'000U) % 1000);
  EXPECT_EQ(last_of("y[i] = (uint)i * 61 % 1000;", 100'000'001), 61U * 100'000'000U % 1000);
}

TEST(Lifter, FindsTheOwnElementByRowAndColumn) {
  for (const char* type : {"int", "uint", "size_t"}) {
    for (const char* width : {"4", "w[0]", "(int)w[0]"}) {
      const std::string body = fmt::format(
          "{0} i = get_global_id(0), width = {1}, column = i % width, row = i / width;"
          "y[row * width + column] = x[column + width * row] + row;",
          type, width);
      const opencl_c::Lifted lifted = opencl_c::translate(kernel_of("int x const uint w out int y", body));
      ASSERT_EQ(obstacle(lifted), "") << body;
      EXPECT_THAT(run_on(Device("reference"), lifted, {iota(6, DType::int32), array({4U})})[0].to_vector<int>(),
                  ElementsAre(0, 1, 2, 3, 5, 6))
          << body;
    }
  }
  EXPECT_THAT(obstacle(opencl_c::translate(kernel_with("y[i % 4 * 4 + i / 4] += 1;"))),
              HasSubstr("another work-item's"));
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int k = 0; k < count; ++k) all += text;
  return all;
}

TEST(Lifter, RefusesWhatWouldOverflowClangsStack) {
  for (const char* prefix : {"!", "- ", "(int)", "(own)~", "sizeof "}) {
    EXPECT_REFUSED(opencl_c::translate(kernel_with("y[i] = " + repeated(prefix, 3000) + "1;", "typedef int own;")),
                   "body, line 2: brackets, casts and prefix operators nest over 256 deep");
  }
  EXPECT_REFUSED(opencl_c::translate(kernel_with("y[i] = B B B B 1;", "#define B " + repeated("!", 100))),
                 "nest over 256");
  for (const char* start : {"if (i) ", "if (i) y[i] = 1; else ", "y[i] = ", "i ? 1 : "})
    EXPECT_REFUSED(opencl_c::translate(kernel_with(repeated(start, 5000) + "y[i];")), "nest over 1024 deep");
  EXPECT_REFUSED(opencl_c::translate(kernel_with("y[i] = 0" + repeated("+x[i]", 45000) + ";")), "over 10000 operators");
}

TEST(Lifter, TakesWhatIsLongButShallow) {
  const std::string table = "constant int t[] = {" + repeated("-1, ", 11'000) + "};";
  EXPECT_NO_THROW(opencl_c::translate(kernel_with("y[i] = t[i] " + repeated("+ (i)", 400) + ";", table)));
  EXPECT_NO_THROW(opencl_c::translate(kernel_with(repeated("if (i == 1) { y[i] = 1; }", 1100))));
  const std::string deepest = repeated("if (i) ", 1000) + "y[i] = " + repeated("(int)", 250) + "1;";
  EXPECT_NO_THROW(opencl_c::translate(kernel_with(deepest)));
}

}  // namespace
}  // namespace weft::testing
