// One in-order command queue. A handle is a cl_mem.
#pragma once

#include <map>

#include "backends/gpu/codegen/queue.hpp"
#include "backends/gpu/opencl/api.hpp"

namespace weft::opencl {

/// The OpenCL program of each Native kernel: users' source that was not lifted.
using Natives = std::map<const compiler::Kernel*, Owned<cl_program>>;

class Queue final : public gpu::Queue {
 public:
  Queue(const Context& context, const gpu::Module& module, cl_program program, const Natives& natives, int threads);
  ~Queue() override { clFinish(queue_.get()); }

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override;
  void upload(std::byte* to, const std::byte* from, std::size_t bytes) override;
  void download(std::byte* to, const std::byte* from, std::size_t offset, std::size_t bytes) override;
  void copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) override;
  void finish() override { check(clFinish(queue_.get()), "run the kernels"); }

 private:
  void dispatch(std::size_t function, std::int64_t groups, std::span<std::byte* const> arrays,
                std::span<const std::int64_t> numbers) override;
  void run_as_written(const compiler::Kernel& kernel, const ir::Frame& frame) override;

  const Context& context_;
  const Natives& natives_;
  std::size_t threads_;
  Owned<cl_command_queue> queue_;
  std::vector<Owned<cl_kernel>> kernels_;  // A kernel holds its arguments, so queues cannot share one.
};

}  // namespace weft::opencl
