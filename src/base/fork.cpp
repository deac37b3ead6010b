#include "base/fork.hpp"

#include <pthread.h>

#include <memory>

namespace weft {
namespace {

struct Forks {
  std::shared_mutex gate;
  int count = 0;
};

Forks& forks() {
  static Forks state;
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { state.gate.lock(); }, [] { state.gate.unlock(); },
                     [] {
                       std::construct_at(&state.gate);  // Reset, since the threads that held or awaited it are gone.
                       ++state.count;
                     });
  return state;
}

}  // namespace

int fork_count() { return forks().count; }

std::shared_lock<std::shared_mutex> delay_forks() { return std::shared_lock(forks().gate); }

}  // namespace weft
