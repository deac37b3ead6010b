// A wrapper of OpenCL 1.2, with exceptions for its errors and RAII for its objects.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace weft::opencl {

/// Throws RunError unless the status is success.
void check(cl_int status, std::string_view doing);

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Calls `creator(arguments..., &status)`.
template <class Handle, class Create, class... Arguments>
Owned<Handle> create(std::string_view doing, cl_int (*release)(Handle), Create creator, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Handle handle = creator(arguments..., &status);
  check(status, doing);
  return {handle, release};
}

template <class T>
T property(cl_device_id device, cl_device_info which) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some are handles.
  check(clGetDeviceInfo(device, which, sizeof(T), static_cast<void*>(&value), nullptr), "ask about the device");
  return value;
}
std::string text_property(cl_device_id device, cl_device_info which);

/// The devices of all platforms, with the GPUs first. Throws RunError where there is none.
std::vector<cl_device_id> all_devices();

struct Context {
  explicit Context(cl_device_id of);

  cl_device_id device;
  std::string name;
  Owned<cl_context> handle;
};

}  // namespace weft::opencl
