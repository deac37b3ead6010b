#include "spectra/mzml/pipeline.hpp"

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
  std::vector<Record> records;
  std::vector<Continuation> continuations;
  std::exception_ptr error;  // Thrown after the continuations have run.
  bool last = false;
};

using BatchPointer = std::shared_ptr<Batch>;

BatchPointer read_batch(MzmlParser& parser) {
  auto batch = std::make_shared<Batch>();
  try {
    for (std::size_t bytes = 0; bytes < batch_bytes && !batch->last;) {
      std::optional<Record> record = parser.next_record();
      batch->last = !record;
      if (record) bytes += batch->records.emplace_back(std::move(*record)).source.bytes.size();
    }
  } catch (...) {
    batch->error = std::current_exception();
    batch->last = true;
  }
  return batch;
}

void work_on(Batch& batch, const std::function<Continuation(const Record&)>& work) {
  try {
    for (const Record& record : batch.records) batch.continuations.push_back(work(record));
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

void run_pipeline(MzmlParser& parser, int threads, const std::function<Continuation(const Record&)>& work) {
  bool ended = false;
  std::atomic<bool> failed = false;
  std::exception_ptr error;
  const auto read = [&](tbb::flow_control& flow) -> BatchPointer {
    if (ended || failed) {
      flow.stop();
      return nullptr;
    }
    BatchPointer batch = read_batch(parser);
    ended = batch->last;
    return batch;
  };
  // A thread that waits inside `work`, perhaps with a lock held, must not take up another batch meanwhile.
  const auto compute = [&](BatchPointer batch) {
    tbb::this_task_arena::isolate([&] { work_on(*batch, work); });
    return batch;
  };
  // Catch everything: TBB would otherwise cancel the parallel loops inside `work`, leaving their results incomplete.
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

void process_records(MzmlParser& parser, int threads, const std::function<Continuation(const Record&)>& work) {
  if (threads > 1) return run_pipeline(parser, std::min(threads, tbb::info::default_concurrency()), work);
  while (const std::optional<Record> record = parser.next_record()) {
    if (const Continuation continuation = work(*record)) continuation();
  }
}

}  // namespace weft::spectra
