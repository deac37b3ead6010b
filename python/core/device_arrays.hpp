// Arrays in a device's own memory, Weft's and other libraries', by DLPack and NVIDIA's `__cuda_array_interface__`.
#pragma once

#include <optional>

#include "bindings.hpp"
#include "weft/buffer.hpp"

namespace weft::python {

/// It shares the object's memory, and keeps that alive. Nothing for an object that is not on a device.
std::optional<Buffer> device_buffer_of(py::handle object);

/// An ndarray for the host's memory or a single number, and otherwise a DeviceArray.
py::object to_array(Buffer elements);

}  // namespace weft::python
