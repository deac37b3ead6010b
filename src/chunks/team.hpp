// A program cut into phases, and the devices that work on it.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "chunks/phase.hpp"
#include "runtime/executor.hpp"
#include "weft/job.hpp"

namespace weft::chunks {

struct Member {
  std::string name;
  std::shared_ptr<runtime::Device> device;
  bool may_borrow = false;  // As for an Executor.
};

struct Worker {
  Member member;
  std::optional<std::size_t> memory;  // The device's own, for one phase.
  std::atomic<bool> is_dropped = false;
  std::mutex busy{};                                     // Held to compute, and for the next.
  std::map<std::size_t, runtime::Executor> executors{};  // By phase.
};

/// Threads may share it.
class Team {
 public:
  /// The first member's machine decides the plan, and so the phases: one for each kernel.
  Team(const ir::Program& program, const std::vector<Member>& members, JobOptions options);

  const runtime::Script& script() const { return script_; }
  const Phase& phase(std::size_t kernel) const { return phases_[kernel]; }
  const JobOptions& options() const { return options_; }
  std::size_t compiled() const { return compiled_; }

  void join(const Member& member);
  std::size_t size() const;
  Worker& worker(std::size_t number) const;

  bool can_run(const Worker& worker, std::size_t kernel) const;
  /// Compiles it if need be. The worker must be held.
  const runtime::Executor& executor(Worker& worker, std::size_t kernel);

 private:
  JobOptions options_;
  compiler::Machine machine_;
  runtime::Script script_;
  std::vector<Phase> phases_;
  bool has_opencl_;
  std::atomic<std::size_t> compiled_ = 0;

  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace weft::chunks
