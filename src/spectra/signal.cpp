#include "spectra/signal.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "formats/input_file.hpp"

namespace weft::spectra {
namespace {

// Units after the name, as in "Mass (Da)", do not count.
template <std::size_t count>
bool is_called(const std::string& column, const std::array<std::string_view, count>& names) {
  return std::ranges::count(names, formats::lower_case(column.substr(0, column.find_first_of(" ([_")))) > 0;
}

// Positive where the name is that of an axis, and negative where it is that of a measured value.
int likeness_to_axis(const std::string& column) {
  constexpr auto axes = std::to_array<std::string_view>(
      {"mz", "m/z", "m.z", "mass", "x", "time", "wavelength", "wavenumber", "frequency", "index"});
  constexpr auto values = std::to_array<std::string_view>(
      {"intensity", "intensities", "abundance", "counts", "y", "signal", "absorbance", "amplitude"});
  return is_called(column, axes) ? 1 : is_called(column, values) ? -1 : 0;
}

bool rises_throughout(const Buffer& column) {
  const std::span<const double> values = column.values<double>();
  return std::ranges::adjacent_find(values, std::not_fn(std::less())) == values.end();
}

}  // namespace

void split_off_axis(Signal& table, bool is_order_chosen) {
  Buffer axis = column_of(table.elements, 0);
  Buffer signal = column_of(table.elements, 1);
  const int preference = is_order_chosen ? 1
                         : table.columns.empty()
                             ? 0
                             : likeness_to_axis(table.columns[0]) - likeness_to_axis(table.columns[1]);
  if (preference == 0 && !is_in_order(axis) && rises_throughout(signal)) {
    refuse(
        "{}: a signal's axis comes first, but only the second column is in order; give the axis and then the signal "
        "with --columns, as in --columns 2,1",
        table.source);
  }
  if (preference < 0) {
    std::swap(axis, signal);
    std::ranges::reverse(table.columns);
  }
  table.axis = axis;
  table.elements = signal;
}

Signal signal_from(const Spectrum& spectrum, const std::filesystem::path& path) {
  const bool has_axis = spectrum.mz.size() == spectrum.intensity.size();
  return {spectrum.intensity,
          path.string(),
          {"m/z", "intensity"},
          has_axis ? std::optional(spectrum.mz) : std::nullopt,
          spectrum.index};
}

}  // namespace weft::spectra
