#include <pybind11/stl.h>

#include "bindings.hpp"
#include "weft/device.hpp"
#include "weft/error.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace weft;
  using namespace weft::python;
  module.attr("version") = WEFT_VERSION;
  const py::handle error = py::register_exception<Error>(module, "Error");
  py::register_exception<InputError>(module, "InputError", py::make_tuple(error, py::handle(PyExc_ValueError)));
  py::register_exception<RunError>(module, "RunError", py::make_tuple(error, py::handle(PyExc_RuntimeError)));
  module.def("devices", &Device::names);
  bind_buffers(module);
  bind_language(module);
  bind_guards(module);
  bind_variants(module);
  bind_files(module);
}
