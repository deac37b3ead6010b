// oneTBB has one set of threads for the process, and cannot start them again after a fork. So a forked child leaves it
// alone, and starts threads of its own for each loop.
#include "backends/cpu/run/workers.hpp"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "base/cores.hpp"
#include "base/fork.hpp"

namespace weft::cpu {
namespace {

bool is_forked() {
  static const int at_first_use = fork_count();
  return fork_count() != at_first_use;
}

int usable_threads(int wanted) {
  const auto cores = static_cast<int>(allowed_cores().size());
  return wanted > 0 ? std::min(wanted, cores) : cores;
}

}  // namespace

struct Workers::Pool {
  explicit Pool(int threads) : arena(threads) {}

  tbb::task_arena arena;
  tbb::enumerable_thread_specific<TileRunner> runners;
};

Workers::Workers(int threads)
    : threads_(usable_threads(threads)), pool_(is_forked() ? nullptr : std::make_unique<Pool>(threads_)) {}

Workers::~Workers() {
  if (is_forked()) std::ignore = pool_.release();  // The parent's threads may have been in the midst of using it.
}

TileRunner& Workers::runner() {
  if (!is_forked()) return pool_->runners.local();
  thread_local TileRunner own;
  return own;
}

// The pieces are as large as can be, since the C library copies those past the caches.
void Workers::copy_in_parallel(std::byte* to, const std::byte* from, std::size_t bytes) {
  for_each(threads_, min_parallel_work, [&](std::int64_t k) {
    const std::size_t begin = bytes * k / threads_;
    std::copy_n(from + begin, bytes * (k + 1) / threads_ - begin, to + begin);
  });
}

void Workers::in_parallel(std::int64_t count, const Stretch& stretch) {
  if (!is_forked()) {
    using Range = tbb::blocked_range<std::int64_t>;
    return pool_->arena.execute(
        [&] { tbb::parallel_for(Range(0, count), [&](const Range& range) { stretch(range.begin(), range.end()); }); });
  }
  constexpr int stretches_per_thread = 16;
  const std::int64_t length = std::max<std::int64_t>(count / threads_ / stretches_per_thread, 1);
  std::atomic<std::int64_t> next = 0;
  const auto drain = [&] {
    for (std::int64_t begin = 0; (begin = next.fetch_add(length)) < count;)
      stretch(begin, std::min(begin + length, count));
  };
  std::vector<std::future<void>> helpers;
  while (std::ssize(helpers) + 1 < std::min<std::int64_t>(threads_, count))
    helpers.push_back(std::async(std::launch::async, drain));
  drain();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace weft::cpu
