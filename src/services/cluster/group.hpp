// One group's worker processes: starting them, passing their messages on, and noticing when one is lost.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <stop_token>

#include "services/cluster/configuration.hpp"
#include "services/module/link.hpp"

namespace weft::cluster {

/// Thread-safe. Workers are only appended, so their indices are stable. After a stop, blocking calls throw Cancelled.
class Group {
 public:
  struct Setup {
    int place;
    int threads;                           // Divided among the group's CPU workers.
    Attributes overrides{};                // These override every worker's attributes.
    std::vector<std::string> arguments{};  // The control worker's command line.
  };

  Group(Setup setup, std::stop_token stop);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  /// Kills the workers that are left.
  ~Group();

  /// Applies a configuration: starts new workers, ends removed ones, and updates the shares of the rest.
  void arrange(const Configuration& configuration);
  /// Waits until the compute workers are ready. Throws if an initial worker fails, and warns if a later one does.
  void await_workers();

  std::size_t size() const;
  WorkerEntry entry(std::size_t worker) const;
  std::string name(std::size_t worker) const;
  /// Whether it is a compute worker that can take work.
  bool is_ready(std::size_t worker) const;
  modules::SharedArrays& arrays() { return arrays_; }

  /// Sends work and waits for the reply. If the worker fails, dies or stalls, this kills it and throws.
  Packet ask(std::size_t worker, modules::Letter letter);

  /// Waits for the control worker's next request. Returns nothing once that worker has exited successfully.
  std::optional<modules::Request> next_request();
  void answer(Rows rows = {});

  /// Sends APPEND (end of application), and waits for all workers to exit.
  void finish();

 private:
  struct Worker;
  using Lock = std::unique_lock<std::mutex>;

  void start(const WorkerEntry& entry, const GroupEntry& group);
  void begin();
  bool await(Lock& lock, Worker& worker, const std::function<bool()>& is_done, bool is_timed);
  void throw_any_fault() const;

  void listen(Worker& worker);
  void deliver(Worker& worker, const std::stop_token& stop);
  void handle(Worker& from, const modules::Letter& letter);

  Setup setup_;
  std::stop_token stop_;
  modules::SharedArrays arrays_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<std::unique_ptr<Worker>> workers_;
  Module::Identity identity_{};
  std::deque<modules::Request> requests_;
  bool has_begun_ = false;  // Whether the first round has begun.
  std::optional<Failure> fault_;
};

}  // namespace weft::cluster
