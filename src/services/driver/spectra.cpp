#include "services/driver/spectra.hpp"

#include <fmt/format.h>

#include <complex>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "services/driver/outputs.hpp"
#include "services/driver/spectrum_processor.hpp"
#include "spectra/files.hpp"
#include "spectra/signal_output.hpp"

namespace weft::driver {
namespace {

namespace fs = std::filesystem;
using spectra::Continuation;
using spectra::Spectrum;

// A graph's file may have any name, and changes, so its nodes stand for it.
std::string record_of(const catalog::Entry& entry, const Request& request) {
  std::string words = "weft run " + (entry.nodes.empty() ? request.program : "GRAPH");
  for (const std::string& setting : request.settings) words += " --set " + setting;
  return entry.nodes.empty() ? words : fmt::format("{}, where GRAPH is {}", words, fmt::join(entry.nodes, "; "));
}

Spectrum find_spectrum(const fs::path& input, bool takes_centroids, const formats::ReadOptions& options,
                       SpectrumSearch search) {
  const std::unique_ptr<spectra::SpectrumSource> source = spectra::open_spectra(input, options);
  std::optional<Spectrum> found;
  while (const std::optional<Spectrum> spectrum = source->next()) {
    if (found && search.is_backwards && spectrum->index > search.start) break;
    const bool suits = takes_centroids ? spectrum->axis != spectra::SpectrumAxis::other : spectrum->is_mass_profile();
    if (suits && spectrum->intensity.size() > 0) found = spectrum;
    if (found && found->index >= search.start) break;
  }
  if (!found) refuse("{} has no {}spectrum of masses", input.string(), takes_centroids ? "" : "profile ");
  return *found;
}

class SpectraRun {
 public:
  SpectraRun(Invocation& invocation, const fs::path& input, AtomicFile& file)
      : invocation_(invocation),
        input_(input),
        file_(file),
        processor_(invocation),
        options_(options_for_spectra(invocation.request())),
        bar_(1, true, invocation.request().on_progress) {
    if (ProgressBar::is_wanted(invocation.request())) processor_.progress = &bar_;
  }

  void operator()(const PortFile& output) {
    if (formats::holds_spectra(file_.path())) {
      write_spectra();
    } else if (formats::is_table(file_.path())) {
      gives_one_number() ? write_numbers() : write_table();
    } else {
      write_one(output);
    }
    processor_.print_warnings((labels().listing || gives_one_number()) && !formats::holds_spectra(file_.path())
                                  ? "skipped"
                                  : "passed on unchanged");
  }

 private:
  const catalog::OutputLabels& labels() const { return processor_.instance().labels[processor_.main_output()]; }
  DType result_type() const { return processor_.instance().program.outputs()[processor_.main_output()].type; }
  bool gives_one_number() const { return processor_.instance().program.outputs()[processor_.main_output()].rank == 0; }

  // An mzML file is copied with its changes, which keeps all else that it says.
  void write_spectra() {
    if ((labels().listing && !labels().listing->has_masses) || is_complex(result_type()) || gives_one_number()) {
      refuse("cannot write {}: {} does not give intensities; write a .csv file{}", file_.path().string(),
             invocation_.entry().name, labels().listing ? ", or run centroid" : "");
    }
    const std::string processing = record_of(invocation_.entry(), invocation_.request());
    const auto revise = [&](const Spectrum& spectrum) { return processor_.revise(spectrum, input_); };
    if (spectra::is_mzml(input_) && spectra::is_mzml(file_.path())) {
      if (const std::int64_t count = spectra::rewrite_mzml(input_, file_, processing, revise, invocation_.threads());
          count > 0)
        print_warning(
            fmt::format("{} spectra had further arrays with a value for each old point, which are left out", count));
      return;
    }
    const std::unique_ptr<spectra::SpectrumSink> sink = spectra::create_spectra(file_, processing);
    for_each_mass_spectrum([&](Spectrum spectrum) -> Continuation {
      if (const std::optional<spectra::Revision> revision = revise(spectrum)) {
        spectrum.intensity = revision->intensity;
        spectrum.mz = revision->mz.value_or(spectrum.mz);
        spectrum.centroid = spectrum.centroid || revision->has_become_centroid;
      }
      return [&sink, spectrum] { sink->add(spectrum); };
    });
    sink->finish();
  }

