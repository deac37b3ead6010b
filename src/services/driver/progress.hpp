// How far a long run has come: a line on the terminal that is drawn again, or else a line in the log now and then.
#pragma once

#include <chrono>
#include <map>

#include "runtime/loop_hook.hpp"
#include "services/driver/request.hpp"

namespace weft::driver {

/// It counts the ranges of each phase and, as a hook, the steps of a loop.
class ProgressBar final : public runtime::LoopHook {
 public:
  /// Whether anyone follows the request's progress.
  static bool is_wanted(const Request& request) { return request.on_progress || request.shows_progress || is_seen(); }
  /// Whether standard error is a terminal.
  static bool is_seen();

  /// `knows_total` is false while the input is still arriving. With a `listener`, it draws nothing and instead passes
  /// it the fraction of all phases that is done.
  ProgressBar(std::size_t phases, bool knows_total, std::function<void(double)> listener)
      : phases_(phases), knows_total_(knows_total), listener_(std::move(listener)) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  /// Wipes the line.
  ~ProgressBar() override;

  void update(const Event& event);
  /// For work that is measured by the share of a file that has been read.
  void advance(double share, std::int64_t done, std::string_view unit);
  std::int64_t enter(runtime::LoopState& state) override;
  std::int64_t visit(const runtime::LoopState& state) override;

 private:
  using Clock = std::chrono::steady_clock;

  struct Pass {
    Clock::time_point started;
    std::int64_t done = 0;
  };

  void draw(const std::string& prefix, const Pass& pass, std::int64_t skipped, std::optional<std::int64_t> total,
            std::string_view unit);

  std::size_t phases_;
  bool knows_total_;
  std::function<void(double)> listener_;
  std::map<std::size_t, Pass> passes_;  // By phase.
  Clock::time_point next_draw_ = Clock::now() + std::chrono::milliseconds(500);
  bool is_drawn_ = false;

  runtime::Pace pace_{std::chrono::milliseconds(200)};
  Pass loop_{Clock::now()};  // When the loop began here, and with how many steps done.
  bool counts_steps_ = false;
};

}  // namespace weft::driver
