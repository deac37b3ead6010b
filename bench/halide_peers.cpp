// Halide pipelines with hand schedules.
#include <Halide.h>

#include "peers.hpp"

namespace weft::bench::halide {
namespace {

using Halide::Expr;
using Halide::Func;
using Halide::Var;

// Halide's first dimension is the innermost.
Halide::Buffer<float> view(const Buffer& buffer) {
  std::vector<int> extents(buffer.extents().rbegin(), buffer.extents().rend());
  std::erase(extents, 1);
  return Halide::Buffer<float>(buffer.mutable_values<float>().data(), extents);
}

int lanes() { return Halide::get_host_target().natural_vector_size<float>(); }

Run compiled(Func function, const Buffer& result) {
  function.compile_jit(Halide::get_host_target());
  return [=, target = view(result)]() mutable { function.realize(target, Halide::get_host_target()); };
}

Expr filtered(const Func& source, const Var& i, const std::vector<float>& taps, int step) {
  Expr total = taps[0] * source(i);
  for (int k = 1; k < wavelet_taps; ++k) total += taps[k] * source(i + k * step);
  return total;
}

}  // namespace

Run blur(const Buffer& image, const std::vector<float>& weights, const Buffer& result) {
  const Var x, y, band, row;
  const auto weighted = [&](const auto& at) {
    Expr total = weights[blur_radius] * at(0);
    for (int k = 1; k <= blur_radius; ++k) total += weights[blur_radius + k] * (at(-k) + at(k));
    return total;
  };
  const Func padded = Halide::BoundaryConditions::repeat_edge(view(image));
  Func down, across;
  down(x, y) = weighted([&](int k) { return padded(x, y + k); });
  across(x, y) = weighted([&](int k) { return down(x + k, y); });
  across.bound(x, 0, view(result).width()).bound(y, 0, view(result).height());
  across.split(y, band, y, 128).split(y, y, row, 8).parallel(band).vectorize(x, lanes());
  down.compute_at(across, y).align_bounds(x, lanes()).vectorize(x, lanes()).reorder(y, x).unroll(y);
  return compiled(across, result);
}

Run charge_map(const Buffer& atoms, const Buffer& result) {
  const Var i, j, block;
  const Halide::Buffer<float> table = view(atoms);
  const Halide::RDom k(0, table.height());
  const Expr dx = i * grid_spacing - table(0, k);
  const Expr dy = j * grid_spacing - table(1, k);
  Func total, potential;
  total(j, i) += table(3, k) / Halide::sqrt(table(2, k) * table(2, k) + dx * dx + dy * dy);
  potential(j, i) = total(j, i);
  potential.split(j, block, j, 4 * lanes()).vectorize(j).parallel(i);
  total.compute_at(potential, block).vectorize(j).update().reorder(j, k).vectorize(j);
  return compiled(potential, result);
}

Run denoise(const Buffer& signal, const Wavelet& wavelet, const Buffer& result) {
  const Var i, tile;
  Func magnitude, denoised;
  magnitude(i) = Halide::abs(filtered(Halide::BoundaryConditions::repeat_image(view(signal)), i, wavelet.high, 1));
  magnitude.split(i, tile, i, 8192).parallel(tile).vectorize(i, lanes());

  Halide::Param<float> cut;
  std::vector<Func> smooth{Halide::BoundaryConditions::repeat_image(view(signal))};
  std::vector<Func> details(wavelet_levels);
  for (int level = 0; level < wavelet_levels; ++level) {
    const Expr detail = filtered(smooth[level], i, wavelet.high, 1 << level);
    const Expr low = filtered(smooth[level], i, wavelet.low, 1 << level);
    details[level](i) = Halide::select(Halide::abs(detail) > cut, detail, 0.0F);
    smooth.emplace_back()(i) = low;
  }
  for (int level = wavelet_levels - 1; level >= 0; --level) {
    const Expr value = (filtered(smooth.back(), i, wavelet.low, -(1 << level)) +
                        filtered(details[level], i, wavelet.high, -(1 << level))) /
                       2;
    (level == 0 ? denoised : smooth.emplace_back())(i) = value;
  }
  denoised.split(i, tile, i, 8192).parallel(tile).vectorize(i, lanes());
  for (std::vector<Func>* stages : {&smooth, &details}) {
    for (Func& stage : *stages) stage.compute_at(denoised, tile).vectorize(stage.args()[0], lanes());
  }

  const Buffer magnitudes(DType::float32, signal.extents());
  return [=, first = compiled(magnitude, magnitudes), second = compiled(denoised, result)]() mutable {
    first();
    cut.set(cut_from(magnitudes.mutable_values<float>()));
    second();
  };
}

Run heat(const Buffer& plate, const Buffer& result) {
  const Var x, y, band;
  const Halide::Buffer<float> start = view(plate);
  std::vector<Func> steps(heat_steps);
  for (int k = 0; k < heat_steps; ++k) {
    const Func u =
        k == 0 ? Halide::BoundaryConditions::repeat_edge(start)
               : Halide::BoundaryConditions::repeat_edge(steps[k - 1], {{0, start.width()}, {0, start.height()}});
    steps[k](x, y) = u(x, y) + heat_rate * (u(x, y - 1) + u(x, y + 1) + u(x - 1, y) + u(x + 1, y) - 4 * u(x, y));
  }
  steps.back().split(y, band, y, 128).parallel(band).vectorize(x, lanes());
  for (int k = 0; k + 1 < heat_steps; ++k)
    steps[k].store_at(steps.back(), band).compute_at(steps.back(), y).fold_storage(y, 8).vectorize(x, lanes());
  return compiled(steps.back(), result);
}

}  // namespace weft::bench::halide
