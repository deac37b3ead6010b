#include "services/driver/spectra.hpp"

#include <map>
#include <mutex>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "formats/formats.hpp"
#include "ir/scalar.hpp"
#include "services/driver/outputs.hpp"
#include "spectra/mzml/mzml.hpp"
#include "spectra/signal_output.hpp"

namespace weft::driver {
namespace {

namespace fs = std::filesystem;
using spectra::Spectrum;
using spectra::SpectrumAxis;

Buffer converted(const Buffer& elements, DType type) {
  if (elements.dtype() == type) return elements;
  const Buffer result(type, elements.extents());
  const DType from = part_of(elements.dtype());
  const std::int64_t parts = is_complex(type) ? 2 : 1;
  for (std::int64_t k = 0; k < parts * result.size(); ++k) {
    const bool is_given = is_complex(elements.dtype()) || k % parts == 0;
    const ir::Bits part =
        is_given ? ir::read_element(from, elements.data(), is_complex(elements.dtype()) ? k : k / parts) : 0;
    ir::write_element(part_of(type), result.mutable_data(), k, ir::convert(part, from, part_of(type)));
  }
  return result;
}

// Compiles once for each precision, and counts warnings instead of repeating them. Threads may share it.
class SpectrumProcessor {
 public:
  SpectrumProcessor(Invocation& invocation, fs::path input, catalog::OutputLabels labels)
      : invocation_(invocation), input_(std::move(input)), labels_(std::move(labels)) {}

  const Compiled& compiled_for(DType type) {
    const std::lock_guard lock(mutex_);
    if (!compiled_.contains(type))
      compiled_.emplace(type, invocation_.compile(std::array{catalog::InputType{type, {1}, input_.string(), true}}));
    return compiled_.at(type);
  }

  /// A spectrum that is not a mass profile passes through unchanged, or gives no peaks if the program finds peaks.
  Results process(const Spectrum& spectrum) {
    const bool is_passed = !spectrum.is_mass_profile() && !labels_.is_copy;
    const Results results = is_passed || spectrum.intensity.size() == 0 ? passed_on(spectrum) : recall_or_run(spectrum);
    const std::lock_guard lock(mutex_);
    ++spectra_;
    if (is_passed)
      ++warnings_[fmt::format(" {} and were {}", nature_of(spectrum),
                              labels_.listing ? "skipped" : "passed on unchanged")];
    for (const std::string& warning : results.warnings) ++warnings_[": " + warning];
    return results;
  }

  /// Counts a spectrum that is left out of a table because its axis is not m/z.
  void leave_out(const Spectrum& spectrum) {
    const std::lock_guard lock(mutex_);
    ++spectra_;
    ++warnings_[fmt::format(" {} and were left out", nature_of(spectrum))];
  }

  void print_warnings() const {
    for (const auto& [rest, count] : warnings_) print_warning(fmt::format("{} of {} spectra{}", count, spectra_, rest));
  }

 private:
  static std::string_view nature_of(const Spectrum& spectrum) {
    if (spectrum.axis == SpectrumAxis::other) return "are not mass spectra";
    return spectrum.centroid ? "are centroid" : "hold several scans, or m/z values out of order,";
  }

  Results passed_on(const Spectrum& spectrum) const {
    const std::string& port = invocation_.entry().outputs[0].name;
    if (!labels_.listing) return {{{port, spectrum.intensity}}};
    return {{{port, Buffer(DType::float64, {0, 1 + std::ssize(labels_.listing->columns)})}, {"", spectrum.intensity}}};
  }

  Results recall_or_run(const Spectrum& spectrum) {
    if (invocation_.checkpoint() == nullptr) return run(spectrum);
    runtime::Journal& journal = invocation_.checkpoint()->lasting();
    const runtime::Range place{spectrum.index, spectrum.index + 1};
    if (std::optional<Results> known = journal.find("spectra", place)) return std::move(*known);
    Results results = run(spectrum);
    journal.add("spectra", place, results);
    return results;
  }

