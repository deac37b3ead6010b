// The workloads as other tools compute them. Each function prepares a run, which may then be repeated.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "weft/buffer.hpp"

namespace weft::bench {

using Run = std::function<void()>;

constexpr int blur_radius = 8;
constexpr float grid_spacing = 0.125F;
constexpr int heat_steps = 4;
constexpr float heat_rate = 0.2F;
constexpr float nbody_dt = 0.001F;
constexpr float nbody_softening = 0.03F;
constexpr int seidel_sweeps = 20;
constexpr int wavelet_levels = 6;
constexpr int wavelet_taps = 8;
constexpr float wavelet_threshold = 3.6F;

struct Wavelet {
  std::vector<float> low;
  std::vector<float> high;
};

/// The level at which details are cut, from the magnitudes of the first level's, which it reorders.
float cut_from(std::span<float> magnitudes);

namespace openmp {
Run blur(const Buffer& image, const std::vector<float>& weights, const Buffer& result);
Run charge_map(const Buffer& atoms, const Buffer& result);
Run denoise(const Buffer& signal, const Wavelet& wavelet, const Buffer& result);
Run heat(const Buffer& plate, const Buffer& result);
template <int dimensions>
Run nearest(const Buffer& points, const Buffer& centroids, const Buffer& result);
Run nbody(const Buffer& bodies, const Buffer& result);
Run match(const Buffer& events, const Buffer& predicates, const Buffer& result);
}  // namespace openmp

namespace plain {
Run gauss_seidel(const Buffer& plate, const Buffer& result);
Run cholesky(const Buffer& matrix, const Buffer& result);
}  // namespace plain

Run sort_with_tbb(const Buffer& values, const Buffer& result);
Run fft_with_fftw(const Buffer& rows, const Buffer& result);

namespace halide {
Run blur(const Buffer& image, const std::vector<float>& weights, const Buffer& result);
Run charge_map(const Buffer& atoms, const Buffer& result);
Run denoise(const Buffer& signal, const Wavelet& wavelet, const Buffer& result);
Run heat(const Buffer& plate, const Buffer& result);
}  // namespace halide

namespace opencv {
Run blur(const Buffer& image, const std::vector<float>& weights, const Buffer& result);
Run heat(const Buffer& plate, const Buffer& result);
}  // namespace opencv

}  // namespace weft::bench
