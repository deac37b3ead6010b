// A signal and its axis, from a table or a spectrum.
#pragma once

#include <filesystem>

#include "services/driver/inputs.hpp"
#include "spectra/mzml/mzml.hpp"

namespace weft::driver {

/// Splits a float64 table of two columns into an axis and a signal. The axis is the first, unless the header names the
/// second as one; if only the numbers suggest that, it refuses. Columns that the user chose keep their order.
void split_off_axis(Input& table, bool is_order_chosen);

Input signal_from(const spectra::Spectrum& spectrum, const std::filesystem::path& path);

}  // namespace weft::driver
