#include "backends/gpu/opencl/queue.hpp"

#include <array>

#include "base/errors.hpp"
#include "runtime/executor.hpp"

namespace weft::opencl {
namespace {

// Sets a kernel's arguments in order.
class ArgumentSetter {
 public:
  explicit ArgumentSetter(cl_kernel kernel) : kernel_(kernel) {}

  template <class T>
  void pass(const std::vector<T>& values) {
    for (const T& value : values)
      check(clSetKernelArg(kernel_, place_++, sizeof(T), static_cast<const void*>(&value)), "pass an argument");
  }

 private:
  cl_kernel kernel_;
  cl_uint place_ = 0;
};

}  // namespace

Queue::Queue(opencl::Memory& memory, const gpu::Module& module, const gpu::ByWidth<Program>& code,
             const Natives& natives)
    : gpu::Queue(module), memory_(memory), code_(code), natives_(natives), queue_(memory.make_queue()) {}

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
  ArgumentSetter arguments(kernel.get());
  arguments.pass(call.arrays);
  arguments.pass(call.words);
  arguments.pass(call.narrow);
  const std::size_t threads = module().schedule.threads;
  const std::size_t items = call.groups * threads;
  check(clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 1, nullptr, &items, &threads, 0, nullptr, nullptr),
        "start a kernel");
}

void Queue::run_as_written(const gpu::NativeCall& call) {
  const auto& [program, checked] = natives_.at(&call.kernel);
  const Owned<cl_kernel> entry =
      create("find a kernel", clReleaseKernel, clCreateKernel, program.get(), call.native.entry.c_str());
  ArgumentSetter arguments(entry.get());
  arguments.pass(call.arrays);
  arguments.pass(call.counts);
  std::shared_ptr<std::byte> spare;
  if (checked) {
    spare = allocate(checked->spare_bytes);
    memory_.upload(spare.get(), std::vector<std::byte>(checked->spare_bytes).data(), checked->spare_bytes);
    arguments.pass(std::vector{spare.get()});
    arguments.pass(call.bytes);
  }
  const std::array<std::size_t, 3> group{static_cast<std::size_t>(call.native.group_size), 1, 1};
  check(clEnqueueNDRangeKernel(queue_.get(), entry.get(), call.range.size(), nullptr, call.range.data(),
                               group[0] > 0 ? group.data() : nullptr, 0, nullptr, nullptr),
        "start a kernel that runs as written");
  if (!checked) return;
  gpu::Fault fault{};
  download(reinterpret_cast<std::byte*>(&fault), spare.get(), 0, sizeof fault);
  if (fault.site != 0)
    throw runtime::CheckFailure(
        fmt::format("{}, so it runs as written; and in {}", call.native.reason, checked->describe(fault)));
}

}  // namespace weft::opencl
