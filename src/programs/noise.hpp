// The noise of a signal, measured around each point. docs/spectra.md gives the reasons for the rules.
#pragma once

#include "weft/array.hpp"

namespace weft::library {

/// Whether an instrument has removed the noise already: a third or more of the signal is exactly 0.
Array is_zero_suppressed(const Array& signal);

/// Each is a vector of the signal's type, with a value for every so many points.
struct Noise {
  Array deviation;   // Of one point.
  Array of_details;  // What a wavelet's details have, which is more where neighbours are correlated.
  Array background;  // The signal's level, where its noise grows with that as a count's does, or else infinity.
};

/// For a float vector, which may be empty.
Noise measure_noise(const Array& signal);

/// One of a Noise's vectors at these points of the signal.
Array noise_at(const Array& measured, const Array& points);

}  // namespace weft::library
