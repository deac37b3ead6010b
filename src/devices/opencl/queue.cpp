#include "opencl/queue.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::opencl {
namespace {

cl_mem memory_of(const std::byte* handle) { return reinterpret_cast<cl_mem>(const_cast<std::byte*>(handle)); }

}  // namespace

Queue::Queue(const Context& context, const gpu::Module& module, cl_program program, int threads)
    : gpu::Queue(module),
      context_(context),
      threads_(threads),
      queue_(create("make a queue", clReleaseCommandQueue, clCreateCommandQueue, context.handle.get(), context.device,
                    0U)) {
  while (kernels_.size() < module.functions) {
    kernels_.push_back(
        create("find a kernel", clReleaseKernel, clCreateKernel, program, gpu::function_name(kernels_.size()).c_str()));
  }
}

std::shared_ptr<std::byte> Queue::allocate(std::size_t bytes) {
  if (const auto limit = property<cl_ulong>(context_.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE); bytes > limit) {
    fail("out of memory: cannot allocate {} on {}, which allows {} at once", format_bytes(bytes), context_.name,
         format_bytes(limit));
  }
  const Owned<cl_mem> memory =
      create("allocate " + format_bytes(bytes), clReleaseMemObject, clCreateBuffer, context_.handle.get(),
             cl_mem_flags{CL_MEM_READ_WRITE}, std::max(bytes, sizeof(std::uint64_t)), nullptr);
  return {memory, reinterpret_cast<std::byte*>(memory.get())};
}

void Queue::upload(std::byte* to, const std::byte* from, std::size_t bytes) {
  check(clEnqueueWriteBuffer(queue_.get(), memory_of(to), CL_FALSE, 0, bytes, from, 0, nullptr, nullptr),
        "copy to the device");
}

void Queue::download(std::byte* to, const std::byte* from, std::size_t offset, std::size_t bytes) {
  check(clEnqueueReadBuffer(queue_.get(), memory_of(from), CL_TRUE, offset, bytes, to, 0, nullptr, nullptr),
        "copy from the device");
}

void Queue::copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) {
  if (bytes > 0)
    check(clEnqueueCopyBuffer(queue_.get(), memory_of(from), memory_of(to), 0, offset, bytes, 0, nullptr, nullptr),
          "copy on the device");
}

void Queue::dispatch(std::size_t function, std::int64_t groups, std::span<std::byte* const> arrays,
                     std::span<const std::int64_t> numbers) {
  cl_kernel kernel = kernels_[function].get();
  cl_uint place = 0;
  for (std::byte* const& array : arrays)
    check(clSetKernelArg(kernel, place++, sizeof(cl_mem), static_cast<const void*>(&array)), "pass an array");
  for (const std::int64_t& number : numbers)
    check(clSetKernelArg(kernel, place++, sizeof number, &number), "pass a number");
  const std::size_t items = groups * threads_;
  check(clEnqueueNDRangeKernel(queue_.get(), kernel, 1, nullptr, &items, &threads_, 0, nullptr, nullptr),
        "start a kernel");
}

}  // namespace weft::opencl
