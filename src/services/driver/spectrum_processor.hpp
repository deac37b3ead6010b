// A program of one spectrum, run on any number of them.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "services/driver/inputs.hpp"
#include "services/driver/invocation.hpp"
#include "services/driver/port_files.hpp"
#include "spectra/mzml/mzml.hpp"

namespace weft::driver {

/// What the program's ports are given of a spectrum, in their order.
std::vector<Input> inputs_from(const spectra::Spectrum& spectrum, const SpectrumPorts& ports,
                               const std::filesystem::path& file);

/// Refuses a result that is not a value for each of the spectrum's points, one number, or a listing.
void check_result_of_spectrum(const Buffer& result, const catalog::OutputLabels& labels, std::int64_t points);

/// It compiles once for each precision, and counts warnings instead of repeating them. Threads may share it.
class SpectrumProcessor {
 public:
  /// The invocation's program has the ports of a spectrum.
  explicit SpectrumProcessor(Invocation& invocation);

  const SpectrumPorts& ports() const { return ports_; }
  const catalog::Instance& instance() const { return instance_; }
  /// The output that has the intensities, or the peaks, and the one with the m/z values if there is one.
  std::size_t main_output() const { return outputs_.back(); }
  std::optional<std::size_t> mz_output() const {
    return outputs_.size() == 2 ? std::optional(outputs_[0]) : std::nullopt;
  }

  /// Whether the program is run on the spectrum. If not, that passes through unchanged, or has no peaks.
  bool suits(const spectra::Spectrum& spectrum) const;
  Results process(const spectra::Spectrum& spectrum, const std::filesystem::path& file);
  /// The same as a change to the spectrum, if it is one.
  std::optional<spectra::Revision> revise(const spectra::Spectrum& spectrum, const std::filesystem::path& file);

  /// Counts a spectrum that is left out because its axis is not m/z.
  void leave_out(const spectra::Spectrum& spectrum);
  /// `fate` is what has become of those that do not suit the program.
  void print_warnings(std::string_view fate) const;

  ProgressBar* progress = nullptr;  // If it is set, it follows the spectra.

 private:
  const Compiled& compiled_for(const std::vector<catalog::InputType>& types);
  Results passed_on(const spectra::Spectrum& spectrum) const;
  Results recall_or_run(const spectra::Spectrum& spectrum, const std::filesystem::path& file);
  Results run(const spectra::Spectrum& spectrum, const std::filesystem::path& file);

  Invocation& invocation_;
  SpectrumPorts ports_;
  catalog::Instance instance_;
  std::vector<std::size_t> outputs_;
  std::mutex mutex_;
  std::map<std::pair<DType, DType>, Compiled> compiled_;
  std::map<std::string, std::int64_t> warnings_;       // By what follows "3 of 5 spectra".
  std::map<std::string_view, std::int64_t> unsuited_;  // By what they are.
  std::int64_t spectra_ = 0;
};

}  // namespace weft::driver