  Results run(const Spectrum& spectrum) {
    try {
      Results results = invocation_.run(compiled_for(spectrum.intensity.dtype()), {&spectrum.intensity, 1});
      const Extents& extents = results.outputs[0].second.extents();
      if (!labels_.listing && extents != spectrum.intensity.extents())
        refuse("it has {} points, but the program gives the shape {}", spectrum.intensity.size(),
               format_extents(extents));
      return results;
    } catch (const InputError& error) {
      refuse("{}: spectrum {} ('{}'): {}", input_.string(), spectrum.index, spectrum.id, error.what());
    }
  }

  Invocation& invocation_;
  fs::path input_;
  catalog::OutputLabels labels_;
  std::mutex mutex_;
  std::map<DType, Compiled> compiled_;
  std::map<std::string, std::int64_t> warnings_;  // By what follows "3 of 5 spectra".
  std::int64_t spectra_ = 0;
};

std::string command_words(const Request& request) {
  std::string words = "weft run " + request.program;
  for (const std::string& setting : request.settings) words += " --set " + setting;
  return words;
}

Spectrum find_first_profile(const fs::path& input, std::int64_t& count) {
  std::optional<Spectrum> first;
  spectra::read_mzml(input, [&](const Spectrum& spectrum) {
    ++count;
    if (!first && spectrum.is_mass_profile() && spectrum.intensity.size() > 0) first = spectrum;
  });
  if (!first) refuse("{} has no profile spectrum of masses", input.string());
  return *first;
}

Spectrum spectrum_to_plot(const fs::path& input) {
  std::int64_t count = 0;
  Spectrum first = find_first_profile(input, count);
  if (count > 1)
    print_warning(
        fmt::format("of the {} spectra, the plot shows number {}, the first profile one", count, first.index));
  return first;
}

}  // namespace

void run_on_spectra(Invocation& invocation, const fs::path& input, const PortFile& output, AtomicFile& file) {
  const catalog::Entry& entry = invocation.entry();
  const catalog::Instance instance = invocation.describe(std::array{catalog::InputType{DType::float32, {1}}}).instance;
  const DType result_type = instance.program.outputs()[0].type;
  const auto& listing = instance.labels[0].listing;
  SpectrumProcessor processor(invocation, input, instance.labels[0]);
  if (formats::holds_spectra(file.path())) {
    if (listing || is_complex(result_type))
      refuse("cannot write {}: {} does not give intensities; write a .csv file", file.path().string(), entry.name);
    const auto intensities_of = [&](const Spectrum& spectrum) {
      const Buffer result = converted(processor.process(spectrum).outputs[0].second, spectrum.intensity.dtype());
      return result.data() != spectrum.intensity.data() ? std::optional(result) : std::nullopt;
    };
    spectra::rewrite_mzml(input, file, command_words(invocation.request()), intensities_of, invocation.threads());
  } else if (formats::is_table(file.path())) {
    formats::TableWriter table(file,
                               spectra::header_with(listing ? listing->columns : spectra::columns_for(result_type)));
    const auto rows_of = [&](const Spectrum& spectrum) {
      if (spectrum.axis == SpectrumAxis::other) return processor.leave_out(spectrum), Buffer();
      Results results = processor.process(spectrum);
      Buffer& result = results.outputs[0].second;
      if (is_complex(result_type)) result = converted(result, DType::complex128);
      return spectrum_rows({entry, instance.labels, std::array{Input{signal_from(spectrum, input)}}, results},
                           file.path());
    };
    spectra::map_spectra(input, invocation.threads(), rows_of, [&](const Buffer& rows) { table.append(rows); });
  } else {
    const Spectrum spectrum =
        formats::is_plot(file.path()) ? spectrum_to_plot(input) : spectra::read_single_spectrum(input);
    write_output(
        file, output,
        {entry, instance.labels, std::array{Input{signal_from(spectrum, input)}}, processor.process(spectrum)});
  }
  processor.print_warnings();
}

Input first_profile(const fs::path& input) {
  std::int64_t count = 0;
  return {signal_from(find_first_profile(input, count), input)};
}

}  // namespace weft::driver
