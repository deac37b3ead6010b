// The jobs: each device runs one at a time, by priority and then by age.
//
// A job is in the database before it is accepted, and is marked as ended only when its results are on the disk. One
// that a server leaves unfinished is run again from the start by the next.
#pragma once

#include <set>
#include <thread>

#include "services/server/jobs.hpp"
#include "services/server/pool.hpp"

namespace weft::server {

/// Thread-safe. Jobs are returned as the JSON that clients see.
class Queue {
 public:
  Queue(const Settings& settings, Store& store, Pool& pool, std::stop_token stop);
  ~Queue();

  Json submit(const Json& request, const ProgramText& program);
  Json job(const std::string& id);
  Json all();
  /// Blocks until the job has ended.
  Json cancel(const std::string& id);
  void remove(const std::string& id);
  /// An output's file, and the client's name for it.
  std::pair<std::filesystem::path, std::string> result(const std::string& id, const std::string& number);

  /// Blocks for up to a second, until the change counter differs from `seen`, and then updates `seen`.
  void await_change(std::uint64_t& seen);
  /// The installed devices, each with its number of running and queued jobs.
  Json devices();

 private:
  struct Active {
    std::string id;
    Json plan;
    std::set<std::string> slots;
    std::atomic<double> progress = 0;
    std::atomic<bool> is_cancelled = false;
    bool is_over = false;
    std::jthread runner{};
  };

  Json installed_devices();
  std::set<std::string> slots_for(const std::string& devices);
  Json row_of(const std::string& id);
  Json view_of(const Json& row);
  void enqueue(const std::string& id, const Json& plan);
  void announce();

  void manage();
  void start_jobs();
  void carry_out(Active& job);
  void record_end(const std::string& id, const std::string& state, const Json& outcome);

  const Settings& settings_;
  Store& store_;
  Pool& pool_;
  std::stop_token stop_;
  std::mutex devices_mutex_;
  Json devices_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::uint64_t changes_ = 1;
  std::list<Active> active_;  // Sorted by priority, then by age.
  std::jthread manager_;
};

}  // namespace weft::server
