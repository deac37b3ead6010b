#include "backends/gpu/opencl/api.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/fork.hpp"
#include "base/temporary_folder.hpp"

namespace weft::opencl {
namespace {

namespace fs = std::filesystem;

// Whether the folder can be written or created. Permissions do not reveal a full quota, so this tries a write.
bool is_writable(fs::path folder) {
  std::error_code unknown;
  while (!fs::exists(folder, unknown) && folder.has_relative_path()) folder = folder.parent_path();
  std::string trial = folder / ".weft-XXXXXX";
  return mkdtemp(trial.data()) != nullptr && rmdir(trial.c_str()) == 0;
}

// PoCL builds kernels in its cache, and reports no device if it cannot write there.
void provide_cache_for_pocl() {
  const std::string caches = environment("XDG_CACHE_HOME").value_or(environment("HOME").value_or("/tmp") + "/.cache");
  if (environment("POCL_CACHE_DIR") || is_writable(fs::absolute(caches) / "pocl" / "kcache")) return;
  static const TemporaryFolder folder;
  setenv("POCL_CACHE_DIR", folder.path().c_str(), 1);
}

// A driver's threads are gone after a fork, so a call would wait for ever.
void prepare_drivers() {
  static const int at_first_use = (provide_cache_for_pocl(), fork_count());
  if (fork_count() != at_first_use)
    fail("OpenCL cannot be used in a process that was forked after its first use; start processes by \"spawn\"");
}

}  // namespace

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
  prepare_drivers();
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
