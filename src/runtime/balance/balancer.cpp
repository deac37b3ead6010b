#include "runtime/balance/balancer.hpp"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <optional>
#include <thread>

#include "base/errors.hpp"
#include "runtime/ranges/subtrees.hpp"

namespace weft::runtime {
namespace {

using Clock = std::chrono::steady_clock;

// How often to look for a stop, and for workers that have joined.
constexpr std::chrono::milliseconds watch_interval{5};

struct Claim {
  Range range;
  std::size_t worker;
  std::size_t slot;
  bool is_known;
};

// A range that no worker has.
struct Unclaimed {
  std::int64_t end;
  std::optional<std::size_t> owner{};
  bool is_known = false;
};

// Each worker has a thread, or two that take turns to fetch and to compute.
class Balancer {
 public:
  Balancer(Work& work, const Work::Terms& terms, const Policy& policy, std::stop_token stop,
           std::vector<Demand::Worker>& workers)
      : work_(work),
        terms_(terms),
        policy_(policy),
        stop_(std::move(stop)),
        workers_(workers),
        total_(terms.range.length()),
        next_(terms.range.begin) {
    for (Demand::Worker& worker : workers) worker.taken = 0;
    for (std::size_t slot = terms.slots; slot-- > 0;) free_.push_back(slot);
    if (total_ > 0) open_[terms.range.begin] = {terms.range.end};
    for (const auto& [worker, range] : terms.pinned) set_aside(range.begin, {range.end, worker});
    for (const Range range : terms.known) {
      set_aside(range.begin, {range.end, std::nullopt, true});
      total_ -= range.length();
    }
    left_ = total_;
  }

  void run() {
    or_end([&] { coordinate(); });
    for (std::thread& lane : lanes_) lane.join();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  bool is_over() const { return error_ || finished_ == terms_.range.length(); }

  void cut_at(std::int64_t position) {
    const auto next = open_.upper_bound(position);
    if (next == open_.begin()) return;
    auto& [begin, around] = *std::prev(next);
    if (begin == position || around.end <= position) return;
    open_[position] = around;
    around.end = position;
  }

  void set_aside(std::int64_t begin, const Unclaimed& open) {
    if (begin == open.end) return;
    cut_at(begin);
    cut_at(open.end);
    open_.erase(open_.lower_bound(begin), open_.lower_bound(open.end));
    open_[begin] = open;
  }

  template <class Action>
  void or_end(const Action& action) {
    try {
      action();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!error_) error_ = std::current_exception();
    }
    changed_.notify_all();
  }

  void observe(Event::Kind kind, const Claim& claim, Clock::time_point started) {
    work_.observe({kind, claim.worker, 0, claim.range.begin, claim.range.end, terms_.range.end, started, Clock::now()});
  }

  void coordinate() {
    for (std::unique_lock lock(mutex_); !is_over();) {
      if (stop_.stop_requested()) throw Cancelled();
      start_lanes();
      const auto ready = computed_.extract(next_);
      if (!ready) {
        if (free_.size() == terms_.slots && std::ranges::count(refresh(), true, &Demand::Worker::is_active) == 0)
          fail("no device is left that can run the program");
        changed_.wait_for(lock, watch_interval);
        continue;
      }
      lock.unlock();
      const Clock::time_point started = Clock::now();
      work_.deliver(ready.mapped().slot);
      observe(Event::Kind::written, ready.mapped(), started);
      lock.lock();
      next_ = ready.mapped().range.end;
      finish(ready.mapped());
    }
  }

  // A first range is set aside for each worker, or the quickest to start could take all.
  void start_lanes() {
    const std::size_t first = std::exchange(started_, work_.workers());
    workers_.resize(std::max(workers_.size(), started_));
    for (int lane = 0; lane < (terms_.prefetches ? 2 : 1); ++lane) {
      for (std::size_t worker = first; worker < started_; ++worker) {
        lanes_.emplace_back([this, worker, claim = try_to_claim(worker)] { or_end([&] { serve(worker, claim); }); });
      }
    }
  }

  void serve(std::size_t worker, std::optional<Claim> claim) {
    while (true) {
      if (claim) carry_out(*claim);
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return is_over() || (claim = try_to_claim(worker)); });
      if (is_over()) return;
    }
  }

  std::span<const Demand::Worker> refresh() {
    for (std::size_t worker = 0; worker < workers_.size(); ++worker)
      workers_[worker].is_active = work_.limit(worker) > 0;
    return workers_;
  }

