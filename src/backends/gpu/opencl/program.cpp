#include "backends/gpu/opencl/program.hpp"

#include "base/errors.hpp"
#include "base/hash.hpp"

namespace weft::opencl {
namespace {

std::string options_for(cl_device_id device) {
  const bool can_round =
      (property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  return can_round ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt" : "-cl-std=CL1.2 -w";
}

std::string log_of(cl_program program, cl_device_id device) {
  std::size_t size = 0;
  check(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size), "read the build log");
  std::string log(size, '\0');
  check(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr), "read the build log");
  return log.substr(0, log.find('\0'));
}

std::string binary_of(cl_program program) {
  std::size_t size = 0;
  check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr), "give the built kernels");
  std::string binary(size, '\0');
  char* bytes = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, static_cast<void*>(&bytes), nullptr),
        "give the built kernels");
  return binary;
}

// Returns null if the driver rejects the cached binary.
Owned<cl_program> load(const Context& context, const std::string& binary, const std::string& options) {
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  cl_program handle =
      clCreateProgramWithBinary(context.handle.get(), 1, &context.device, &size, &bytes, nullptr, nullptr);
  if (handle == nullptr) return nullptr;
  const Owned<cl_program> program(handle, clReleaseProgram);
  return clBuildProgram(handle, 1, &context.device, options.c_str(), nullptr, nullptr) == CL_SUCCESS ? program
                                                                                                     : nullptr;
}

}  // namespace

Program build(const Context& context, const KernelCache& cache, const std::string& source) {
  const std::string options = options_for(context.device);
  const std::string key =
      "opencl_" +
      fingerprint(fmt::format("{} {} {} {}\n{}", context.name, text_property(context.device, CL_DEVICE_VERSION),
                              text_property(context.device, CL_DRIVER_VERSION), options, source));
  if (const std::optional<std::string> binary = cache.find(key)) {
    if (Owned<cl_program> program = load(context, *binary, options)) return {std::move(program), true};
  }
  const char* text = source.c_str();
  Owned<cl_program> program =
      create("take the source", clReleaseProgram, clCreateProgramWithSource, context.handle.get(), 1U, &text, nullptr);
  if (const cl_int status = clBuildProgram(program.get(), 1, &context.device, options.c_str(), nullptr, nullptr);
      status != CL_SUCCESS)
    fail("{} could not build the kernels (OpenCL error {}):\n{}", context.name, status,
         log_of(program.get(), context.device));
  cache.store(key, binary_of(program.get()));
  cache.trim();
  return {std::move(program), false};
}

}  // namespace weft::opencl
