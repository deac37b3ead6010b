// Following a run's outermost loop, for a progress bar that another thread draws.
#pragma once

#include <algorithm>
#include <atomic>

#include "runtime/loop_hook.hpp"

namespace weft::python {

struct Steps {
  std::atomic<std::int64_t> done = 0;
  std::atomic<std::int64_t> total = 0;  // 0 where the loop may stop itself.
};

class StepCounter final : public runtime::LoopHook {
 public:
  explicit StepCounter(Steps& steps) : steps_(steps) {}
  StepCounter(const StepCounter&) = delete;
  StepCounter& operator=(const StepCounter&) = delete;
  ~StepCounter() override { steps_.done = 0; }

  std::int64_t enter(runtime::LoopState& state) override {
    steps_.total = state.arrays.program().graph.as_integer(state.loop.stop) == 0 ? state.count : 0;
    return std::max(pace_.start(state), fewest_between_visits);
  }

  std::int64_t visit(const runtime::LoopState& state) override {
    steps_.done = state.has_ended() ? 0 : state.done;
    return std::max(pace_.next(state), fewest_between_visits);
  }

 private:
  // A visit finishes the wavefront, so frequent ones would undo the tiling across steps.
  static constexpr std::int64_t fewest_between_visits = 32;

  Steps& steps_;
  runtime::Pace pace_{std::chrono::milliseconds(250)};
};

}  // namespace weft::python
