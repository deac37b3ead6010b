#include "cli/spectra.hpp"

#include <map>

#include "base/errors.hpp"
#include "formats/formats.hpp"
#include "formats/mzml.hpp"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

catalog::Given given_from(const formats::Spectrum& spectrum, const fs::path& input) {
  return {spectrum.intensity.dtype(), spectrum.intensity.extents(), input.string(), true};
}

// Compiles once for each precision, and counts warnings instead of repeating them.
class SpectrumProcessor {
 public:
  SpectrumProcessor(Job& job, fs::path input) : job_(job), input_(std::move(input)) {}

  std::optional<Buffer> process(const formats::Spectrum& spectrum) {
    ++spectra_;
    if (spectrum.centroid) ++centroids_;
    if (spectrum.centroid || spectrum.intensity.size() == 0) return std::nullopt;
    const DType type = spectrum.intensity.dtype();
    if (!compiled_.contains(type)) compiled_.emplace(type, job_.compile(std::array{given_from(spectrum, input_)}));
    try {
      const Results results = job_.run(compiled_.at(type), {&spectrum.intensity, 1});
      for (const std::string& warning : results.warnings) ++warnings_[warning];
      return results.outputs[0].second;
    } catch (const InputError& error) {
      refuse("{}: spectrum {} ('{}'): {}", input_.string(), spectrum.index, spectrum.id, error.what());
    }
  }

  void print_warnings() const {
    for (const auto& [message, count] : warnings_)
      print_warning(fmt::format("{} of {} spectra: {}", count, spectra_, message));
    if (centroids_ > 0)
      print_warning(fmt::format("{} of {} spectra are centroid and were passed on unchanged", centroids_, spectra_));
  }

 private:
  Job& job_;
  fs::path input_;
  std::map<DType, Compiled> compiled_;
  std::map<std::string, std::int64_t> warnings_;
  std::int64_t spectra_ = 0;
  std::int64_t centroids_ = 0;
};

}  // namespace

void run_on_spectra(Job& job, const fs::path& input, AtomicFile& output, const std::string& command) {
  SpectrumProcessor processor(job, input);
  if (formats::holds_spectra(output.path())) {
    formats::rewrite_mzml(input, output, command,
                          [&](const formats::Spectrum& spectrum) { return processor.process(spectrum); });
  } else {
    const formats::Spectrum spectrum = formats::read_single_spectrum(input);
    formats::write_array(output, processor.process(spectrum).value_or(spectrum.intensity));
  }
  processor.print_warnings();
}

catalog::Given describe_spectra(const fs::path& input) {
  std::optional<catalog::Given> first;
  formats::read_mzml(input, [&](const formats::Spectrum& spectrum) {
    if (!first && !spectrum.centroid && spectrum.intensity.size() > 0) first = given_from(spectrum, input);
  });
  if (!first) refuse("{} has no profile spectrum", input.string());
  return *first;
}

}  // namespace weft::cli
