#include "backends/gpu/opencl/memory.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::opencl {

std::shared_ptr<Memory> Memory::of(int number, cl_device_id device) {
  const std::string name = fmt::format("opencl:{}", number);
  return shared<Memory>(name, name, device);
}

Owned<cl_command_queue> Memory::make_queue() const {
  return create("make a queue", clReleaseCommandQueue, clCreateCommandQueue, context.handle.get(), context.device, 0U);
}

std::shared_ptr<std::byte> Memory::allocate(std::size_t bytes) {
  if (const auto limit = property<cl_ulong>(context.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE); bytes > limit) {
    fail("out of memory: cannot allocate {} on {}, which allows {} at once", format_bytes(bytes), context.name,
         format_bytes(limit));
  }
  const Owned<cl_mem> memory =
      create("allocate " + format_bytes(bytes), clReleaseMemObject, clCreateBuffer, context.handle.get(),
             cl_mem_flags{CL_MEM_READ_WRITE}, std::max(bytes, sizeof(std::uint64_t)), nullptr);
  return {memory, reinterpret_cast<std::byte*>(memory.get())};
}

// A blocking write may return before the device has the bytes.
void Memory::upload(std::byte* to, const std::byte* from, std::size_t bytes) {
  check(clEnqueueWriteBuffer(queue_.get(), memory_of(to), CL_TRUE, 0, bytes, from, 0, nullptr, nullptr),
        "copy to the device");
  check(clFinish(queue_.get()), "copy to the device");
}

void Memory::download(std::byte* to, const std::byte* from, std::size_t bytes) {
  check(clEnqueueReadBuffer(queue_.get(), memory_of(from), CL_TRUE, 0, bytes, to, 0, nullptr, nullptr),
        "copy from the device");
}

}  // namespace weft::opencl
