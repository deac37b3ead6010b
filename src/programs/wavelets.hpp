// The undecimated, periodic wavelet transform.
#pragma once

#include <functional>

#include "weft/library.hpp"

namespace weft::library {

/// The float vector with its small details cut. `deviation` is given the finest details, and tells their noise: one
/// number, or one for each point.
Array cut_details(const Array& signal, const DenoiseOptions& options,
                  const std::function<Array(const Array&)>& deviation);

}  // namespace weft::library
