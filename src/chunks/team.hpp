// A program cut into phases, and the devices that work on it.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "chunks/crew.hpp"
#include "chunks/phase.hpp"
#include "runtime/executor.hpp"
#include "weft/job.hpp"

namespace weft::chunks {

struct Member {
  std::string name;
  std::shared_ptr<runtime::Device> device{};
  bool may_borrow = false;  // As for an Executor.
};

struct Worker {
  Member member;
  std::optional<std::size_t> memory{};  // The device's own, for one phase.
  std::size_t place_in_crew = 0;
  std::atomic<bool> is_dropped = false;
  std::mutex busy{};                                     // Held to compute, and for the next.
  std::map<std::size_t, runtime::Executor> executors{};  // By phase.
};

/// Threads may share it.
class Team {
 public:
  /// The first member's machine decides the plan, and so the phases: one for each kernel.
  Team(const ir::Program& program, const std::vector<Member>& members, JobOptions options);
  /// The workers are the crew's. The host's device decides the plan, and runs in the first one's name the kernels that
  /// cannot be sent.
  Team(const ir::Program& program, const Member& host, std::shared_ptr<Crew> crew, JobOptions options);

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

  /// Whether the kernel is the crew's to run.
  bool is_remote(std::size_t kernel) const { return remote_.contains(kernel); }
  std::unique_ptr<Crew::Round> open_round(std::size_t kernel, std::vector<Argument> common);

 private:
  Team(const ir::Program& program, const Member& first, JobOptions options);
  void enrol_crew();

  JobOptions options_;
  compiler::Machine machine_;
  runtime::Script script_;
  std::vector<Phase> phases_;
  bool has_opencl_ = false;
  std::shared_ptr<Crew> crew_;
  std::map<std::size_t, std::size_t> remote_;  // By kernel, the crew's number for its program.
  std::atomic<std::size_t> compiled_ = 0;

  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace weft::chunks