  // The length of the worker's next range, or 0 if the policy leaves the remaining items to other workers.
  std::int64_t length_for(std::size_t worker) const {
    const auto wanted_by = [&](std::size_t asking) {
      return workers_[asking].is_active ? policy_({workers_, asking, total_, left_, terms_.suggested, terms_.cost}) : 0;
    };
    if (const std::int64_t wanted = wanted_by(worker); wanted > 0) return wanted;
    for (std::size_t other = 0; other < workers_.size(); ++other) {
      if (other != worker && wanted_by(other) > 0) return 0;
    }
    return left_;
  }

  // Claims from the earliest open range, because in-order delivery may be waiting for it.
  std::optional<Claim> try_to_claim(std::size_t worker) {
    if (open_.empty() || stop_.stop_requested() || free_.empty() || !refresh()[worker].is_active) return std::nullopt;
    const auto first = std::ranges::find_if(open_, [&](const auto& entry) {
      const std::size_t owner = entry.second.owner.value_or(worker);
      return owner == worker || (owner < workers_.size() && !workers_[owner].is_active);
    });
    if (first == open_.end()) return std::nullopt;
    const auto [begin, open] = *first;
    std::int64_t length = open.end - begin;
    if (!open.is_known)
      length = std::min({open.owner == worker ? length : length_for(worker), length, work_.limit(worker)});
    if (length == 0) return std::nullopt;
    if (terms_.leaf > 0 && !open.is_known)
      length = subtree_length(begin, open.end, terms_.range.end, length, terms_.leaf);
    const Claim claim{{begin, begin + length}, worker, free_.back(), open.is_known};
    free_.pop_back();
    cut_at(claim.range.end);
    open_.erase(begin);
    count(claim, length);
    changed_.notify_all();  // A worker that got no range may now have to take the rest.
    return claim;
  }

  void count(const Claim& claim, std::int64_t items) {
    if (claim.is_known) return;
    left_ -= items;
    workers_[claim.worker].taken += items;
  }

  void carry_out(const Claim& claim) {
    Clock::time_point started = Clock::now();
    work_.fetch(claim.slot, claim.range);
    if (terms_.prefetches) observe(Event::Kind::read, claim, started);
    started = Clock::now();
    double seconds = 0;
    try {
      seconds = std::max(work_.compute(claim.slot, claim.worker), 1e-9);
    } catch (const std::exception&) {
      observe(Event::Kind::failed, claim, started);
      work_.drop(claim.worker, std::current_exception());
      return reopen(claim);
    }
    observe(Event::Kind::computed, claim,
            Clock::now() - std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds)));

    const std::lock_guard lock(mutex_);
    // A drop in speed is believed at once, since that errs towards short ranges.
    double& speed = workers_[claim.worker].speed;
    const double latest = static_cast<double>(claim.range.length()) / seconds;
    if (!claim.is_known) speed = speed == 0 || latest < speed ? latest : (speed + latest) / 2;
    if (!terms_.delivers) return finish(claim);
    computed_.emplace(claim.range.begin, claim);
    changed_.notify_all();
  }

  void finish(const Claim& claim) {
    finished_ += claim.range.length();
    free_.push_back(claim.slot);
    changed_.notify_all();
  }

  void reopen(const Claim& claim) {
    const std::lock_guard lock(mutex_);
    open_[claim.range.begin] = {claim.range.end, std::nullopt, claim.is_known};
    count(claim, -claim.range.length());
    free_.push_back(claim.slot);
    changed_.notify_all();
  }

  Work& work_;
  const Work::Terms& terms_;
  const Policy& policy_;
  std::stop_token stop_;
  std::vector<std::thread> lanes_;
  std::size_t started_ = 0;  // The workers whose threads have been started.

  std::mutex mutex_;  // For all that follows.
  std::condition_variable changed_;
  std::vector<Demand::Worker>& workers_;
  std::map<std::int64_t, Unclaimed> open_;
  std::int64_t total_;  // This and `left_` count items, excluding the known ranges.
  std::int64_t left_ = 0;
  std::vector<std::size_t> free_;
  std::map<std::int64_t, Claim> computed_;
  std::int64_t next_;  // Where the next range to deliver begins.
  std::int64_t finished_ = 0;
  std::exception_ptr error_;
};

}  // namespace

void dispatch(Work& work, const Work::Terms& terms, const Policy& policy, const std::stop_token& stop,
              std::vector<Demand::Worker>& workers) {
  Balancer(work, terms, policy, stop, workers).run();
}

}  // namespace weft::runtime
