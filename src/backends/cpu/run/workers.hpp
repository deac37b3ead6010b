// The device's threads and their scratch memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>

#include "backends/cpu/run/tile_runner.hpp"
#include "compiler/cost_model.hpp"

namespace weft::cpu {

class Workers {
 public:
  /// The operations that could be done in the time that one element is read from memory, or written there.
  static constexpr std::int64_t work_of_copying = 8;

  /// Uses at most one thread for each core in the affinity mask. 0 asks for that many.
  explicit Workers(int threads);
  ~Workers();

  int threads() const { return threads_; }

  /// Calls `task(k)` for each k below `count`. `work` is the number of operations in all.
  template <class Task>
  void for_each(std::int64_t count, double work, const Task& task) {
    const auto stretch = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t k = begin; k < end; ++k) task(k);
    };
    threads_ == 1 || count < 2 || work < min_parallel_work ? stretch(0, count) : in_parallel(count, stretch);
  }

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) {
    static_cast<double>(bytes) < min_parallel_work ? void(std::copy_n(from, bytes, to))
                                                   : copy_in_parallel(to, from, bytes);
  }

  /// The calling thread's own TileRunner.
  TileRunner& runner();

 private:
  static constexpr double min_parallel_work = compiler::cost::min_parallel_work;

  struct Pool;
  using Stretch = std::function<void(std::int64_t begin, std::int64_t end)>;

  void copy_in_parallel(std::byte* to, const std::byte* from, std::size_t bytes);
  void in_parallel(std::int64_t count, const Stretch& stretch);

  int threads_;
  std::unique_ptr<Pool> pool_;  // Null in a device that was opened after a fork.
};

/// With no workers, the tasks run in turn on this thread.
template <class Task>
void for_each_or_in_turn(Workers* workers, std::int64_t count, double work, const Task& task) {
  if (workers != nullptr) return workers->for_each(count, work, task);
  for (std::int64_t k = 0; k < count; ++k) task(k);
}

/// Calls `task(row, within)` for each row. With rows enough, they run in parallel and `within` is null; otherwise each
/// row has the workers to itself.
template <class Task>
void for_each_row(Workers& workers, std::int64_t rows, double work_per_row, const Task& task) {
  const bool has_enough = rows >= workers.threads();
  for_each_or_in_turn(has_enough ? &workers : nullptr, rows, work_per_row * static_cast<double>(rows),
                      [&](std::int64_t row) { task(row, has_enough ? nullptr : &workers); });
}

}  // namespace weft::cpu
