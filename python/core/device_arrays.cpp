#include "device_arrays.hpp"

#include <dlpack/dlpack.h>
#include <pybind11/stl.h>

#include <map>

#include "api/handles.hpp"
#include "base/dtype.hpp"
#include "base/errors.hpp"
#include "base/fork.hpp"
#include "buffers.hpp"

namespace weft::python {
namespace {

constexpr const char* unused_tensor = "dltensor";
constexpr const char* used_tensor = "used_dltensor";
constexpr std::string_view cuda_prefix = "cuda:";
// DLPack's codes, from 0, as NumPy's kinds. Debian's header predates the last.
constexpr std::string_view dlpack_kinds = "iuf??cb";

struct DeviceArray {
  Buffer elements;

  bool is_cuda() const { return elements.device().starts_with(cuda_prefix); }
  py::object dtype() const { return py::module_::import("numpy").attr("dtype")(name_of(elements.dtype())); }
  py::tuple shape() const { return py::cast(elements.extents()); }
  DLDevice place() const {
    const std::string device = elements.device();
    return {is_cuda() ? kDLCUDA : kDLOpenCL, std::stoi(device.substr(device.find(':') + 1))};
  }
  py::object on_host() const {
    return to_numpy(without_gil([&] { return elements.to_host(); }));
  }
};

// Opening a device takes milliseconds. Like the module itself, these last as long as the interpreter.
Device open_once(const std::string& name) {
  static auto* const opened = new std::map<std::pair<std::string, int>, Device>();
  return name.empty() ? Device() : opened->try_emplace({name, fork_count()}, name).first->second;
}

DeviceMemory& memory_named(const std::string& name) { return *api::Handles::of(open_once(name))->own_memory(); }

DType type_from_numpy(const py::object& description) {
  const auto name = py::module_::import("numpy").attr("dtype")(description).attr("name").cast<std::string>();
  const std::optional<DType> type = parse_dtype(name);
  if (!type) refuse("Weft has no type {}", name);
  return *type;
}

// `strides` are in units of which an element has `size`.
void expect_row_major(const Extents& extents, std::span<const std::int64_t> strides, std::int64_t size) {
  if (std::ranges::count(extents, 0) > 0) return;
  for (std::size_t axis = strides.size(); axis-- > 0; size *= extents[axis]) {
    if (extents[axis] > 1 && strides[axis] != size)
      refuse("an array on a GPU must be contiguous, in row-major order; copy it into one that is");
  }
}

// An empty array may have no address.
Buffer adopt(DeviceMemory& memory, DType type, const Extents& extents, std::byte* address, std::shared_ptr<void> owner,
             bool is_writable) {
  if (std::ranges::count(extents, 0) > 0) return memory.make(type, extents);
  return memory.adopt(type, extents, address, std::move(owner), is_writable);
}

// Any thread may drop the last buffer.
std::shared_ptr<void> released_with_gil(std::function<void()> release) {
  return {nullptr, [release = std::move(release)](void* /*nothing*/) {
            const py::gil_scoped_acquire held;
            release();
          }};
}

Buffer from_dlpack(py::handle object, bool is_writable) {
  const py::object capsule = object.attr("__dlpack__")();
  auto* const managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), unused_tensor));
  if (managed == nullptr || PyCapsule_SetName(capsule.ptr(), used_tensor) != 0) throw py::error_already_set();
  const std::shared_ptr<void> owner = released_with_gil([managed] {
    if (managed->deleter != nullptr) managed->deleter(managed);
  });
  const DLTensor& tensor = managed->dl_tensor;
  const char kind = tensor.dtype.code < dlpack_kinds.size() ? dlpack_kinds[tensor.dtype.code] : '?';
  if (kind == '?' || tensor.dtype.lanes != 1 || tensor.dtype.bits % 8 != 0)
    refuse("Weft has no type like DLPack's {} of {} bits", tensor.dtype.code, tensor.dtype.bits);
  const Extents extents(tensor.shape, tensor.shape + tensor.ndim);
  if (tensor.strides != nullptr) expect_row_major(extents, {tensor.strides, extents.size()}, 1);
  return adopt(memory_named(fmt::format("{}{}", cuda_prefix, tensor.device.device_id)),
               type_from_numpy(py::str(fmt::format("{}{}", kind, tensor.dtype.bits / 8))), extents,
               static_cast<std::byte*>(tensor.data) + tensor.byte_offset, owner, is_writable);
}

Buffer from_interface(py::handle object, const py::dict& interface) {
  const auto optional = [&](const char* key) -> py::object { return interface.attr("get")(key); };
  if (!optional("mask").is_none()) refuse("a masked array would lose its mask; fill it first");
  const DType type = type_from_numpy(interface["typestr"]);
  const auto extents = interface["shape"].cast<Extents>();
  if (!optional("strides").is_none())
    expect_row_major(extents, interface["strides"].cast<Extents>(), static_cast<std::int64_t>(size_of(type)));
  const auto [number, is_read_only] = interface["data"].cast<std::pair<std::uintptr_t, bool>>();
  auto* const address = std::bit_cast<std::byte*>(number);
  DeviceMemory& first = memory_named("cuda");
  return adopt(address != nullptr ? memory_named(first.device_holding(address)) : first, type, extents, address,
               released_with_gil([held = object.inc_ref()] { held.dec_ref(); }), !is_read_only);
}

