#include "buffers.hpp"

#include <array>

#include "base/errors.hpp"

namespace weft::python {
namespace {

// In the order of DType.
constexpr std::array formats{"?", "b", "h", "i", "l", "B", "H", "I", "L", "f", "d", "Zf", "Zd"};
constexpr int max_rank = 8;

std::optional<DType> type_of(const Py_buffer& view) {
  std::string_view format = view.format != nullptr ? view.format : "B";
  if (format.find_first_of("@=<") == 0) format.remove_prefix(1);
  if (format == "q" || format == "Q") format = format == "q" ? "l" : "L";
  const auto found = std::ranges::find(formats, format);
  if (found == formats.end()) return std::nullopt;
  const auto type = static_cast<DType>(found - formats.begin());
  return std::cmp_equal(view.itemsize, size_of(type)) ? std::optional(type) : std::nullopt;
}

std::optional<Buffer> span_of(const Py_buffer& view, DType type) {
  if (view.len == 0) return std::nullopt;
  const auto* lowest = static_cast<const std::byte*>(view.buf);
  std::int64_t count = 1;
  for (int axis = 0; axis < view.ndim; ++axis) {
    if (view.strides[axis] % view.itemsize != 0) return std::nullopt;
    const std::int64_t bytes = (view.shape[axis] - 1) * view.strides[axis];
    lowest += std::min<std::int64_t>(bytes, 0);
    count += std::abs(bytes) / view.itemsize;
  }
  return Buffer::view(type, {count}, static_cast<const void*>(lowest));
}

// It is written to Python's C interface, because pybind11's instances would double the time of a small call.
struct Block {
  PyObject head;
  Buffer elements;
};

int lend(PyObject* self, Py_buffer* view, int flags) {
  const Buffer& elements = reinterpret_cast<Block*>(self)->elements;
  static std::max_align_t nothing;
  void* const data = elements.size() > 0 ? static_cast<void*>(const_cast<std::byte*>(elements.data())) : &nothing;
  if (PyBuffer_FillInfo(view, self, data, static_cast<Py_ssize_t>(elements.byte_size()), 0, flags) != 0) return -1;
  if ((flags & PyBUF_FORMAT) == 0 || (flags & PyBUF_ND) == 0) return 0;
  view->format = const_cast<char*>(formats.at(static_cast<std::size_t>(elements.dtype())));
  view->itemsize = static_cast<Py_ssize_t>(size_of(elements.dtype()));
  view->ndim = elements.rank();
  view->shape = const_cast<Py_ssize_t*>(elements.extents().data());
  view->strides = nullptr;
  return 0;
}

void destroy(PyObject* self) {
  PyTypeObject* const type = Py_TYPE(self);
  reinterpret_cast<Block*>(self)->elements.~Buffer();
  type->tp_free(self);
  Py_DECREF(type);
}

// Like the module itself, these last as long as the interpreter.
PyTypeObject* block_type = nullptr;
PyObject* as_array = nullptr;
PyObject* from_buffer = nullptr;
PyObject* ndarray = nullptr;
std::array<PyObject*, formats.size()> dtypes{};

}  // namespace

View::View(py::handle object, Access access) {
  if (PyObject_CheckBuffer(object.ptr()) == 0) return;
  if (PyObject_GetBuffer(object.ptr(), &held_, static_cast<int>(access) | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return;
  }
  const std::optional<DType> type = type_of(held_);
  if (!type || held_.ndim > max_rank ||
      (held_.len > 0 && reinterpret_cast<std::uintptr_t>(held_.buf) % size_of(part_of(*type)) != 0))
    return;
  if (access == Access::strided) {
    elements = span_of(held_, *type);
    return;
  }
  Extents extents(held_.shape, held_.shape + held_.ndim);
  elements = access == Access::write ? Buffer::view(*type, std::move(extents), held_.buf)
                                     : Buffer::view(*type, std::move(extents), static_cast<const void*>(held_.buf));
}

Buffer borrow(py::handle object) {
  const View view(object);
  if (!view.elements) refuse("an array must be contiguous, with at most {} axes", max_rank);
  return *view.elements;
}

bool is_ndarray(py::handle object) { return py::type::handle_of(object).is(py::handle(ndarray)); }

py::object to_numpy(Buffer elements) {
  const auto block = py::reinterpret_steal<py::object>(block_type->tp_alloc(block_type, 0));
  if (!block) throw py::error_already_set();
  // A vector needs no shape, which spares NumPy a memoryview.
  const bool is_vector = elements.rank() == 1;
  const std::array arguments{block.ptr(), dtypes.at(static_cast<std::size_t>(elements.dtype()))};
  new (&reinterpret_cast<Block*>(block.ptr())->elements) Buffer(std::move(elements));
  auto array = py::reinterpret_steal<py::object>(
      PyObject_Vectorcall(is_vector ? from_buffer : as_array, arguments.data(), is_vector ? 2 : 1, nullptr));
  if (!array) throw py::error_already_set();
  return array;
}

void bind_buffers(py::module_& module) {
  std::array slots{PyType_Slot{Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                   PyType_Slot{Py_bf_getbuffer, reinterpret_cast<void*>(lend)}, PyType_Slot{}};
  PyType_Spec spec{"weft._core.Block", sizeof(Block), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots.data()};
  block_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  if (block_type == nullptr) throw py::error_already_set();
  module.add_object("Block", reinterpret_cast<PyObject*>(block_type));
  const py::module_ numpy = py::module_::import("numpy");
  ndarray = py::object(numpy.attr("ndarray")).release().ptr();
  as_array = py::object(numpy.attr("asarray")).release().ptr();
  from_buffer = py::object(numpy.attr("frombuffer")).release().ptr();
  for (std::size_t k = 0; k < dtypes.size(); ++k)
    dtypes.at(k) = numpy.attr("dtype")(std::string(name_of(static_cast<DType>(k)))).release().ptr();
}

}  // namespace weft::python
