#include "services/driver/spectrum_processor.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::driver {
namespace {

using spectra::Spectrum;
using spectra::SpectrumAxis;

std::string_view nature_of(const Spectrum& spectrum) {
  if (spectrum.axis == SpectrumAxis::other) return "are not mass spectra";
  return spectrum.centroid ? "are centroid" : "hold several scans, or m/z values out of order,";
}

// A saved function also has an output for each argument that it changes. Those count only if it gives nothing else.
std::vector<std::size_t> outputs_of_spectrum(const catalog::Entry& entry) {
  const auto name_of_port = [&](std::size_t port) { return entry.outputs[port].point(); };
  std::array<std::vector<std::size_t>, 2> by_kind;
  for (std::size_t port = 0; port < entry.outputs.size(); ++port)
    by_kind.at(name_of_port(port).ends_with("_out") ? 1 : 0).push_back(port);
  std::vector<std::size_t> outputs = by_kind.at(by_kind[0].empty() ? 1 : 0);
  if (outputs.size() > 2)
    refuse("{} has {} outputs, but a spectrum is its intensities, or its m/z values and intensities", entry.name,
           outputs.size());
  if (name_of_port(outputs.back()).starts_with("mz")) std::ranges::reverse(outputs);
  return outputs;
}

}  // namespace

std::vector<Input> inputs_from(const Spectrum& spectrum, const SpectrumPorts& ports,
                               const std::filesystem::path& file) {
  std::vector<Input> inputs(ports.mz ? 2 : 1, {signal_from(spectrum, file)});
  if (ports.mz) inputs[*ports.mz].elements = spectrum.mz;
  return inputs;
}

void check_result_of_spectrum(const Buffer& result, const catalog::OutputLabels& labels, std::int64_t points) {
  if (!labels.listing && result.rank() > 0 && result.extents() != Extents{points})
    refuse("it has {} points, but the program gives the shape {}; choose one spectrum with --spectrum", points,
           format_extents(result.extents()));
}

SpectrumProcessor::SpectrumProcessor(Invocation& invocation)
    : invocation_(invocation),
      ports_(spectrum_ports(invocation.entry()).value_or(SpectrumPorts())),
      instance_(
          invocation.describe(std::vector(invocation.entry().inputs.size(), catalog::InputType{DType::float32, {1}}))
              .instance),
      outputs_(outputs_of_spectrum(invocation.entry())) {}

const Compiled& SpectrumProcessor::compiled_for(const std::vector<catalog::InputType>& types) {
  const std::lock_guard lock(mutex_);
  const std::pair key(types.front().type, types.back().type);
  if (!compiled_.contains(key)) compiled_.emplace(key, invocation_.compile(types));
  return compiled_.at(key);
}

bool SpectrumProcessor::suits(const Spectrum& spectrum) const {
  const catalog::OutputLabels& labels = instance_.labels[main_output()];
  if (labels.is_copy && !mz_output()) return true;
  return ports_.takes_centroids && !labels.listing ? spectrum.axis != SpectrumAxis::other : spectrum.is_mass_profile();
}

Results SpectrumProcessor::process(const Spectrum& spectrum, const std::filesystem::path& file) {
  const Results results =
      suits(spectrum) && spectrum.intensity.size() > 0 ? recall_or_run(spectrum, file) : passed_on(spectrum);
  const std::lock_guard lock(mutex_);
  ++spectra_;
  if (progress != nullptr) progress->advance(spectrum.progress, spectra_, "spectra");
  if (!suits(spectrum)) ++unsuited_[nature_of(spectrum)];
  for (const std::string& warning : results.warnings) ++warnings_[": " + warning];
  return results;
}

std::optional<spectra::Revision> SpectrumProcessor::revise(const Spectrum& spectrum,
                                                           const std::filesystem::path& file) {
  const Results results = process(spectrum, file);
  if (!suits(spectrum) || spectrum.intensity.size() == 0) return std::nullopt;
  const Buffer& result = results.outputs[main_output()].second;
  const DType type = spectrum.intensity.dtype();
  if (instance_.labels[main_output()].listing)
    return {{spectra::converted(spectra::column_of(result, 1), type), spectra::column_of(result, 0), true}};
  spectra::Revision revision{spectra::converted(result, type)};
  if (const std::optional<std::size_t> mz = mz_output())
    revision.mz = spectra::converted(results.outputs[*mz].second, DType::float64);
  return revision;
}

void SpectrumProcessor::leave_out(const Spectrum& spectrum) {
  const std::lock_guard lock(mutex_);
  ++spectra_;
  ++warnings_[fmt::format(" {} and were left out", nature_of(spectrum))];
}

void SpectrumProcessor::print_warnings(std::string_view fate) const {
  for (const auto& [nature, count] : unsuited_)
    print_warning(fmt::format("{} of {} spectra {} and were {}", count, spectra_, nature, fate));
  for (const auto& [rest, count] : warnings_) print_warning(fmt::format("{} of {} spectra{}", count, spectra_, rest));
}

Results SpectrumProcessor::passed_on(const Spectrum& spectrum) const {
  Results results;
  for (const Program::Port& port : instance_.program.outputs())
    results.outputs.emplace_back(port.name, spectrum.intensity);
  if (const std::optional<std::size_t> mz = mz_output()) results.outputs[*mz].second = spectrum.mz;
  if (const auto& listing = instance_.labels[main_output()].listing)
    results.outputs[main_output()].second = Buffer(DType::float64, {0, 1 + std::ssize(listing->columns)});
  return results;
}

Results SpectrumProcessor::recall_or_run(const Spectrum& spectrum, const std::filesystem::path& file) {
  if (invocation_.checkpoint() == nullptr) return run(spectrum, file);
  runtime::Journal& journal = invocation_.checkpoint()->lasting();
  const runtime::Range place{spectrum.index, spectrum.index + 1};
  if (std::optional<Results> known = journal.find("spectra", place)) return std::move(*known);
  Results results = run(spectrum, file);
  journal.add("spectra", place, results);
  return results;
}

Results SpectrumProcessor::run(const Spectrum& spectrum, const std::filesystem::path& file) {
  std::vector<Buffer> arrays;
  std::vector<catalog::InputType> types;
  for (const Input& input : inputs_from(spectrum, ports_, file)) {
    arrays.push_back(input.elements);
    types.push_back({input.elements.dtype(), {1}, "a spectrum", true});
  }
  try {
    Results results = invocation_.run(compiled_for(types), arrays);
    const Extents& extents = results.outputs[main_output()].second.extents();
    const std::optional<std::size_t> mz = mz_output();
    if (mz && (extents.size() != 1 || extents != results.outputs[*mz].second.extents())) {
      refuse("the program gives m/z values of the shape {}, and intensities of the shape {}",
             format_extents(results.outputs[*mz].second.extents()), format_extents(extents));
    }
    if (!mz)
      check_result_of_spectrum(results.outputs[main_output()].second, instance_.labels[main_output()],
                               spectrum.intensity.size());
    return results;
  } catch (const InputError& error) {
    refuse("{}: spectrum {} ('{}'): {}", file.string(), spectrum.index, spectrum.id, error.what());
  }
}

}  // namespace weft::driver
