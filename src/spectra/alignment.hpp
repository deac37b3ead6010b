// Putting the peaks of several samples on one mass scale.
#pragma once

#include <array>
#include <span>
#include <vector>

namespace weft::spectra {

struct Peak {
  double mz;
  double height;
  double width;
  double area;
};

/// The relative error of a sample's m/z values: a polynomial, which stays constant beyond the peaks that it rests on.
struct Warp {
  double low = 0;
  double high = 0;
  std::array<double, 3> terms{};

  double at(double mz) const;
};

/// Both lists are in order of m/z. The whole sample may be off by 0.2%, or by three widths of a peak if that is more.
Warp warp_against(std::span<const Peak> sample, std::span<const Peak> reference);

}  // namespace weft::spectra
