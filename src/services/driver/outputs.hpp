// Putting a run's results into the forms that their files' formats call for.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/atomic_file.hpp"
#include "formats/in_parts.hpp"
#include "services/driver/inputs.hpp"
#include "services/driver/port_files.hpp"
#include "spectra/signal_output.hpp"

namespace weft::driver {

/// A finished run.
struct Outcome {
  const catalog::Entry& entry;
  std::span<const catalog::OutputLabels> labels;
  std::span<const Input> inputs;
  const Results& results;
};

/// Refuses, before the run, a file that could not hold its port's array.
void check_output(const catalog::Instance& instance, const PortFile& output);

/// What a plot's title calls the output's maker. A graph's file may have any name, so its output's stands for it.
std::string title_of(const catalog::Entry& entry, std::size_t port);

/// The output with the signal that it lies along or lists points of, if there is one. Refuses one of two different
/// axes, and if `shows_axis`, a listing that has lost its axis.
std::optional<spectra::SignalResult> as_signal_result(const Outcome& outcome, std::size_t port, bool shows_axis);

/// Makes room for the array in a packed file, for other processes to fill.
runtime::FileLocation reserve_in(AtomicFile& packed, DType type, const Extents& extents);

void write_output(AtomicFile& file, const PortFile& output, const Outcome& outcome);

/// An output's listing, with its signal from among the results.
std::optional<catalog::Listing<Buffer>> listing_in(const catalog::OutputLabels& labels, const Results& results);

}  // namespace weft::driver
