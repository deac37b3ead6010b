#include "spectra/pipeline.hpp"

#include <tbb/info.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <vector>

namespace weft::spectra {
namespace {

constexpr std::size_t batch_bytes = std::size_t{1} << 18;  // Small spectra are batched up to this size.
constexpr int max_batches = 32;

struct Batch {
  std::vector<Task> tasks;
  std::vector<Continuation> continuations;
  std::exception_ptr error;  // Thrown after the continuations have run.
  bool last = false;
};

using BatchPointer = std::shared_ptr<Batch>;
using NextTask = std::function<std::optional<Task>()>;

BatchPointer read_batch(const NextTask& next) {
  auto batch = std::make_shared<Batch>();
  try {
    for (std::size_t bytes = 0; bytes < batch_bytes && !batch->last;) {
      std::optional<Task> task = next();
      batch->last = !task;
      if (task) bytes += batch->tasks.emplace_back(std::move(*task)).bytes;
    }
  } catch (...) {
    batch->error = std::current_exception();
    batch->last = true;
  }
  return batch;
}

void work_on(Batch& batch) {
  try {
    for (const Task& task : batch.tasks) batch.continuations.push_back(task.work());
  } catch (...) {
    batch.error = std::current_exception();
  }
}

void finish(const Batch& batch) {
  for (const Continuation& continuation : batch.continuations) {
    if (continuation) continuation();
  }
  if (batch.error) std::rethrow_exception(batch.error);
}

void run_pipeline(const NextTask& next, int threads) {
  bool ended = false;
  std::atomic<bool> failed = false;
  std::exception_ptr error;
  const auto read = [&](tbb::flow_control& flow) -> BatchPointer {
    if (ended || failed) {
      flow.stop();
      return nullptr;
    }
    BatchPointer batch = read_batch(next);
    ended = batch->last;
    return batch;
  };
  // A thread that waits inside a task, perhaps with a lock held, must not take up another batch meanwhile.
  const auto compute = [&](BatchPointer batch) {
    tbb::this_task_arena::isolate([&] { work_on(*batch); });
    return batch;
  };
  // Catch everything: TBB would otherwise cancel the parallel loops inside a task, leaving their results incomplete.
  const auto deliver = [&](const BatchPointer& batch) {
    try {
      if (!failed) finish(*batch);
    } catch (...) {
      error = std::current_exception();
      failed = true;
    }
  };
  tbb::task_arena(threads).execute([&] {
    tbb::parallel_pipeline(static_cast<std::size_t>(std::min(2 * threads, max_batches)),
                           tbb::make_filter<void, BatchPointer>(tbb::filter_mode::serial_in_order, read) &
                               tbb::make_filter<BatchPointer, BatchPointer>(tbb::filter_mode::parallel, compute) &
                               tbb::make_filter<BatchPointer, void>(tbb::filter_mode::serial_in_order, deliver));
  });
  if (error) std::rethrow_exception(error);
}

}  // namespace

void process_in_order(const NextTask& next, int threads) {
  if (threads > 1) return run_pipeline(next, std::min(threads, tbb::info::default_concurrency()));
  while (const std::optional<Task> task = next()) {
    if (const Continuation continuation = task->work()) continuation();
  }
}

}  // namespace weft::spectra
