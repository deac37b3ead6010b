// Running a plan's steps on a device.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/bind.hpp"
#include "runtime/device.hpp"

namespace weft::runtime {

class Borrowed;

class Executor {
 public:
  /// Plans and compiles. Where the device cannot run a Native kernel, it is refused unless OpenCL may be borrowed for
  /// it.
  Executor(const ir::Program& program, std::shared_ptr<Device> device, bool may_borrow = false);
  ~Executor();

  /// Threads may call it at once.
  Results run(std::span<const Argument> arguments) const;

  const compiler::Plan& plan() const { return plan_; }
  const Code& code() const { return *code_; }

 private:
  struct Workspace;
  class Run;

  void borrow_for_natives(bool may_borrow);

  std::shared_ptr<Device> device_;
  compiler::Plan plan_;
  Binder binder_;
  std::map<std::size_t, std::unique_ptr<Borrowed>> borrowed_;  // By kernel.
  std::unique_ptr<Code> code_;
  std::map<std::size_t, ir::Interpreter> host_code_;  // By step.

  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace weft::runtime
