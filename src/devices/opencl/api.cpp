#include "opencl/api.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace weft::opencl {

void check(cl_int status, std::string_view doing) {
  switch (status) {
    case CL_SUCCESS: return;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY: fail("out of memory: OpenCL cannot {}", doing);
    case CL_OUT_OF_RESOURCES: fail("OpenCL cannot {}: the device is out of memory or other resources", doing);
    default: fail("OpenCL cannot {}: error {}", doing, status);
  }
}

std::string text_property(cl_device_id device, cl_device_info which) {
  std::size_t size = 0;
  check(clGetDeviceInfo(device, which, 0, nullptr, &size), "ask about the device");
  std::string text(size, '\0');
  check(clGetDeviceInfo(device, which, size, text.data(), nullptr), "ask about the device");
  return text.substr(0, text.find('\0'));
}

std::vector<cl_device_id> all_devices() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0)
    fail("no OpenCL driver is installed; install your GPU's, or pocl-opencl-icd for the processor");
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "list the platforms");
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    devices.resize(devices.size() + count);
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &*(devices.end() - count), nullptr), "list the devices");
  }
  if (devices.empty()) fail("the OpenCL drivers that are installed find no device");
  std::ranges::stable_partition(devices, [](cl_device_id device) {
    return (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
  });
  return devices;
}

Context::Context(cl_device_id of)
    : device(of),
      name(text_property(device, CL_DEVICE_NAME)),
      handle(create("open the device", clReleaseContext, clCreateContext, nullptr, 1U, &device, nullptr, nullptr)) {}

}  // namespace weft::opencl
