// One in-order command queue.
#pragma once

#include <map>

#include "backends/gpu/codegen/as_written.hpp"
#include "backends/gpu/codegen/queue.hpp"
#include "backends/gpu/opencl/memory.hpp"
#include "backends/gpu/opencl/program.hpp"

namespace weft::opencl {

/// A user's source that was not lifted.
struct NativeProgram {
  Owned<cl_program> program;
  std::optional<gpu::CheckedSource> checked;
};
using Natives = std::map<const compiler::Kernel*, NativeProgram>;

class Queue final : public gpu::Queue {
 public:
  Queue(opencl::Memory& memory, const gpu::Module& module, const gpu::ByWidth<Program>& code, const Natives& natives);
  ~Queue() override { clFinish(queue_.get()); }

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override { return memory_.allocate(bytes); }
  void upload(std::byte* to, const std::byte* from, std::size_t bytes) override;
  void download(std::byte* to, const std::byte* from, std::size_t offset, std::size_t bytes) override;
  void copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) override;
  void finish() override { check(clFinish(queue_.get()), "run the kernels"); }

 private:
  void dispatch(const gpu::Call& call) override;
  void run_as_written(const gpu::NativeCall& call) override;

  opencl::Memory& memory_;
  const gpu::ByWidth<Program>& code_;
  const Natives& natives_;
  Owned<cl_command_queue> queue_;
  // By width and function. A kernel holds its arguments, so queues cannot share one.
  std::map<std::pair<gpu::Width, std::size_t>, Owned<cl_kernel>> kernels_;
};

}  // namespace weft::opencl
