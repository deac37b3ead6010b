// A line on the terminal that tells how far a long run has come.
#pragma once

#include <chrono>
#include <map>

#include "weft/job.hpp"

namespace weft::driver {

class ProgressBar {
 public:
  /// Whether standard error is a terminal.
  static bool is_seen();

  /// `knows_total` is false while the input is still arriving. With a `listener`, it draws nothing and instead passes
  /// it the fraction of all phases that is done.
  ProgressBar(std::size_t phases, bool knows_total, std::function<void(double)> listener)
      : phases_(phases), knows_total_(knows_total), listener_(std::move(listener)) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  /// Wipes the line.
  ~ProgressBar();

  void update(const Event& event);

 private:
  using Clock = std::chrono::steady_clock;

  struct Pass {
    Clock::time_point started;
    std::int64_t done = 0;
  };

  std::size_t phases_;
  bool knows_total_;
  std::function<void(double)> listener_;
  std::map<std::size_t, Pass> passes_;  // By phase.
  Clock::time_point next_draw_ = Clock::now() + std::chrono::milliseconds(500);
  bool is_drawn_ = false;
};

}  // namespace weft::driver
