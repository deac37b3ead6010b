// One run's use of a checkpoint: it saves the state of each outermost loop between iterations, and names the launches.
//
// A loop's state is in terms of the program, so it holds for any plan and any number of ranks. The results of ranges
// are in terms of the plan, and a run with another plan computes them again.
#pragma once

#include "runtime/checkpoint/checkpoint.hpp"
#include "runtime/device_set.hpp"
#include "runtime/loop_hook.hpp"

namespace weft::runtime {

class StateRecorder final : public LoopHook {
 public:
  explicit StateRecorder(Checkpoint& checkpoint);

  /// Restores the loop's arrays and the warnings, if a state was saved.
  std::int64_t enter(LoopState& state) override;
  /// Saves the state if that is due, and at the end of the loop.
  std::int64_t visit(const LoopState& state) override;

 private:
  using Clock = std::chrono::steady_clock;

  void restore(LoopState& state) const;
  void save(const LoopState& state) const;

  Checkpoint& checkpoint_;
  int loops_ = 0;  // How many have been entered.
  Pace pace_;
  Clock::time_point due_;
};

/// Where a launch's ranges are recorded.
struct JournalSection {
  Journal* journal;
  std::string key;
};

/// For a run in chunks. As a hook it must come after the StateRecorder.
class RangeRecorder final : public LoopHook {
 public:
  RangeRecorder(Checkpoint& checkpoint, const DeviceSet& device_set);

  std::int64_t enter(LoopState& state) override { return visit(state); }
  std::int64_t visit(const LoopState& state) override;

  /// The journal section for the kernel's next launch, or nothing if the launch is too cheap to record.
  std::optional<JournalSection> section_for(std::size_t kernel, double cost, const ir::Frame& frame);

 private:
  Checkpoint& checkpoint_;
  std::string plan_key_;
  const LoopState* loop_ = nullptr;  // Null outside a loop.
  ir::Bits iteration_ = 0;
  std::map<std::size_t, int> launches_;  // By kernel, in that iteration.
};

}  // namespace weft::runtime
