// Plain loops, written with care for the vectoriser but with no intrinsics.
#include <algorithm>
#include <array>
#include <cmath>

#include "peers.hpp"

namespace weft::bench {

float cut_from(std::span<float> magnitudes) {
  const auto middle = magnitudes.begin() + std::ssize(magnitudes) / 2;
  std::ranges::nth_element(magnitudes, middle);
  return wavelet_threshold * ((*std::max_element(magnitudes.begin(), middle) + *middle) / 2 / 0.6745F);
}

namespace openmp {
namespace {

using std::int64_t;

const float* in(const Buffer& buffer) { return buffer.values<float>().data(); }
float* out(const Buffer& buffer) { return buffer.mutable_values<float>().data(); }

void heat_step(const float* from, float* to, int64_t height, int64_t width) {
#pragma omp parallel for
  for (int64_t y = 0; y < height; ++y) {
    const float* const row = from + y * width;
    const float* const above = from + std::max<int64_t>(y - 1, 0) * width;
    const float* const below = from + std::min(y + 1, height - 1) * width;
    const auto cell = [&](int64_t x, float left, float right) {
      to[y * width + x] = row[x] + heat_rate * (above[x] + below[x] + left + right - 4 * row[x]);
    };
    cell(0, row[0], row[1]);
#pragma omp simd
    for (int64_t x = 1; x < width - 1; ++x) cell(x, row[x - 1], row[x + 1]);
    cell(width - 1, row[width - 2], row[width - 1]);
  }
}

// Calls `element(i, at)` for each i, where `at(k)` is the position of tap k. Only the ends pay for wrapping.
template <class Element>
void for_each_window(int64_t length, int64_t step, Element element) {
  const int64_t reach = std::abs(step) * wavelet_taps;
#pragma omp parallel for simd firstprivate(element)
  for (int64_t i = reach; i < length - reach; ++i) element(i, [=](int k) { return i + k * step; });
  for (int64_t j = -reach; j < reach; ++j)
    element((j + length) % length, [=](int k) { return (j + k * step + length) % length; });
}

}  // namespace

Run blur(const Buffer& image, const std::vector<float>& weights, const Buffer& result) {
  return [=] {
    constexpr int taps = 2 * blur_radius + 1;
    const int64_t height = image.extents()[0];
    const int64_t width = image.extents()[1];
#pragma omp parallel
    {
      std::vector<float> padded(width + taps - 1);
      std::array<float, taps> w{};
      std::ranges::copy(weights, w.begin());
      const auto filter = [&](const std::array<const float*, taps>& sources, float* target) {
#pragma omp simd
        for (int64_t x = 0; x < width; ++x) {
          float total = 0;
#pragma GCC unroll 32
          for (int k = 0; k < taps; ++k) total += w[k] * sources[k][x];
          target[x] = total;
        }
      };
#pragma omp for
      for (int64_t y = 0; y < height; ++y) {
        std::array<const float*, taps> sources{};
        for (int k = 0; k < taps; ++k)
          sources[k] = in(image) + std::clamp<int64_t>(y + k - blur_radius, 0, height - 1) * width;
        filter(sources, padded.data() + blur_radius);
        std::fill_n(padded.begin(), blur_radius, padded[blur_radius]);
        std::fill_n(padded.end() - blur_radius, blur_radius, padded[blur_radius + width - 1]);
        for (int k = 0; k < taps; ++k) sources[k] = padded.data() + k;
        filter(sources, out(result) + y * width);
      }
    }
  };
}

Run charge_map(const Buffer& atoms, const Buffer& result) {
  return [=] {
    const auto width = static_cast<int>(result.extents()[1]);
#pragma omp parallel for
    for (int64_t i = 0; i < result.extents()[0]; ++i) {
      float* const row = out(result) + i * width;
      std::fill_n(row, width, 0);
      for (int64_t k = 0; k < atoms.size(); k += 4) {
        std::array<float, 4> atom{};
        std::copy_n(in(atoms) + k, 4, atom.begin());
        const float dx = static_cast<float>(i) * grid_spacing - atom[0];
#pragma omp simd
        for (int j = 0; j < width; ++j) {
          const float dy = static_cast<float>(j) * grid_spacing - atom[1];
          row[j] += atom[3] / std::sqrt(atom[2] * atom[2] + dx * dx + dy * dy);
        }
      }
    }
  };
}

Run denoise(const Buffer& signal, const Wavelet& wavelet, const Buffer& result) {
  std::vector<Buffer> work(wavelet_levels + 3);
  for (Buffer& each : work) each = Buffer(DType::float32, signal.extents());
  std::array<float, wavelet_taps> h{};
  std::array<float, wavelet_taps> g{};
  std::ranges::copy(wavelet.low, h.begin());
  std::ranges::copy(wavelet.high, g.begin());
  return [=] {
    const float* a = in(signal);
    for (int level = 0; level < wavelet_levels; a = in(work[wavelet_levels + level % 2]), ++level) {
      for_each_window(signal.size(), int64_t{1} << level,
                      [=, next = out(work[wavelet_levels + level % 2]), d = out(work[level])](int64_t i, auto at) {
                        float low = 0;
                        float high = 0;
#pragma GCC unroll 8
                        for (int k = 0; k < wavelet_taps; ++k) {
                          low += h[k] * a[at(k)];
                          high += g[k] * a[at(k)];
                        }
                        next[i] = low;
                        d[i] = high;
                      });
    }
    std::ranges::transform(work[0].values<float>(), out(work.back()), [](float d) { return std::abs(d); });
    const float cut = cut_from(work.back().mutable_values<float>());
    for (int level = wavelet_levels - 1; level >= 0; --level) {
      float* const next = out(level == 0 ? result : work[wavelet_levels + (level + 1) % 2]);
      for_each_window(signal.size(), -(int64_t{1} << level), [=, d = in(work[level])](int64_t i, auto at) {
        float total = 0;
#pragma GCC unroll 8
        for (int k = 0; k < wavelet_taps; ++k)
          total += h[k] * a[at(k)] + g[k] * (std::abs(d[at(k)]) > cut ? d[at(k)] : 0);
        next[i] = total / 2;
      });
      a = next;
    }
  };
}

Run heat(const Buffer& plate, const Buffer& result) {
  return [=, spare = Buffer(DType::float32, plate.extents())] {
    const float* from = in(plate);
    for (int left = heat_steps; left > 0; --left) {
      float* const to = out(left % 2 == 1 ? result : spare);
      heat_step(from, to, plate.extents()[0], plate.extents()[1]);
      from = to;
    }
  };
}

// Blocks of points are transposed so that the loop over them vectorises, comparison and all.
template <int dimensions>
Run nearest(const Buffer& points, const Buffer& centroids, const Buffer& result) {
  return [=] {
    constexpr int block = 64;
    const float* const all = in(points);
    const float* const centres = in(centroids);
    const auto count = static_cast<int>(centroids.extents()[0]);
#pragma omp parallel for
    for (int64_t first = 0; first < points.extents()[0]; first += block) {
      std::array<std::array<float, block>, dimensions> columns{};
      for (int k = 0; k < block * dimensions; ++k)
        columns[k % dimensions][k / dimensions] = all[first * dimensions + k];
      std::array<float, block> least{};
      std::array<int, block> best{};
      least.fill(HUGE_VALF);
      for (int c = 0; c < count; ++c) {
#pragma omp simd
        for (int p = 0; p < block; ++p) {
          float distance = 0;
#pragma GCC unroll 16
          for (int d = 0; d < dimensions; ++d)
            distance += (columns[d][p] - centres[c * dimensions + d]) * (columns[d][p] - centres[c * dimensions + d]);
          best[p] = distance < least[p] ? c : best[p];
          least[p] = std::min(distance, least[p]);
        }
      }
      std::ranges::copy(best, result.mutable_values<int64_t>().begin() + first);
    }
  };
}

template Run nearest<3>(const Buffer&, const Buffer&, const Buffer&);
template Run nearest<16>(const Buffer&, const Buffer&, const Buffer&);

}  // namespace openmp
}  // namespace weft::bench
