// What the OpenCL and the CUDA device share at run time.
#pragma once

#include "backends/gpu/codegen/module.hpp"
#include "runtime/device.hpp"
#include "runtime/memory_pool.hpp"

namespace weft::gpu {

/// Launches a kernel by running its script.
class Queue : public runtime::Queue {
 public:
  explicit Queue(const Module& module) : module_(module), scratch_(*this) {}

  bool uses_host_memory() const final { return false; }
  void launch(std::size_t kernel, const ir::Frame& frame) final;

 protected:
  /// There is at least one group.
  virtual void dispatch(std::size_t function, std::int64_t groups, std::span<std::byte* const> arrays,
                        std::span<const std::int64_t> numbers) = 0;
  /// Runs an ir::Native kernel, which only OpenCL can.
  virtual void run_as_written(const compiler::Kernel& kernel, const ir::Frame& frame);

  const Module& module() const { return module_; }

 private:
  void run(const std::vector<Command>& commands);
  void run(const Dispatch& command);
  std::int64_t evaluate(ir::Expr expr) const { return ir::evaluate_size(module_.program.graph, expr, frame_); }

  const Module& module_;
  runtime::MemoryPool scratch_;
  ir::Frame frame_;
};

}  // namespace weft::gpu
