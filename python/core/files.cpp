// Reading and writing files. Python is called back for each spectrum, on the calling thread.
#include <pybind11/stl.h>

#include "buffers.hpp"
#include "formats/formats.hpp"
#include "formats/mzml.hpp"

namespace weft::python {
namespace {

py::tuple read_array(const std::string& path) {
  formats::Contents contents;
  {
    const py::gil_scoped_release released;
    contents = formats::read_array(path);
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

void read_spectra(const std::string& path, const py::function& visit) {
  const py::gil_scoped_release released;
  formats::read_mzml(path, [&](const formats::Spectrum& spectrum) {
    const py::gil_scoped_acquire acquired;
    visit(spectrum.index, spectrum.id, spectrum.centroid, to_numpy(spectrum.mz.clone()),
          to_numpy(spectrum.intensity.clone()));
  });
}

// `finish` may throw, and the file is then left as it was.
void rewrite_spectra(const std::string& source, const std::string& path, const py::function& intensities_of,
                     const py::function& finish) {
  AtomicFile file(path);
  {
    const py::gil_scoped_release released;
    formats::rewrite_mzml(source, file, "weft.ms", [&](const formats::Spectrum& spectrum) -> std::optional<Buffer> {
      const py::gil_scoped_acquire acquired;
      const py::object given =
          intensities_of(spectrum.index, spectrum.intensity.size(), name_of(spectrum.intensity.dtype()));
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
  module.def("read_spectra", read_spectra);
  module.def("rewrite_spectra", rewrite_spectra);
}

}  // namespace weft::python
