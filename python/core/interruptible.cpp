// To start a thread, or to wake one, takes far longer than a short run. So each calling thread keeps a helper, and both
// look for the other's signal for a moment before they sleep.
#include "interruptible.hpp"

#include <pybind11/pybind11.h>

#include <atomic>
#include <future>
#include <thread>
#include <utility>

#include "base/fork.hpp"

namespace weft::python {
namespace {

namespace py = pybind11;

constexpr std::chrono::microseconds spin_time{400};
constexpr std::chrono::milliseconds watch_interval{20};
constexpr std::chrono::seconds grace{1};

bool spin_until(const auto& condition) {
  const auto end = std::chrono::steady_clock::now() + spin_time;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::yield();
  }
  return true;
}

// Its thread ends after this does, once it has no task.
class Helper {
 public:
  Helper() {
    std::thread([mailbox = mailbox_] {
      for (;;) {
        if (!spin_until([&] { return mailbox->is_full.load(); })) mailbox->is_full.wait(false);
        std::packaged_task<void()> task = std::move(mailbox->task);
        mailbox->is_full = false;
        if (task.valid()) task();
        if (mailbox->is_closed) return;
      }
    }).detach();
  }
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() {
    mailbox_->is_closed = true;
    signal();
  }

  /// A forked child has not got the thread.
  bool is_alive() const { return forks_ == fork_count(); }

  /// The task before must have ended.
  void start(std::packaged_task<void()> task) {
    mailbox_->task = std::move(task);
    signal();
  }

 private:
  struct Mailbox {
    std::packaged_task<void()> task;
    std::atomic<bool> is_full = false;
    std::atomic<bool> is_closed = false;
  };

  void signal() {
    mailbox_->is_full = true;
    mailbox_->is_full.notify_one();
  }

  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  int forks_ = fork_count();
};

bool is_ready_within(const std::future<void>& future, std::chrono::milliseconds time, bool spins = false) {
  const py::gil_scoped_release released;
  const auto is_ready = [&](std::chrono::milliseconds wait) {
    return future.wait_for(wait) == std::future_status::ready;
  };
  return (spins && spin_until([&] { return is_ready({}); })) || is_ready(time);
}

}  // namespace

void interruptibly(std::function<void(const std::stop_token&)> action, const std::function<void()>& on_leaving) {
  // The helper is taken for the call, since a signal handler may make another meanwhile.
  thread_local std::unique_ptr<Helper> idle;
  std::unique_ptr<Helper> helper = std::move(idle);
  if (!helper || !helper->is_alive()) helper = std::make_unique<Helper>();

  std::stop_source stop;
  // What the action holds is released before it counts as done, and so before the interpreter can end.
  std::packaged_task<void()> task(
      [action = std::move(action), token = stop.get_token()]() mutable { std::exchange(action, {})(token); });
  std::future<void> done = task.get_future();
  helper->start(std::move(task));
  for (bool is_first = true; !is_ready_within(done, watch_interval, is_first); is_first = false) {
    if (PyErr_CheckSignals() == 0) continue;
    py::error_already_set interruption;
    stop.request_stop();
    if (!is_ready_within(done, grace)) on_leaving();
    throw std::move(interruption);
  }
  idle = std::move(helper);
  done.get();
}

}  // namespace weft::python
