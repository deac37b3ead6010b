#include "workloads.hpp"

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "library/daubechies.hpp"
#include "weft/weft.hpp"

namespace weft::bench {
namespace {

namespace fs = std::filesystem;

// The side of a square with `scale` times the area, in whole vectors.
std::int64_t side(std::int64_t usual, int scale) {
  return std::lround(static_cast<double>(usual) * std::sqrt(scale) / 16) * 16;
}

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

Workload charge_map(const std::string& device, int scale, const fs::path& cache) {
  const std::int64_t n = side(512, scale);
  const Buffer atoms =
      eval(array(random_floats({4000, 4})) * array({64.0F, 64.0F, 31.5F, 2.0F}) + array({0.0F, 0.0F, 0.5F, -1.0F}));
  const auto formula = [=](const auto& in) {
    return library::charge_map(in[0], zeros({3}, DType::float64), {n, n, 1}, grid_spacing);
  };
  Workload workload{fmt::format("charge map, {}², 4,000 atoms", n),
                    DType::float32,
                    {n, n, 1},
                    {{"Weft", with_weft(cache, {{atoms, {"count", 4}}}, formula, device)}}};
  if (device == "opencl") {
    workload.name += ", on OpenCL";
    workload.contenders["OpenCL C, relaxed maths"] = std::bind_front(opencl::charge_map, atoms);
  } else {
    workload.contenders["Halide"] = std::bind_front(halide::charge_map, atoms);
    workload.contenders["OpenMP"] = std::bind_front(openmp::charge_map, atoms);
  }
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
  return {{"blur", blur},
          {"charge-map", std::bind_front(charge_map, "cpu")},
          {"denoise", denoise},
          {"heat", heat},
          {"nearest-3", nearest<3>},
          {"nearest-16", nearest<16>}};
}

Workload charge_map_on_opencl(int scale, const fs::path& cache) { return charge_map("opencl", scale, cache); }

Contender with_weft(const fs::path& cache, const std::vector<Operand>& operands,
                    const std::function<Array(const std::vector<Array>&)>& formula, const std::string& device) {
  return [=](const Buffer& result) -> Run {
    std::vector<Array> inputs;
    std::vector<Argument> arguments{{"result", result}};
    for (const Operand& operand : operands) {
      arguments.emplace_back(fmt::format("input {}", inputs.size()), operand.elements);
      inputs.push_back(input(arguments.back().name, operand.elements.dtype(), operand.shape));
    }
    return [=, program = compile(Program(inputs, {{"result", formula(inputs)}}), Device(device, {.cache = cache}))] {
      program.run(arguments);
    };
  };
}

Buffer random_floats(const Extents& extents) {
  Buffer buffer(DType::float32, extents);
  std::minstd_rand random;
  for (float& element : buffer.mutable_values<float>()) element = static_cast<float>(random() >> 7) * 0x1p-24F;
  return buffer;
}

}  // namespace weft::bench
