// The parts of the extension `weft._core`. It is thin: the package in ../weft gives it NumPy's spelling.
#pragma once

#include <pybind11/pybind11.h>

namespace weft::python {

namespace py = pybind11;

template <class Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release released;
  return work();
}

void bind_buffers(py::module_& module);
void bind_device_arrays(py::module_& module);
void bind_language(py::module_& module);
void bind_statements(py::module_& module);
void bind_guards(py::module_& module);
void bind_variants(py::module_& module);
void bind_files(py::module_& module);
void bind_spectra(py::module_& module);

}  // namespace weft::python
