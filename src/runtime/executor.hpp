// Running a plan's steps on a device.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <vector>

#include "runtime/device.hpp"
#include "runtime/step_cursor.hpp"

namespace weft::runtime {

class OpenClFallback;

class Executor {
 public:
  /// Compiles a plan that was made for the device's machine. Where the device cannot run a Native kernel, it is refused
  /// unless OpenCL may be borrowed for it.
  Executor(compiler::Plan plan, std::shared_ptr<Device> device, bool may_use_opencl = false);
  ~Executor();

  /// Threads may call it at once. After a stop, it throws Cancelled in place of the next step.
  Results run(std::span<const Argument> arguments, const std::stop_token& stop = {}) const;
  /// Frees the memory that is kept for later runs.
  void release_memory() const;

  const PreparedPlan& prepared() const { return prepared_; }
  const compiler::Plan& plan() const { return prepared_.plan; }
  const Device& device() const { return *device_; }
  const Code& code() const { return *code_; }

 private:
  struct Workspace;
  class Run;

  void prepare_fallbacks(bool may_use_opencl);

  std::shared_ptr<Device> device_;
  PreparedPlan prepared_;
  std::map<std::size_t, std::unique_ptr<OpenClFallback>> fallbacks_;  // By kernel.
  std::unique_ptr<Code> code_;

  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace weft::runtime
