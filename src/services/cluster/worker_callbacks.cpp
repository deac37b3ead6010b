#include "services/cluster/worker_callbacks.hpp"

#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/timed.hpp"

namespace weft::cluster {
namespace {

using runtime::Range;

// An item's real cost is unknown. Assuming a high one keeps each worker's first range small.
constexpr double assumed_cost = 0x1p20;

class CallbackWork final : public runtime::Work {
 public:
  explicit CallbackWork(const WorkerCallbacks& workers) : workers_(workers), ranges_(workers.count) {}

  std::size_t workers() const override { return workers_.count; }
  std::int64_t limit(std::size_t worker) const override {
    const std::lock_guard lock(mutex_);
    return is_available(worker) ? std::numeric_limits<std::int64_t>::max() : 0;
  }

  void fetch(std::size_t slot, Range range) override { ranges_[slot] = range; }
  double compute(std::size_t slot, std::size_t worker) override {
    double seconds = 0;
    timed(seconds, [&] { workers_.compute(worker, ranges_[slot]); });
    return seconds;
  }
  void deliver(std::size_t /*slot*/) override {}
  void observe(Event /*event*/) override {}

  void drop(std::size_t worker, const std::exception_ptr& cause) override {
    const std::lock_guard lock(mutex_);
    dropped_.insert(worker);
    bool has_others = false;
    for (std::size_t other = 0; other < workers(); ++other) has_others = has_others || is_available(other);
    try {
      std::rethrow_exception(cause);
    } catch (const Cancelled&) {
      throw;
    } catch (const std::exception& error) {
      if (!has_others || !workers_.can_reassign) throw;
      print_warning(fmt::format("{}; its work goes to another", error.what()));
    }
  }

 private:
  bool is_available(std::size_t worker) const { return !dropped_.contains(worker) && workers_.is_able(worker); }

  const WorkerCallbacks& workers_;
  std::vector<Range> ranges_;
  mutable std::mutex mutex_;
  std::set<std::size_t> dropped_;
};

}  // namespace

void balance_over(const WorkerCallbacks& workers, runtime::Work::Terms terms, const std::stop_token& stop,
                  std::vector<Demand::Worker>& records) {
  terms.slots = workers.count;
  terms.suggested = std::max<std::int64_t>(terms.range.length(), 1);
  terms.cost = assumed_cost;
  CallbackWork work(workers);
  runtime::dispatch(work, terms, balance::by_throughput(), stop, records);
}

}  // namespace weft::cluster
