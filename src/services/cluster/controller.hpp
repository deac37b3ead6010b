// Running the programs that a rank or a worker process is sent, on its own devices or workers.
//
// This is the second level of scheduling. A range of a kernel is an ordinary program, so it is chunked again.
#pragma once

#include "runtime/chunked_run.hpp"
#include "services/cluster/orders.hpp"

namespace weft::cluster {

/// Threads may share it; their calls run one at a time.
class Controller {
 public:
  /// With remote workers, the first device only decides the plan and runs its loop nests.
  Controller(JobOptions options, std::shared_ptr<runtime::RemoteWorkers> remote = {});

  const std::vector<Device>& devices() const { return options_.devices; }

  runtime::RemoteWorkers::Loaded load(const Load& order);
  runtime::TaskResult run(std::size_t program, runtime::Task task, std::span<const Argument> outputs = {});

 private:
  struct Code {
    ir::Program program;
    std::optional<runtime::CompiledPlan> whole{};
    std::optional<runtime::DeviceSet> device_set{};
    decltype(runtime::RunState::workers) speeds{};
  };

  void compile(Code& code) const;

  JobOptions options_;
  std::shared_ptr<runtime::RemoteWorkers> remote_workers_;
  std::mutex mutex_;
  std::map<std::size_t, Code> programs_;
};

}  // namespace weft::cluster
