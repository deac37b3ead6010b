// Daubechies' orthogonal wavelets.
#pragma once

#include <span>
#include <string_view>

namespace weft::library {

/// The scaling filter of "haar" or "db1" to "db10". Its sum is the square root of 2.
std::span<const double> daubechies_filter(std::string_view name);

}  // namespace weft::library
