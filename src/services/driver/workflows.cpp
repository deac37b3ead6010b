#include "services/driver/workflows.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/timed.hpp"
#include "formats/paths.hpp"
#include "services/driver/distinct_files.hpp"
#include "services/driver/spectrum_processor.hpp"
#include "spectra/features.hpp"
#include "spectra/files.hpp"
#include "spectra/search.hpp"

namespace weft::driver {
namespace {

namespace fs = std::filesystem;

struct Table {
  Buffer rows;
  std::vector<std::string> columns;
  std::function<formats::Plot()> plot{};  // Without it, the columns are plotted.
};

class PeakListFile {
 public:
  explicit PeakListFile(const fs::path& path) {
    std::int64_t profiles = 0;
    spectra::read_spectra(path, [&](const spectra::Spectrum& spectrum) {
      const bool is_compared = spectrum.axis != spectra::SpectrumAxis::other && spectrum.centroid;
      profiles += !spectrum.centroid && spectrum.mz.size() > 0 ? 1 : 0;
      for (std::int64_t k = 0; is_compared && k < spectrum.intensity.size(); ++k) {
        mz_.push_back(spectra::value_at(spectrum.mz, k));
        intensity_.push_back(spectra::value_at(spectrum.intensity, k));
      }
      offsets_.push_back(std::ssize(mz_));
      precursors_.push_back(spectrum.scan.precursor_mz.value_or(NAN));
      ids_.push_back(spectrum.id);
    });
    if (profiles > 0)
      print_warning(fmt::format("{}: {} of {} spectra are not marked as centroid and were skipped; run centroid first",
                                path.string(), profiles, ids_.size()));
  }

  spectra::PeakLists lists() const { return {mz_, intensity_, offsets_, precursors_}; }

  /// In percent of its highest peak.
  formats::Plot::Line line(std::size_t k) const {
    const auto part = [&](const std::vector<double>& values) {
      return std::vector(values.begin() + offsets_[k], values.begin() + offsets_[k + 1]);
    };
    std::vector<double> heights = part(intensity_);
    for (const double highest = std::ranges::max(heights); double& height : heights) height *= 100 / highest;
    return {ids_[k].empty() ? fmt::format("spectrum {}", k) : ids_[k], Buffer::copy_of(heights),
            Buffer::copy_of(part(mz_)), true};
  }

 private:
  std::vector<double> mz_;
  std::vector<double> intensity_;
  std::vector<std::int64_t> offsets_{0};
  std::vector<double> precursors_;
  std::vector<std::string> ids_;
};

formats::Plot mirror_of_best(const Buffer& hits, const PeakListFile& queries, const PeakListFile& library) {
  if (hits.size() == 0) refuse("there is no hit to plot");
  const Buffer scores = spectra::column_of(hits, 2);
  const std::span best = hits.values<double>().subspan(
      4 * (std::ranges::max_element(scores.values<double>()) - scores.values<double>().begin()), 4);
  formats::Plot plot{
      .title =
          fmt::format("Query {} and reference {}: a score of {:.3f} from {} peaks", best[0], best[1], best[2], best[3]),
      .x_label = "m/z",
      .y_label = "relative intensity (%)",
      .lines = {queries.line(static_cast<std::size_t>(best[0])), library.line(static_cast<std::size_t>(best[1]))},
      .is_mirror = true};
  for (std::int64_t k = 0; k < plot.lines[0].y.size(); ++k)
    plot.marks.push_back(
        {spectra::value_at(plot.lines[0].x.value_or(Buffer()), k), spectra::value_at(plot.lines[0].y, k)});
  return plot;
}

Table search(const std::vector<fs::path>& inputs, const catalog::Settings& settings, const Request& request) {
  if (!request.device.empty() && request.device != "cpu")
    print_warning("search runs on this machine's processor, whatever the device");
  const auto queries = std::make_shared<PeakListFile>(inputs[0]);
  const auto library = std::make_shared<PeakListFile>(inputs[1]);
  const Buffer hits = spectra::search(
      queries->lists(), library->lists(),
      {settings.number("tolerance"), settings.number("precursor_tolerance"),
       static_cast<std::int64_t>(settings.number("top")), settings.word("score") == "modified", request.threads});
  return {hits, {"query", "reference", "score", "matched"}, [=] { return mirror_of_best(hits, *queries, *library); }};
}

Table features(const std::vector<fs::path>& inputs, const catalog::Settings& settings, const Request& request,
               std::optional<RemoteTarget> target, Report& report) {
  Request step = request;
  step.program = "centroid";
  step.settings = {fmt::format("snr={}", settings.number("snr"))};
  Invocation invocation(step, std::move(target));
  SpectrumProcessor processor(invocation);
  std::vector<std::pair<std::string, std::int64_t>> samples;
  std::size_t file = 0;
  const auto cohort = [&](const std::function<void(const spectra::Spectrum&)>& visit) {
    samples.clear();
    for (file = 0; file < inputs.size(); ++file) {
      const std::size_t before = samples.size();
      const auto take = [&](const spectra::Spectrum& spectrum) {
        if (!spectrum.is_mass_profile()) return;
        samples.emplace_back(request.users_name(inputs[file]), spectrum.index);
        visit(spectrum);
      };
      spectra::read_spectra(inputs[file], take, options_for_spectra(request));
      if (samples.size() == before) refuse("{} has no profile spectrum of masses", inputs[file].string());
    }
  };
  Table table{spectra::find_features(cohort,
                                     [&](const spectra::Spectrum& spectrum) {
                                       return processor.process(spectrum, inputs[file]).outputs[0].second;
                                     },
                                     {settings.number("frequency"), settings.word("value") == "area"}),
              spectra::sample_names(samples)};
  table.columns.insert(table.columns.begin(), "mz");
  processor.print_warnings("skipped");
  report = invocation.report();
  return table;
}

}  // namespace

void run_workflow(const catalog::Entry& entry, const Request& request, std::optional<RemoteTarget> target) {
  if (!request.checkpoint.empty() || !request.snapshots.empty() || !request.trace.empty() || request.repeat > 0 ||
      request.profile)
    refuse("{} takes none of --checkpoint, --snapshot, --trace, --repeat and --profile", entry.name);
  const catalog::Settings settings(entry.parameters, request.settings);
  const bool is_search = entry.name == "search";
  const std::vector<fs::path> inputs =
      is_search || request.inputs.empty() ? match_inputs(entry, request.inputs) : files_in(request.inputs);
  std::vector<fs::path> paths;
  for (const PortFile& output : match_outputs(entry, request.outputs)) {
    formats::check_writable(output.path, DType::float64, 2);
    paths.push_back(output.path);
  }
  expect_distinct_files(request, inputs, paths);
  std::deque<AtomicFile> files = formats::open_outputs(paths);
  if (!request.report.empty()) files.emplace_back(request.report);

  Report report;
  const Table table = is_search ? timed(report.run_seconds, [&] { return search(inputs, settings, request); })
                                : features(inputs, settings, request, std::move(target), report);
  for (std::size_t k = 0; k < paths.size(); ++k) {
    formats::is_plot(paths[k]) && table.plot ? formats::write_plot(files[k], table.plot())
                                             : formats::write_array(files[k], table.rows, {.columns = table.columns});
  }
  if (!request.report.empty()) files.back().write(to_json(report));
  commit_all(files);
}

}  // namespace weft::driver
