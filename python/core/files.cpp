// Reading and writing files. Python is called back for each spectrum, on the calling thread.
#include <pybind11/stl.h>

#include "buffers.hpp"
#include "formats/formats.hpp"
#include "spectra/mzml/mzml.hpp"
#include "spectra/read.hpp"

namespace weft::python {
namespace {

py::tuple read_array(const std::string& path) {
  formats::Contents contents;
  {
    const py::gil_scoped_release released;
    contents = spectra::read_array(path);
  }
  return py::make_tuple(to_numpy(contents.array), contents.warnings);
}

void write_array(const std::string& path, const py::handle& array, const std::vector<std::string>& columns) {
  const Buffer elements = borrow(array);
  const py::gil_scoped_release released;
  AtomicFile file(path);
  formats::write_array(file, elements, {.columns = columns});
  file.commit();
}

void write_text(const std::string& path, const std::string& text) {
  AtomicFile file(path);
  file.write(text);
  file.commit();
}

py::object next_spectrum(spectra::SpectrumReader& reader) {
  std::optional<spectra::Spectrum> spectrum;
  {
    const py::gil_scoped_release released;
    spectrum = reader.next();
  }
  if (!spectrum) return py::none();
  return py::make_tuple(to_numpy(spectrum->mz), to_numpy(spectrum->intensity), spectrum->centroid, spectrum->id,
                        spectrum->index, spectrum->axis == spectra::SpectrumAxis::mass);
}

// `finish` may throw, and the file is then left as it was.
void rewrite_spectra(const std::string& source, const std::string& path, const py::function& intensities_of,
                     const py::function& finish) {
  AtomicFile file(path);
  {
    const py::gil_scoped_release released;
    spectra::rewrite_mzml(source, file, "weft.ms", [&](const spectra::Spectrum& spectrum) -> std::optional<Buffer> {
      const py::gil_scoped_acquire acquired;
      const py::object given = intensities_of(spectrum.index, to_numpy(spectrum.mz), to_numpy(spectrum.intensity));
      return given.is_none() ? std::nullopt : std::optional(borrow(given).clone());
    });
  }
  finish();
  file.commit();
}

}  // namespace

void bind_files(py::module_& module) {
  module.def("read_array", read_array);
  module.def("write_array", write_array);
  module.def("write_text", write_text);
  py::class_<spectra::SpectrumReader>(module, "SpectrumReader").def(py::init<std::string>()).def("next", next_spectrum);
  module.def("rewrite_spectra", rewrite_spectra);
}

}  // namespace weft::python
