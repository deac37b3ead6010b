#include "overheads.hpp"

#include <stdexcept>

#include "command.hpp"
#include "formats/formats.hpp"
#include "weft/weft.hpp"
#include "workloads.hpp"

namespace weft::bench {
namespace {

double peak_bytes_of_blur(const std::filesystem::path& scratch, std::int64_t side) {
  AtomicFile file(scratch / "image.npy");
  formats::write_array(file, random_floats({side, side}));
  file.commit();
  return run_command(scratch, "blur image.npy", "soft.npy").peak_bytes;
}

}  // namespace

double seconds_per_small_call() {
  constexpr int calls = 10'000;
  const auto port = [](const char* name) { return input(name, DType::float32, {"n"}); };
  const std::vector<Array> in{port("a"), port("b"), port("c")};
  const Executable program = compile(Program(in, {{"y", in[0] * in[1] + in[2]}}), Device("cpu"));
  const std::vector<float> a(1000, 2);
  const std::vector<float> b(1000, 3);
  const std::vector<float> c(1000, 4);
  std::vector<float> y(1000);
  std::vector<double> batches(31);
  for (double& seconds : batches) {
    seconds = seconds_of([&] {
      for (int call = 0; call < calls; ++call) program.run({{"a", a}, {"b", b}, {"c", c}, {"y", y}});
    });
  }
  if (y.back() != 10) throw std::runtime_error("a*b+c is wrong");
  return median_of(batches) / calls;
}

double blur_memory_ratio(const std::filesystem::path& scratch) {
  constexpr std::int64_t side = 4096;
  peak_bytes_of_blur(scratch, 16);  // Fills the cache, so that neither of the next two compiles.
  return (peak_bytes_of_blur(scratch, side) - peak_bytes_of_blur(scratch, 16)) / (2.0 * side * side * sizeof(float));
}

}  // namespace weft::bench
