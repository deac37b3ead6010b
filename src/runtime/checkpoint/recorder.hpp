// One run's use of a checkpoint: it saves the state of each outermost loop between iterations, and names the launches.
//
// A loop's state is in terms of the program, so it holds for any plan. The results of ranges are in terms of the plan,
// and a run with another plan computes them again.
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
  Recorder(Checkpoint& checkpoint, const DeviceSet& device_set, ArrayStore& arrays);

  /// Restores the loop's arrays and the warnings, if a state was saved. Gives the iterations that are left.
  std::int64_t enter_loop(const compiler::Loop& loop, std::int64_t count, std::vector<std::string>& warnings);
  /// Call after one or more iterations. It saves the state if that is due, and at the end of the loop.
  void advance(std::int64_t iterations_left, const std::vector<std::string>& warnings);

  /// The journal section for the kernel's next launch, or nothing if the launch is too cheap to record.
  std::optional<JournalSection> section_for(std::size_t kernel, double cost);

 private:
  using Clock = std::chrono::steady_clock;

  std::string loop_name() const;

  Checkpoint& checkpoint_;
  ArrayStore& arrays_;
  const ir::Program& program_;
  std::string plan_key_;

  int loops_ = 0;                        // How many have been entered.
  std::vector<ir::ArrayId> state_;       // The current loop's carried arrays, and then those that it appends to.
  std::int64_t iterations_left_ = 0;     // 0 outside a loop.
  std::map<std::size_t, int> launches_;  // By kernel, in the current iteration.
  Clock::time_point due_;
};

}  // namespace weft::runtime
