// The worker processes: kept warm between orders, and killed when one passes a limit or is no longer wanted.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <stop_token>

#include "services/server/order.hpp"
#include "services/server/serve.hpp"

namespace weft::server {

/// Threads may share it.
class Pool {
 public:
  /// Each lane has its own concurrency limit, so that long orders cannot hold up short ones.
  enum class Lane : std::uint8_t { quick, call, stream, job };

  struct Order {
    Lane lane;
    Bundle bundle;
    std::vector<Descriptor> descriptors{};  // They are closed here once they are sent.
    std::function<bool()> is_unwanted{};
    std::function<void(double)> on_progress{};
  };

  Pool(const Settings& settings, std::stop_token stop);
  ~Pool();

  /// Waits for a worker and for its reply. Throws the worker's error, or Cancelled.
  Bundle ask(Order order);

  struct Counts {
    std::size_t idle;
    std::size_t busy;
    std::uint64_t killed;
  };
  Counts counts() const;

 private:
  struct Worker;
  class Turn;

  std::unique_ptr<Worker> take(const std::string& program);
  Bundle supervise(Worker& worker, const Order& order) const;

  const Settings& settings_;
  std::stop_token stop_;

  mutable std::mutex mutex_;
  std::condition_variable freed_;
  std::list<std::unique_ptr<Worker>> idle_;       // The latest first.
  std::map<Lane, std::list<const Turn*>> turns_;  // Each lane's running and waiting orders, oldest first.
  std::size_t busy_ = 0;
  std::uint64_t killed_ = 0;
};

}  // namespace weft::server