// Every run has ended by the time it returns, so there is no stream to wait for.
py::dict as_interface(const DeviceArray& array) {
  if (!array.is_cuda()) throw py::attribute_error("this array is not in CUDA's memory");
  const auto address =
      std::bit_cast<std::uintptr_t>(array.elements.size() > 0 ? DeviceMemory::handle_of(array.elements) : nullptr);
  return py::dict(py::arg("version") = 3, py::arg("shape") = array.shape(),
                  py::arg("typestr") = array.dtype().attr("str"),
                  py::arg("data") = py::make_tuple(address, !DeviceMemory::is_writable(array.elements)),
                  py::arg("strides") = py::none(), py::arg("stream") = py::none());
}

py::object as_dlpack(const DeviceArray& array, const py::kwargs& options) {
  const py::object wanted = options.attr("get")("dl_device");
  const py::object copy = options.attr("get")("copy");
  const DLDevice place = array.place();
  if (wanted.equal(py::make_tuple(int{kDLCPU}, 0)) && !copy.is(py::bool_(false)))
    return array.on_host().attr("__dlpack__")();
  if (!array.is_cuda() || copy.is(py::bool_(true)) ||
      !(wanted.is_none() || wanted.equal(py::make_tuple(int{place.device_type}, place.device_id))))
    throw py::buffer_error(fmt::format("an array on {} cannot be shared in that way; copy it with numpy.asarray",
                                       array.elements.device()));
  struct Exported {
    DLManagedTensor managed;
    Buffer elements;
  };
  auto* const exported = new Exported{{}, array.elements};
  const DLDataType type{static_cast<std::uint8_t>(dlpack_kinds.find(array.dtype().attr("kind").cast<char>())),
                        static_cast<std::uint8_t>(8 * size_of(array.elements.dtype())), 1};
  exported->managed = {{DeviceMemory::handle_of(array.elements), place, array.elements.rank(), type,
                        const_cast<std::int64_t*>(exported->elements.extents().data()), nullptr, 0},
                       exported,
                       [](DLManagedTensor* managed) { delete static_cast<Exported*>(managed->manager_ctx); }};
  return py::reinterpret_steal<py::object>(PyCapsule_New(&exported->managed, unused_tensor, [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, unused_tensor) == 0) return;
    auto* const managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, unused_tensor));
    managed->deleter(managed);
  }));
}

py::object move_to_device(py::handle object, const std::string& name) {
  const std::optional<Buffer> held = device_buffer_of(object);
  const Buffer given = held ? *held : borrow(object);
  const Device device = open_once(name);
  const Buffer moved = without_gil([&] { return to_device(given, device); });
  if (!moved.device().empty()) return py::cast(DeviceArray{moved});
  return held ? to_numpy(moved) : py::reinterpret_borrow<py::object>(object);
}

}  // namespace

// This DLPack cannot say that memory is read-only, as JAX's is, but the interface can.
std::optional<Buffer> device_buffer_of(py::handle object) {
  if (py::isinstance<DeviceArray>(object)) return object.cast<const DeviceArray&>().elements;
  const bool has_dlpack = py::hasattr(object, "__dlpack_device__");
  if (has_dlpack) {
    const int kind = py::int_(object.attr("__dlpack_device__")()[py::int_(0)]);
    if (kind != kDLCUDA && kind != kDLCUDAManaged) return std::nullopt;
  }
  const py::object interface = py::getattr(object, "__cuda_array_interface__", py::none());
  if (has_dlpack) return from_dlpack(object, interface.is_none() || !interface["data"][py::int_(1)].cast<bool>());
  return interface.is_none() ? std::nullopt : std::optional(from_interface(object, interface));
}

py::object to_array(Buffer elements) {
  if (DeviceMemory::of(elements) == nullptr) return to_numpy(std::move(elements));
  return elements.rank() == 0 ? DeviceArray{elements}.on_host() : py::cast(DeviceArray{std::move(elements)});
}

void bind_device_arrays(py::module_& module) {
  py::class_<DeviceArray> type(module, "DeviceArray",
                               "An array in a GPU's memory. `numpy.asarray` copies it to the host.");
  type.attr("__module__") = "weft";
  type.def_property_readonly("shape", &DeviceArray::shape)
      .def_property_readonly("dtype", &DeviceArray::dtype)
      .def_property_readonly("ndim", [](const DeviceArray& array) { return array.elements.rank(); })
      .def_property_readonly("size", [](const DeviceArray& array) { return array.elements.size(); })
      .def_property_readonly("device", [](const DeviceArray& array) { return array.elements.device(); })
      .def_property_readonly("writeable",
                             [](const DeviceArray& array) { return DeviceMemory::is_writable(array.elements); })
      .def_property_readonly("__cuda_array_interface__", as_interface)
      .def("overlaps",
           [](const DeviceArray& a, const DeviceArray& b) { return runtime::overlap(a.elements, b.elements); })
      .def("__dlpack__", as_dlpack)
      .def("__dlpack_device__",
           [](const DeviceArray& array) { return std::pair(int{array.place().device_type}, array.place().device_id); })
      .def(
          "__array__",
          [](const DeviceArray& array, const py::object& /*dtype*/, const py::object& copy) {
            if (copy.is(py::bool_(false))) throw py::value_error("an array on a device must be copied to the host");
            return array.on_host();
          },
          py::arg("dtype") = py::none(), py::arg("copy") = py::none())
      .def("__repr__", [](const DeviceArray& array) {
        return py::str("DeviceArray(shape={}, dtype={}, device={!r})")
            .format(array.shape(), array.dtype(), array.elements.device());
      });
  module.def("on_device", [](py::handle object) -> py::object {
    const std::optional<Buffer> elements = device_buffer_of(object);
    return elements ? py::cast(DeviceArray{*elements}) : py::none();
  });
  module.def("to_device", move_to_device);
}

}  // namespace weft::python
