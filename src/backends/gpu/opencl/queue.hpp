// One in-order command queue. A handle is a cl_mem.
#pragma once

#include <map>

#include "backends/gpu/codegen/queue.hpp"
#include "backends/gpu/opencl/program.hpp"

namespace weft::opencl {

/// The OpenCL program of each Native kernel: users' source that was not lifted.
using Natives = std::map<const compiler::Kernel*, Owned<cl_program>>;

class Queue final : public gpu::Queue {
 public:
  Queue(const Context& context, const gpu::Module& module, const gpu::ByWidth<Program>& code, const Natives& natives);
  ~Queue() override { clFinish(queue_.get()); }

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override;
  void upload(std::byte* to, const std::byte* from, std::size_t bytes) override;
  void download(std::byte* to, const std::byte* from, std::size_t offset, std::size_t bytes) override;
  void copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) override;
  void finish() override { check(clFinish(queue_.get()), "run the kernels"); }

 private:
  void dispatch(const gpu::Call& call) override;
  void run_as_written(const compiler::Kernel& kernel, const ir::Frame& frame) override;

  const Context& context_;
  const gpu::ByWidth<Program>& code_;
  const Natives& natives_;
  Owned<cl_command_queue> queue_;
  // By width and function. A kernel holds its arguments, so queues cannot share one.
  std::map<std::pair<gpu::Width, std::size_t>, Owned<cl_kernel>> kernels_;
};

}  // namespace weft::opencl
