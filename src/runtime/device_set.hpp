// A program cut into phases, and the devices that work on it.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/compiled_plan.hpp"
#include "runtime/ranges/phase.hpp"
#include "runtime/remote_workers.hpp"
#include "weft/job.hpp"

namespace weft::runtime {

struct NamedDevice {
  std::string name;
  std::shared_ptr<Device> device{};
  bool may_use_opencl = false;  // As for a CompiledPlan.
};

struct Worker {
  NamedDevice named;
  std::optional<std::size_t> memory{};  // The bytes of device memory that one phase may use.
  std::size_t remote_index = 0;
  std::atomic<bool> is_dropped = false;
  std::mutex busy{};                            // Held while it computes. It also guards `plans`.
  std::map<std::size_t, CompiledPlan> plans{};  // By phase.
};

/// Threads may share it.
class DeviceSet {
 public:
  /// The first device's machine decides the plan, and so the phases: one for each kernel. It runs any loop nests.
  DeviceSet(const ir::Program& program, const std::vector<NamedDevice>& devices, JobOptions options);
  /// The phases run on remote workers. The host's device decides the plan, and runs any loop nests.
  DeviceSet(const ir::Program& program, const NamedDevice& host, std::shared_ptr<RemoteWorkers> remote,
            JobOptions options);

  const PreparedPlan& prepared() const { return prepared_; }
  const Phase& phase(std::size_t kernel) const { return phases_[kernel]; }
  const Code& nest_code() const { return *nest_code_; }
  const JobOptions& options() const { return options_; }
  std::size_t compiled() const { return compiled_; }

  void join(const NamedDevice& named);
  std::size_t size() const;
  Worker& worker(std::size_t number) const;

  bool can_run(const Worker& worker, std::size_t kernel) const;
  /// Compiles the kernel's phase if need be. The caller must hold the worker's `busy`.
  const CompiledPlan& plan_for(Worker& worker, std::size_t kernel);

  bool is_remote(std::size_t kernel) const { return remote_.contains(kernel); }
  std::unique_ptr<RemoteWorkers::Round> open_round(std::size_t kernel, std::vector<Argument> common);

 private:
  DeviceSet(const ir::Program& program, const NamedDevice& first, JobOptions options);
  void add_remote_workers();
  bool goes_to_workers(std::size_t kernel) const;

  JobOptions options_;
  PreparedPlan prepared_;
  std::vector<Phase> phases_;
  compiler::Plan nests_alone_;
  std::shared_ptr<Device> nest_device_;
  std::unique_ptr<Code> nest_code_;
  bool has_opencl_ = false;
  std::shared_ptr<RemoteWorkers> remote_workers_;
  std::map<std::size_t, std::size_t> remote_;  // By kernel, the number under which the remote workers know its program.
  std::atomic<std::size_t> compiled_ = 0;

  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace weft::runtime
