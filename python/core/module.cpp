#include <pybind11/stl.h>

#include "bindings.hpp"
#include "weft/device.hpp"
#include "weft/error.hpp"

namespace weft::python {
namespace {

// Like the module itself, these last as long as the interpreter.
PyObject* any_error = nullptr;
PyObject* input_error = nullptr;
PyObject* run_error = nullptr;

// A failed check's line becomes a note, which Python prints below the message.
void raise(py::handle type, const Error& error) {
  const py::object raised = type(error.what());
  if (!error.location().empty()) raised.attr("__notes__") = py::list(py::make_tuple("in " + error.location()));
  PyErr_SetObject(type.ptr(), raised.ptr());
}

void bind_errors(py::module_& module) {
  any_error = py::exception<Error>(module, "Error").release().ptr();
  const auto bases = [](py::handle other) { return py::make_tuple(py::handle(any_error), other); };
  input_error = py::exception<InputError>(module, "InputError", bases(PyExc_ValueError)).release().ptr();
  run_error = py::exception<RunError>(module, "RunError", bases(PyExc_RuntimeError)).release().ptr();
  py::register_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const InputError& error) {
      raise(input_error, error);
    } catch (const RunError& error) {
      raise(run_error, error);
    } catch (const Error& error) {
      raise(any_error, error);
    }
  });
}

}  // namespace
}  // namespace weft::python

PYBIND11_MODULE(_core, module) {
  using namespace weft;
  using namespace weft::python;
  module.attr("version") = WEFT_VERSION;
  bind_errors(module);
  module.def("devices", &Device::names);
  bind_buffers(module);
  bind_device_arrays(module);
  bind_language(module);
  bind_statements(module);
  bind_guards(module);
  bind_variants(module);
  bind_files(module);
  bind_spectra(module);
}
