// The standard programs as functions of arrays. They use nothing but the rest of this API, so they fuse with your own
// code. Each computes in float64 if its input is float64, and otherwise in float32. docs/programs.md defines them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "weft/array.hpp"
#include "weft/edge.hpp"

namespace weft::library {

/// A Gaussian blur along each of the axes. An integer image comes back in its type, rounded once.
Array blur(const Operand& image, const Array& sigma, std::int64_t radius, Edge edge = Edge::clamp,
           const std::vector<int>& axes = {0, 1});

struct BlurAxis {
  int axis;
  Array sigma;
  /// How many elements the weights reach on each side.
  std::int64_t radius;
};

/// A Gaussian blur with a width of its own along each of the axes, as a stack with thick slices needs.
Array blur(const Operand& image, const std::vector<BlurAxis>& axes, Edge edge = Edge::clamp);

/// The sum of q / r over atoms [N, 4] (x, y, z, q) at each point `origin + spacing * (i, j, k)` of a grid.
/// A point exactly on an atom leaves that atom out. With `kappa`, the inverse of the Debye length, salt screens each
/// term by exp(-kappa r).
Array charge_map(const Operand& atoms, const Array& origin, const Shape& shape, const Array& spacing,
                 const std::optional<Array>& kappa = std::nullopt);

struct DenoiseOptions {
  /// "haar", or "db1" to "db10".
  std::string wavelet = "db4";
  int levels = 6;
  /// In standard deviations of the noise.
  Array threshold = 3.6;
  /// Whether details that pass the threshold shrink by it.
  bool soft = false;
  /// Whether the noise is measured around each point, as shot noise needs, and not once for the whole signal.
  bool local_noise = false;
};

/// Cuts the small details of a vector's undecimated, periodic wavelet transform. A signal whose noise has been removed
/// already comes back as it is, with a warning: one whose noise level is 0, or a third of whose points are.
Array denoise(const Operand& signal, const DenoiseOptions& options = {});

struct PeakOptions {
  /// The least ratio of a peak's height to the noise around it. With 0, every maximum is a peak.
  Array snr = 5.0;
  /// If it is given, the baseline is all that is wider than 2 * radius + 1 points. Otherwise each peak's width tells.
  std::optional<Extent> radius{};
  /// Its noise is always measured locally.
  DenoiseOptions denoising{};
};

/// Vectors with an element for each peak, in the signal's order.
struct Peaks {
  Array index;   // int64: of its highest sample.
  Array mz;      // float64: its centre, between the samples.
  Array height;  // Above the baseline.
  Array snr;
  Array width;  // float64: at half height, along the axis.
  Array area;   // float64: above the baseline.
  /// The signal in which they were found, with a value for each point.
  Array denoised;
};

/// The peaks of a vector whose points lie at `mz`, which rises or falls.
Peaks pick_peaks(const Operand& mz, const Array& signal, const PeakOptions& options = {});

/// The same, in a denoised signal of your own. The result is float64, to hold any position: [M, 3] (position, height,
/// height over noise).
Array peaks(const Operand& signal, const Array& denoised, const std::optional<Extent>& radius = {},
            const Array& snr = 5.0);

/// An image in blocks of 4 by 4 pixels.
struct Compressed {
  Array padding;   // uint8 [2]: the rows and the columns that were added to fill the last blocks.
  Array means;     // uint8 [h, w]: of the luminance.
  Array labels;    // uint8 [h, w]: rows of the codebook.
  Array codebook;  // int8 [codes, 16]: half of what to add to the mean.
  Array blue;      // uint8 [h, w]: the chroma.
  Array red;
};

/// Vector quantisation of a uint8 image [H, W, 3], with up to 256 codes.
Compressed compress(const Operand& image, const Extent& codes = 256, const Array& seed = 0);
Array decompress(const Compressed& parts, const Caller& caller = {});

/// The int64 pairs (event, subscriber), ascending, for which all the subscriber's predicates hold. Events are int32
/// [E, A]. Predicates are int32 [P, 4] (subscriber, attribute, op, value), the ops being ==, !=, <, <=, >, >=.
Array match(const Operand& events, const Array& predicates);

/// Moves bodies [N, 7] (x, y, z, vx, vy, vz, m) under their gravity, with G = 1. Each step drifts, kicks and drifts.
Array nbody(const Operand& bodies, const Extent& steps, const Array& dt, const Array& softening);

struct Option {
  /// Whether it settles on the mean of the prices at the ends of the steps, instead of on the last.
  bool asian = false;
  Array spot = 100.0;
  Array strike = 100.0;
  Array rate = 0.05;
  Array volatility = 0.2;
  Array years = 1.0;
};

/// By Monte Carlo over geometric Brownian paths, in float32: the call, the put, and their standard errors.
Array price(const Option& option, const Extent& steps, const Extent& paths, const Array& seed,
            const Caller& caller = {});

}  // namespace weft::library
