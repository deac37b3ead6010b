// Reading and writing arrays and text.
#include <pybind11/stl.h>

#include "buffers.hpp"
#include "formats/formats.hpp"
#include "spectra/files.hpp"
#include "weft/files.hpp"

namespace weft::python {
namespace {

py::tuple read_array(const std::string& path) {
  const formats::Contents contents = without_gil([&] { return spectra::read_array(path); });
  return py::make_tuple(to_numpy(contents.array), contents.warnings);
}

void write_array(const std::string& path, const py::handle& array, const std::vector<std::string>& columns) {
  const Buffer elements = borrow(array);
  const py::gil_scoped_release released;
  write(path, elements, columns);
}

void write_text(const std::string& path, const std::string& text) {
  AtomicFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace

void bind_files(py::module_& module) {
  module.def("read_array", read_array);
  module.def("write_array", write_array);
  module.def("write_text", write_text);
}

}  // namespace weft::python
