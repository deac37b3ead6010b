// One run's use of a checkpoint. It keeps the state of each outermost loop between steps, and names the launches.
//
// A loop's state is in terms of the program, so it holds for any plan. The results of ranges are in terms of the plan,
// and a run with another computes them again.
#pragma once

#include "runtime/checkpoint/checkpoint.hpp"
#include "runtime/device_set.hpp"

namespace weft::runtime {

/// Where a launch's ranges are recorded.
struct JournalSection {
  Journal* journal;
  std::string key;
};

class Recorder {
 public:
  Recorder(Checkpoint& checkpoint, const DeviceSet& device_set, StepCursor& cursor, const ir::Frame& frame);

  /// In place of the walk's own `perform`.
  void perform();
  /// For the kernel's next launch, unless it is not worth recording.
  std::optional<JournalSection> section_for(std::size_t kernel, double cost);

 private:
  using Clock = std::chrono::steady_clock;

  void enter_loop();
  void keep_loop();
  std::string loop_name() const;

  Checkpoint& checkpoint_;
  StepCursor& cursor_;
  const ir::Frame& frame_;
  const compiler::Plan& plan_;
  std::string plan_key_;

  int loops_ = 0;                        // That have been entered.
  std::vector<ir::ArrayId> carried_;     // By the present one.
  std::map<std::size_t, int> launches_;  // By kernel, in the present step.
  Clock::time_point due_;
};

}  // namespace weft::runtime
