// Files of spectra, the workflows on them, and plots. Python is called back on the calling thread.
#include <pybind11/stl.h>

#include "buffers.hpp"
#include "spectra/features.hpp"
#include "spectra/files.hpp"
#include "spectra/mzml/mzml.hpp"
#include "spectra/search.hpp"

namespace weft::python {
namespace {

using spectra::Spectrum;

// As the arguments of `weft.ms.Spectrum`.
py::object next_spectrum(spectra::SpectrumSource& source) {
  const std::optional<Spectrum> next = without_gil([&] { return source.next(); });
  if (!next) return py::none();
  using namespace py::literals;
  const auto& [level, time, polarity, precursor, charge, position] = next->scan;
  return py::dict("mz"_a = to_numpy(next->mz), "intensity"_a = to_numpy(next->intensity),
                  "is_centroid"_a = next->centroid, "id"_a = next->id, "index"_a = next->index,
                  "is_mass_scan"_a = next->axis == spectra::SpectrumAxis::mass, "ms_level"_a = level,
                  "retention_time"_a = time, "polarity"_a = polarity, "precursor_mz"_a = precursor,
                  "precursor_charge"_a = charge,
                  "position"_a = position ? py::object(py::make_tuple((*position)[0], (*position)[1])) : py::none(),
                  "fields"_a = py::dict(py::cast(next->fields)));
}

// From a `weft.ms.Spectrum` whose arrays are plain vectors of floats.
Spectrum spectrum_from(py::handle given) {
  Spectrum spectrum{.mz = borrow(given.attr("mz")).clone(), .intensity = borrow(given.attr("intensity")).clone()};
  const auto take = [&]<class Value>(const char* name, Value& value) { value = given.attr(name).cast<Value>(); };
  take("index", spectrum.index);
  take("id", spectrum.id);
  take("is_centroid", spectrum.centroid);
  take("ms_level", spectrum.scan.ms_level);
  take("retention_time", spectrum.scan.retention_time);
  take("polarity", spectrum.scan.polarity);
  take("precursor_mz", spectrum.scan.precursor_mz);
  take("precursor_charge", spectrum.scan.precursor_charge);
  take("position", spectrum.scan.position);
  for (const auto& [name, value] : py::dict(given.attr("fields")))
    spectrum.fields.emplace_back(py::str(name), py::str(value));
  if (!given.attr("is_mass_scan").cast<bool>())
    spectrum.axis = spectrum.mz.size() == 0 ? spectra::SpectrumAxis::other : spectra::SpectrumAxis::several_scans;
  return spectrum;
}

void save_spectra(const std::string& path, const py::iterable& all) {
  AtomicFile file(path);
  const auto sink = spectra::create_spectra(file, "weft.ms");
  for (const py::handle each : all) sink->add(spectrum_from(each));
  sink->finish();
  file.commit();
}

// `finish` may throw, and the file is then left as it was.
void rewrite_spectra(const std::string& source, const std::string& path, const py::function& intensities_of,
                     const py::function& finish) {
  AtomicFile file(path);
  const auto revise = [&](const Spectrum& spectrum) -> std::optional<spectra::Revision> {
    const py::gil_scoped_acquire acquired;
    const py::object given = intensities_of(spectrum.index, to_numpy(spectrum.mz), to_numpy(spectrum.intensity));
    if (given.is_none()) return std::nullopt;
    return spectra::Revision{borrow(given).clone()};
  };
  without_gil([&] { return spectra::rewrite_mzml(source, file, "weft.ms", revise); });
  finish();
  file.commit();
}

spectra::PeakLists lists_in(const py::tuple& arrays) {
  return {borrow(arrays[0]).values<double>(), borrow(arrays[1]).values<double>(),
          borrow(arrays[2]).values<std::int64_t>(), borrow(arrays[3]).values<double>()};
}

py::object search(const py::tuple& queries, const py::tuple& library, double tolerance, double precursor_tolerance,
                  std::int64_t top, bool is_modified) {
  const std::array lists{lists_in(queries), lists_in(library)};
  return to_numpy(without_gil(
      [&] { return spectra::search(lists[0], lists[1], {tolerance, precursor_tolerance, top, is_modified}); }));
}

py::object find_features(const py::list& samples, const py::function& centroid, double frequency, bool gives_areas) {
  const auto cohort = [&](const std::function<void(const Spectrum&)>& visit) {
    for (const py::handle each : samples) visit(spectrum_from(each));
  };
  const auto peaks_of = [&](const Spectrum& spectrum) {
    return borrow(centroid(to_numpy(spectrum.mz), to_numpy(spectrum.intensity))).clone();
  };
  return to_numpy(spectra::find_features(cohort, peaks_of, {frequency, gives_areas}));
}

std::string draw_plot(const std::string& title, const std::string& x_label, const std::string& y_label,
                      const std::vector<std::tuple<std::string, py::object, py::object, bool>>& lines,
                      const std::vector<std::array<double, 2>>& marks, bool is_mirror) {
  formats::Plot plot{.title = title, .x_label = x_label, .y_label = y_label, .marks = marks, .is_mirror = is_mirror};
  for (const auto& [name, x, y, has_sticks] : lines) plot.lines.push_back({name, borrow(y), borrow(x), has_sticks});
  return formats::draw_plot(plot, "the plot");
}

}  // namespace

void bind_spectra(py::module_& module) {
  py::class_<spectra::SpectrumSource>(module, "SpectrumReader")
      .def(py::init([](const std::string& path) { return spectra::open_spectra(path); }))
      .def("next", next_spectrum);
  module.def("is_mzml", [](const std::string& path) { return spectra::is_mzml(path); });
  module.def("sample_names", spectra::sample_names);
  module.def("save_spectra", save_spectra);
  module.def("rewrite_spectra", rewrite_spectra);
  module.def("search", search);
  module.def("find_features", find_features);
  module.def("draw_plot", draw_plot);
}

}  // namespace weft::python
