// A program cut into phases, and the devices that work on it.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/executor.hpp"
#include "runtime/ranges/phase.hpp"
#include "runtime/remote_workers.hpp"
#include "weft/job.hpp"

namespace weft::runtime {

struct NamedDevice {
  std::string name;
  std::shared_ptr<Device> device{};
  bool may_use_opencl = false;  // As for an Executor.
};

struct Worker {
  NamedDevice named;
  std::optional<std::size_t> memory{};  // The device's own, for one phase.
  std::size_t remote_index = 0;
  std::atomic<bool> is_dropped = false;
  std::mutex busy{};                            // Held to compute, and for the next.
  std::map<std::size_t, Executor> executors{};  // By phase.
};

/// Threads may share it.
class DeviceSet {
 public:
  /// The first member's machine decides the plan, and so the phases: one for each kernel.
  DeviceSet(const ir::Program& program, const std::vector<NamedDevice>& devices, JobOptions options);
  /// The workers are the crew's. The host's device decides the plan, and runs in the first one's name the kernels that
  /// cannot be sent.
  DeviceSet(const ir::Program& program, const NamedDevice& host, std::shared_ptr<RemoteWorkers> remote,
            JobOptions options);

  const PreparedPlan& prepared() const { return prepared_; }
  const Phase& phase(std::size_t kernel) const { return phases_[kernel]; }
  const JobOptions& options() const { return options_; }
  std::size_t compiled() const { return compiled_; }

  void join(const NamedDevice& named);
  std::size_t size() const;
  Worker& worker(std::size_t number) const;

  bool can_run(const Worker& worker, std::size_t kernel) const;
  /// Compiles it if need be. The worker must be held.
  const Executor& executor(Worker& worker, std::size_t kernel);

  /// Whether the kernel is the crew's to run.
  bool is_remote(std::size_t kernel) const { return remote_.contains(kernel); }
  std::unique_ptr<RemoteWorkers::Round> open_round(std::size_t kernel, std::vector<Argument> common);

 private:
  DeviceSet(const ir::Program& program, const NamedDevice& first, JobOptions options);
  void add_remote_workers();

  JobOptions options_;
  compiler::Machine machine_;
  PreparedPlan prepared_;
  std::vector<Phase> phases_;
  bool has_opencl_ = false;
  std::shared_ptr<RemoteWorkers> remote_workers_;
  std::map<std::size_t, std::size_t> remote_;  // By kernel, the crew's number for its program.
  std::atomic<std::size_t> compiled_ = 0;

  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace weft::runtime
