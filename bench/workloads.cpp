#include "workloads.hpp"

#include <fmt/core.h>

#include <cmath>

#include "programs/daubechies.hpp"
#include "weft/weft.hpp"

namespace weft::bench {
namespace {

namespace fs = std::filesystem;

Workload blur(int scale, const fs::path& cache) {
  constexpr double sigma = 3;
  const Buffer image = random_floats({side(4096, scale), side(4096, scale)});
  const Array bell = exp(-0.5 * square((iota(2 * blur_radius + 1) - blur_radius) / sigma));
  const std::vector<float> weights = eval(cast(bell / sum(bell), DType::float32)).to_vector<float>();
  return {fmt::format("blur, {}², 17 taps", image.extents()[0]),
          DType::float32,
          image.extents(),
          {{"Weft", with_weft(cache, {{image, {"h", "w"}}},
                              [&](const auto& in) { return library::blur(in[0], sigma, blur_radius); })},
           {"Halide", std::bind_front(halide::blur, image, weights)},
           {"OpenCV", std::bind_front(opencv::blur, image, weights)},
           {"OpenMP", std::bind_front(openmp::blur, image, weights)}}};
}

Workload charge_map(int scale, const fs::path& cache) {
  const Buffer atoms = random_atoms();
  Workload workload = charge_map_of(atoms, scale, cache, "cpu");
  workload.contenders["Halide"] = std::bind_front(halide::charge_map, atoms);
  workload.contenders["OpenMP"] = std::bind_front(openmp::charge_map, atoms);
  return workload;
}

Workload denoise(int scale, const fs::path& cache) {
  const std::int64_t n = std::int64_t{scale} << 22;
  const Array steps = cast(floor_divide(iota(n), 5000) % 2 * 10, DType::float32);
  const Buffer signal = eval(steps + 3 * array(random_floats({n})));
  const std::span<const double> h = library::daubechies_filter("db4");
  Wavelet wavelet{{h.begin(), h.end()}, {h.rbegin(), h.rend()}};
  for (int k = 1; k < wavelet_taps; k += 2) wavelet.high[k] *= -1;
  return {fmt::format("denoise, {} × 2²², 6 levels", scale),
          DType::float32,
          {n},
          {{"Weft", with_weft(cache, {{signal, {"n"}}}, [](const auto& in) { return library::denoise(in[0]); })},
           {"Halide", std::bind_front(halide::denoise, signal, wavelet)},
           {"OpenMP", std::bind_front(openmp::denoise, signal, wavelet)}}};
}

Array diffuse(const std::vector<Array>& inputs) {
  Array u = inputs[0];
  for (int step = 0; step < heat_steps; ++step) {
    const auto beside = [&](int offset, int axis) { return shift(u, offset, axis, Edge::clamp); };
    u = u + heat_rate * (beside(1, 0) + beside(-1, 0) + beside(1, 1) + beside(-1, 1) - 4 * u);
  }
  return u;
}

Workload heat(int scale, const fs::path& cache) {
  const Buffer plate = random_floats({side(4096, scale), side(4096, scale)});
  return {fmt::format("heat, {}², 4 steps", plate.extents()[0]),
          DType::float32,
          plate.extents(),
          {{"Weft", with_weft(cache, {{plate, {"h", "w"}}}, diffuse)},
           {"Halide", std::bind_front(halide::heat, plate)},
           {"OpenCV", std::bind_front(opencv::heat, plate)},
           {"OpenMP", std::bind_front(openmp::heat, plate)}}};
}

template <int dimensions>
Workload nearest(int scale, const fs::path& cache) {
  const std::int64_t n = std::int64_t{scale} << 20;
  const Buffer points = random_floats({n, dimensions});
  const Buffer centroids = eval(1 - array(random_floats({256, dimensions})));
  const auto formula = [](const auto& in) { return argmin(sum(square(expand_dims(in[0], 1) - in[1]), 2), 1); };
  return {fmt::format("nearest of 256 centroids, {} × 2²⁰ points in {}-D", scale, dimensions),
          DType::int64,
          {n},
          {{"Weft", with_weft(cache, {{points, {"n", dimensions}}, {centroids, {"k", dimensions}}}, formula)},
           {"OpenMP", std::bind_front(openmp::nearest<dimensions>, points, centroids)}}};
}

}  // namespace

Workloads stencils_and_sums() {
  return {{"blur", blur}, {"charge-map", charge_map}, {"denoise", denoise},
          {"heat", heat}, {"nearest-3", nearest<3>},  {"nearest-16", nearest<16>}};
}

}  // namespace weft::bench
