// A signal and its axis, from a table or a spectrum.
#pragma once

#include <filesystem>

#include "spectra/spectrum.hpp"

namespace weft::spectra {

/// An array from a file, with what the file tells of its axis.
struct Signal {
  Buffer elements;
  std::string source;
  std::vector<std::string> columns{};      // The names of a table's columns, the axis's first.
  std::optional<Buffer> axis{};            // Where each point of a signal lies.
  std::optional<std::int64_t> spectrum{};  // Its number, in a file of spectra.
};

/// Splits a float64 table of two columns into an axis and a signal. The axis is the first, unless the header names the
/// second as one; if only the numbers suggest that, it refuses. Columns that the user chose keep their order.
void split_off_axis(Signal& table, bool is_order_chosen);

Signal signal_from(const Spectrum& spectrum, const std::filesystem::path& path);

}  // namespace weft::spectra
