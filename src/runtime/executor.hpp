// Running a plan's steps on a device.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <vector>

#include "runtime/device.hpp"
#include "runtime/script.hpp"

namespace weft::runtime {

class Borrowed;

class Executor {
 public:
  /// Compiles a plan that was made for the device's machine. Where the device cannot run a Native kernel, it is refused
  /// unless OpenCL may be borrowed for it.
  Executor(compiler::Plan plan, std::shared_ptr<Device> device, bool may_borrow = false);
  ~Executor();

  /// Threads may call it at once. After a stop, it throws Cancelled in place of the next step.
  Results run(std::span<const Argument> arguments, const std::stop_token& stop = {}) const;
  /// Frees the memory that is kept for later runs.
  void release_memory() const;

  const Script& script() const { return script_; }
  const compiler::Plan& plan() const { return script_.plan; }
  const Device& device() const { return *device_; }
  const Code& code() const { return *code_; }

 private:
  struct Workspace;
  class Run;

  void borrow_for_natives(bool may_borrow);

  std::shared_ptr<Device> device_;
  Script script_;
  std::map<std::size_t, std::unique_ptr<Borrowed>> borrowed_;  // By kernel.
  std::unique_ptr<Code> code_;

  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace weft::runtime
