// The standard programs that are not stencils, and the sort.
#include <fmt/core.h>

#include "weft/weft.hpp"
#include "workloads.hpp"

namespace weft::bench {
namespace {

namespace fs = std::filesystem;
using enum DType;

template <int length>
Workload transform(int scale, const fs::path& cache) {
  const Shape shape{(std::int64_t{scale} << 22) / length, length};
  const Buffer rows = eval(complex(random_normal(shape, 1), random_normal(shape, 2)));
  return {fmt::format("fft, {} × 2²² points, n = {}", scale, length),
          complex64,
          rows.extents(),
          {{"Weft", with_weft(cache, {{rows, {"rows", "n"}}}, [](const auto& in) { return fft(in[0]); })},
           {"FFTW", std::bind_front(fft_with_fftw, rows)}}};
}

Workload nbody(int scale, const fs::path& cache) {
  const Buffer bodies = random_floats({scale == 1 ? 16384 : 51808, 7});
  const auto formula = [](const auto& in) { return library::nbody(in[0], 1, nbody_dt, nbody_softening); };
  return {
      fmt::format("nbody, {} bodies", bodies.extents()[0]),
      float32,
      bodies.extents(),
      {{"Weft", with_weft(cache, {{bodies, {"n", 7}}}, formula)}, {"OpenMP", std::bind_front(openmp::nbody, bodies)}}};
}

Workload price(int scale, const fs::path& cache) {
  const auto formula = [=](const auto&) { return library::price({.asian = true}, 64, scale << 20, 0); };
  return {fmt::format("price, Asian, {} × 2²⁰ paths of 64 steps", scale),
          float32,
          {4},
          {{"Weft", with_weft(cache, {}, formula)}}};
}

// Each subscriber wants two attributes to have one value each, and a third to be over or under a limit.
Workload match(int scale, const fs::path& cache) {
  constexpr int attributes = 8;
  constexpr int subscribers = 10'000;
  const auto draw = [](const Shape& shape, int seed, int limit) {
    return cast(random_uniform(shape, seed) * limit, int32);
  };
  const Buffer events = eval(draw({scale * 1'000'000, attributes}, 1, 150));
  const Shape each{subscribers, 3};
  const Array which = coordinate(each, 1, int32);
  const Array columns = stack({coordinate(each, 0, int32), (draw({subscribers, 1}, 2, attributes) + which) % attributes,
                               where(which < 2, 0, 2 + draw(each, 3, 4)), draw(each, 4, 150)},
                              2);
  const Buffer predicates = eval(reshape(columns, {-1, 4}));
  const Extents found = eval(library::match(array(events), array(predicates))).extents();
  const auto formula = [](const auto& in) { return library::match(in[0], in[1]); };
  return {fmt::format("match, {} × 10⁶ events, 10⁴ subscribers, {} matches", scale, found[0]),
          int64,
          found,
          {{"Weft", with_weft(cache, {{events, {"e", "a"}}, {predicates, {"p", 4}}}, formula)},
           {"counting, OpenMP", std::bind_front(openmp::match, events, predicates)}}};
}

Workload sorting(int scale, const fs::path& cache) {
  const Buffer values = eval(random_normal({scale << 24}, 1));
  return {fmt::format("sort, {} × 2²⁴", scale),
          float32,
          values.extents(),
          {{"Weft", with_weft(cache, {{values, {"n"}}}, [](const auto& in) { return sort(in[0]); })},
           {"`tbb::parallel_sort`", std::bind_front(sort_with_tbb, values)}}};
}

Workload peaks(int scale, const fs::path& cache) {
  const Array place = cast(iota(scale << 22) % 5000 - 2500, float32);
  const Buffer signal = eval(100 * exp(-square(place / 8)) + random_normal(place.shape(), 1));
  const auto formula = [](const std::vector<Array>& in) { return library::peaks(in[0], library::denoise(in[0])); };
  return {fmt::format("peaks, {} × 2²²", scale),
          float64,
          eval(formula({array(signal)})).extents(),
          {{"Weft", with_weft(cache, {{signal, {"n"}}}, formula)}}};
}

// On noise the codebook never settles, so this is as slow as a photograph can be.
Workload compress(int scale, const fs::path& cache) {
  const std::int64_t side = scale == 1 ? 512 : 1620;
  const Buffer image = eval(cast(random_uniform({side, side, 3}, 1) * 256, uint8));
  const auto formula = [](const auto& in) {
    const library::Compressed parts = library::compress(in[0]);
    return stack({parts.means, parts.labels, parts.blue, parts.red});
  };
  return {fmt::format("compress, {}²", side),
          uint8,
          {4, side / 4, side / 4},
          {{"Weft", with_weft(cache, {{image, {"h", "w", 3}}}, formula)}}};
}

}  // namespace

Workloads applications() {
  return {{"fft-8", transform<8>}, {"fft-1024", transform<1024>},
          {"nbody", nbody},        {"price", price},
          {"match", match},        {"sort", sorting},
          {"peaks", peaks},        {"compress", compress}};
}

}  // namespace weft::bench
