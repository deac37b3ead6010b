#include "backends/gpu/opencl/queue.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::opencl {
namespace {

cl_mem memory_of(const std::byte* handle) { return reinterpret_cast<cl_mem>(const_cast<std::byte*>(handle)); }

}  // namespace

Queue::Queue(const Context& context, const gpu::Module& module, const gpu::ByWidth<Program>& code,
             const Natives& natives)
    : gpu::Queue(module),
      context_(context),
      code_(code),
      natives_(natives),
      queue_(create("make a queue", clReleaseCommandQueue, clCreateCommandQueue, context.handle.get(), context.device,
                    0U)) {}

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

void Queue::dispatch(const gpu::Call& call) {
  Owned<cl_kernel>& kernel = kernels_[{call.width, call.function}];
  if (!kernel) {
    kernel = create("find a kernel", clReleaseKernel, clCreateKernel, code_[call.width].handle.get(),
                    gpu::function_name(call.function).c_str());
  }
  cl_uint place = 0;
  const auto pass = [&]<class T>(const std::vector<T>& values) {
    for (const T& value : values)
      check(clSetKernelArg(kernel.get(), place++, sizeof(T), static_cast<const void*>(&value)), "pass an argument");
  };
  pass(call.arrays);
  pass(call.words);
  pass(call.narrow);
  const std::size_t threads = module().schedule.threads;
  const std::size_t items = call.groups * threads;
  check(clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 1, nullptr, &items, &threads, 0, nullptr, nullptr),
        "start a kernel");
}

void Queue::run_as_written(const compiler::Kernel& kernel, const ir::Frame& frame) {
  const auto& native = std::get<ir::Native>(kernel.collective);
  const auto size_of = [&](ir::Expr size) { return ir::evaluate_size(module().program.graph, size, frame); };
  std::vector<std::size_t> range(native.range.size());
  std::ranges::transform(native.range, range.begin(), size_of);
  if (std::ranges::count(range, 0) > 0) return;
  const std::array<std::size_t, 3> group{static_cast<std::size_t>(native.group_size), 1, 1};
  if (group[0] > 0 && range[0] % group[0] != 0)
    refuse("{}; and its {} work-items do not fill groups of {}", native.reason, range[0], group[0]);

  const Owned<cl_kernel> entry =
      create("find a kernel", clReleaseKernel, clCreateKernel, natives_.at(&kernel).get(), native.entry.c_str());
  cl_uint place = 0;
  for (const std::vector<ir::ArrayId>& arrays : {kernel.results, native.arrays}) {
    for (const ir::ArrayId array : arrays)
      check(clSetKernelArg(entry.get(), place++, sizeof(cl_mem), static_cast<const void*>(&frame[array].data)),
            "pass an array");
  }
  for (const ir::Expr count : native.counts) {
    if (size_of(count) > std::numeric_limits<cl_int>::max())
      refuse("a constant of {} elements is too long for its count to be an int", size_of(count));
    const auto narrow = static_cast<cl_int>(size_of(count));
    check(clSetKernelArg(entry.get(), place++, sizeof narrow, &narrow), "pass a number");
  }
  check(clEnqueueNDRangeKernel(queue_.get(), entry.get(), range.size(), nullptr, range.data(),
                               group[0] > 0 ? group.data() : nullptr, 0, nullptr, nullptr),
        "start a kernel that runs as written");
}

}  // namespace weft::opencl
