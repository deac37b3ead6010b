// A plan compiled for one device, and its runs there with every array whole.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <vector>

#include "runtime/device.hpp"
#include "runtime/executor.hpp"

namespace weft::runtime {

class OpenClFallback;

/// Arguments that are in the device's memory already, in the order of the ports. The program has no constants.
struct ResidentArguments {
  std::span<const ir::Bits> variables;
  std::span<const ir::StoredArray> inputs;
  std::span<std::byte* const> outputs;  // One overlaps an input only if it is the update of one that is donated.
};

class CompiledPlan {
 public:
  /// Compiles a plan that was made for the device's machine. Where the device cannot run a Native kernel, it is refused
  /// unless OpenCL may run it instead.
  CompiledPlan(compiler::Plan plan, std::shared_ptr<Device> device, bool may_use_opencl = false);
  ~CompiledPlan();

  /// Threads may call it at once. After a stop, it throws Cancelled in place of the next step.
  Results run(std::span<const Argument> arguments, const std::stop_token& stop = {},
              const Observers& observers = {}) const;
  /// Returns when the outputs are there, or the work is in the backlog, which is the same in every call. The arrays in
  /// between are from `scratch`. Plans of one device may share both.
  void run(const ResidentArguments& arguments, MemoryPool& scratch, Backlog* backlog) const;
  /// Frees the memory that is kept for later runs.
  void release_memory() const;

  const PreparedPlan& prepared() const { return prepared_; }
  const compiler::Plan& plan() const { return prepared_.plan; }
  const Device& device() const { return *device_; }
  const Code& code() const { return *code_; }

 private:
  struct Workspace;
  class WholeRun;

  void prepare_fallbacks(bool may_use_opencl);
  template <class Run>
  void with_workspace(const Run& run) const;

  std::shared_ptr<Device> device_;
  PreparedPlan prepared_;
  std::map<std::size_t, std::unique_ptr<OpenClFallback>> fallbacks_;  // By kernel.
  std::unique_ptr<Code> code_;

  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace weft::runtime
