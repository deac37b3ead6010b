// Results that lie along a signal, as tables and plots that keep its axis.
#pragma once

#include "base/atomic_file.hpp"
#include "formats/formats.hpp"
#include "frontends/catalog/labels.hpp"
#include "spectra/signal.hpp"

namespace weft::spectra {

/// One output of a program: a value for each point of a signal, or a listing of some of its points.
struct SignalResult {
  std::string program;
  std::string port;
  Signal signal;
  Buffer result;
  std::optional<catalog::Listing<Buffer>> listing;  // Its signal is empty where nothing needs it.
  bool is_copy;
  std::optional<Buffer> axis{};  // The result's own, if it is not the signal's.
  bool is_centroid = false;
  bool is_transformed = false;  // Whether it lies along the frequencies of the signal's axis.
};

/// For two signals that both have an axis.
bool have_one_axis(const Signal& a, const Signal& b);

/// A table's axis stays beside the result. A spectrum's does so only in a table.
void write_signal(AtomicFile& file, const SignalResult& output);

formats::Plot plot_of(const SignalResult& output);

/// As float64 rows that begin with the spectrum's number and the axis.
Buffer rows_of(const SignalResult& output);
/// The header of such rows, from the names of the columns that follow the axis.
std::vector<std::string> header_with(const std::vector<std::string>& columns);
/// Those names, for a value at each point.
std::vector<std::string> columns_for(DType result);

}  // namespace weft::spectra
