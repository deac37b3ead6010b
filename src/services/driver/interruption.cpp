#include "services/driver/interruption.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace weft::driver {
namespace {

constexpr std::array signals{SIGINT, SIGTERM};
constexpr std::chrono::milliseconds watch_interval{10};
constexpr std::chrono::seconds grace{2};

std::atomic<int> caught = 0;  // A handler can reach nothing but a global.

}  // namespace

Interruption::Interruption(std::stop_source stop) {
  struct sigaction action{};
  action.sa_handler = [](int number) { caught = number; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (std::size_t k = 0; k < signals.size(); ++k) {
    sigaction(signals.at(k), nullptr, &before_.at(k));
    if (before_.at(k).sa_handler != SIG_IGN) sigaction(signals.at(k), &action, nullptr);
  }
  watcher_ = std::jthread([stop = std::move(stop)](const std::stop_token& done) mutable {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (caught == 0 && !done.stop_requested()) never.wait_for(lock, done, watch_interval, [] { return false; });
    if (caught == 0) return;
    stop.request_stop();
    never.wait_for(lock, done, grace, [] { return false; });
    if (!done.stop_requested()) pass_on();
  });
}

Interruption::~Interruption() {
  for (std::size_t k = 0; k < signals.size(); ++k) sigaction(signals.at(k), &before_.at(k), nullptr);
}

void Interruption::pass_on() {
  if (caught == 0) return;
  std::signal(caught, SIG_DFL);
  std::raise(caught);
}

}  // namespace weft::driver
