// Exported code, built and run with no Weft.
#include <fmt/core.h>

#include "gpu_check/samples.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace weft::testing {
namespace {

// Its input is 1 to 40, and then with a 0 and of the wrong shape.
constexpr std::string_view caller = R"(
#include <stdio.h>
#include "n2_steps.h"
int main(void) {
  float x[40];
  for (int k = 0; k < 40; ++k) x[k] = k + 1;
  n2_steps_inputs in = n2_steps_defaults();
  n2_steps_outputs out;
  in.int_.data = x, in.int_.shape[0] = 20, in.int_.shape[1] = 2;
  in.rounds__ = 3;
  for (int run = 0; run < 3; ++run, x[7] = 0, in.int_.shape[1] = run == 2 ? 3 : 2) {
    const int status = n2_steps_run(&in, &out);
    printf("%d %s\n", status, out.message);
    if (status != 0) continue;
    for (int k = 0; k < out.picked.shape[0]; ++k) printf("%g ", out.picked.data[k]);
    printf("%g\n", out.spectrum.data[0]);
    n2_steps_free(&out);
  }
})";

Program program_with_every_kind_of_step() {
  const Array x = input("int", DType::float32, {"n", 2});
  const Array checked = require(flatten(x), x > 0, "100% \"sure\" that {} is over 0?\n", {min(x)});
  const auto smooth = [](const std::vector<Array>& c) {
    return std::vector{correlate(c[0], array({1.0F, 0.0F, 1.0F}))};
  };
  const Array grown = iterate(Extent(parameter("rounds*/", 1)), {checked}, smooth)[0] * parameter("gain", 0.125F);
  const Array picked = concatenate_batches(2, [&](const Array& k) { return sort(-compact(grown, grown < 4 + k)); });
  const Array marked = for_loop(0, 3, picked, [](const Extent& i, const Array& y) {
    return branch(
        take(y, i) < -2.2, [&] { return update(y, {i}, take(y, i) * 2); }, [&] { return update_at(y, {i}, 1); });
  });
  return {{x}, {{"picked", warn(marked, median(x) < 0, "the median is {}", {median(x)})}, {"spectrum", fft(checked)}}};
}

void write_all(const Scratch& scratch, const std::vector<SourceFile>& files) {
  for (const SourceFile& file : files) scratch.write(file.name, file.text);
}

std::string shell(const Scratch& scratch, const std::string& line) {
  EXPECT_EQ(std::system(fmt::format("cd '{}' && ({}) >log 2>&1", scratch.folder().string(), line).c_str()), 0)
      << scratch.read("log");
  return scratch.read("log");
}

using Export = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(For, Export, ::testing::Values("cpu", "opencl"));

TEST_P(Export, BuildsAndRunsByItself) {
  const Scratch scratch;
  write_all(scratch, export_source(program_with_every_kind_of_step(), GetParam(), "2 steps"));
  scratch.write("main.c", caller);
  EXPECT_EQ(shell(scratch, "cc -std=c11 -O1 -Wall -Wextra -Werror -fopenmp *.c -lOpenCL -lm -o main && ./main"),
            "0 the median is 20.5\n-6.25 -4.75 1 -4 -3.125 -2.375 -2 820\n"
            "2 100% \"sure\" that 0 is over 0?\n\n2 axis 1 of int must have the extent 2\n");
}

TEST(ExportedCode, OfEveryStandardProgramIsValidC) {
  const Scratch scratch;
  for (const check::Sample& sample : check::small_samples())
    write_all(scratch, export_source(sample.program, "cpu", sample.name));
  EXPECT_EQ(shell(scratch, "cc -std=c11 -fsyntax-only -Wall -Wextra *.c && c++ -fsyntax-only -w -x c++ *.h"), "");
  EXPECT_REFUSED(export_source(check::small_samples()[0].program, "gpu", "x"), "unknown target 'gpu'");
}

TEST(ExportedCode, ForCudaLinks) {
  if (std::system("command -v nvcc >/dev/null") != 0) GTEST_SKIP() << "nvcc is not installed";
  const Scratch scratch;
  write_all(scratch, export_source(program_with_every_kind_of_step(), "cuda", "2 steps"));
  scratch.write("main.c", caller);
  shell(scratch, "nvcc -arch=sm_75 --fmad=false *.c *.cu -o main");
  EXPECT_TRUE(std::filesystem::exists(scratch / "main"));
}

}  // namespace
}  // namespace weft::testing
