// A signal and its axis, from a table or a spectrum.
#pragma once

#include <filesystem>

#include "services/driver/inputs.hpp"
#include "spectra/mzml/mzml.hpp"

namespace weft::driver {

/// Parts a float64 table of two columns. The first is the axis, unless the header names the second as one. Where the
/// numbers alone suggest that, it is refused. Columns that the user has chosen are taken in that order.
void split_off_axis(Input& table, bool is_order_chosen);

Input signal_from(const spectra::Spectrum& spectrum, const std::filesystem::path& path);

}  // namespace weft::driver