  void write_table() {
    const auto& listing = labels().listing;
    formats::TableWriter table(file_,
                               spectra::header_with(listing ? listing->columns : spectra::columns_for(result_type())));
    for_each_mass_spectrum([&](const Spectrum& spectrum) -> Continuation {
      Results results = processor_.process(spectrum, input_);
      Buffer& result = results.outputs[processor_.main_output()].second;
      if (is_complex(result_type())) result = spectra::converted(result, DType::complex128);
      return [&table, rows = spectra::rows_of(described(spectrum, results))] { table.append(rows); };
    });
  }

  void write_numbers() {
    const bool has_parts = is_complex(result_type());
    const std::vector<std::string> header{"spectrum", has_parts ? "real" : "value", "imaginary"};
    formats::TableWriter table(file_, {header.begin(), header.end() - (has_parts ? 0 : 1)});
    for_each_mass_spectrum([&](const Spectrum& spectrum) -> Continuation {
      const Buffer result = processor_.process(spectrum, input_).outputs[processor_.main_output()].second;
      if (result.rank() > 0) return {};
      const std::complex<double> value =
          spectra::converted(result, DType::complex128).values<std::complex<double>>()[0];
      std::vector row{static_cast<double>(spectrum.index), value.real(), value.imag()};
      row.resize(has_parts ? 3 : 2);
      return [&table, row] { table.append(Buffer::copy_of(row, {1, std::ssize(row)})); };
    });
  }

  void write_one(const PortFile& output) {
    if (!formats::is_plot(file_.path())) {
      const Spectrum only = spectra::read_single_spectrum(input_, options_);
      return write_output(file_, output,
                          {invocation_.entry(), processor_.instance().labels,
                           inputs_from(only, processor_.ports(), input_), processor_.process(only, input_)});
    }
    if (gives_one_number())
      refuse("cannot write {}: there is one number for each spectrum; write a .csv file", file_.path().string());
    const bool takes_centroids = processor_.ports().takes_centroids && !labels().listing;
    const Spectrum first = find_spectrum(input_, takes_centroids, options_, {});
    if (formats::holds_spectra(input_) && spectra::has_several_spectra(input_)) {
      print_warning(fmt::format("the plot shows spectrum {}, the first{}; choose another with --spectrum", first.index,
                                takes_centroids ? "" : " profile one"));
    }
    write_signal(file_, described(first, processor_.process(first, input_)));
  }

  void for_each_mass_spectrum(const std::function<Continuation(const Spectrum&)>& work) {
    const auto sort_out = [&](const Spectrum& spectrum) {
      if (spectrum.axis != spectra::SpectrumAxis::other) return work(spectrum);
      processor_.leave_out(spectrum);
      return Continuation();
    };
    spectra::map_spectra(input_, invocation_.threads(), sort_out, options_);
  }

  spectra::SignalResult described(const Spectrum& spectrum, const Results& results) const {
    const std::size_t port = processor_.main_output();
    const std::optional<std::size_t> mz = processor_.mz_output();
    const spectra::SignalResult all{title_of(invocation_.entry(), port),
                                    invocation_.entry().outputs[port].name,
                                    signal_from(spectrum, invocation_.request().users_name(input_)),
                                    results.outputs[port].second,
                                    listing_in(labels(), results),
                                    labels().is_copy && !mz,
                                    mz ? std::optional(results.outputs[*mz].second) : std::nullopt,
                                    spectrum.centroid,
                                    labels().is_transformed};
    if (all.listing && all.listing->signal.extents() != spectrum.intensity.extents()) {
      refuse("cannot write {}: the {} were found in {} points, but spectrum {} has {}", file_.path().string(),
             all.listing->noun, all.listing->signal.size(), spectrum.index, spectrum.intensity.size());
    }
    return all;
  }

  Invocation& invocation_;
  const fs::path& input_;
  AtomicFile& file_;
  SpectrumProcessor processor_;
  formats::ReadOptions options_;
  ProgressBar bar_;
};

}  // namespace

void run_on_spectra(Invocation& invocation, const fs::path& input, const PortFile& output, AtomicFile& file) {
  SpectraRun(invocation, input, file)(output);
}

Sample sample_inputs(const catalog::Entry& entry, const Request& request, SpectrumSearch search) {
  const std::optional<fs::path> file = file_of_spectra(entry, request);
  if (!file) return {open_inputs(entry, request, true)};
  const SpectrumPorts ports = spectrum_ports(entry).value_or(SpectrumPorts());
  const Spectrum spectrum = find_spectrum(*file, ports.takes_centroids, options_for_spectra(request), search);
  return {inputs_from(spectrum, ports, request.users_name(*file)), spectrum};
}

}  // namespace weft::driver
