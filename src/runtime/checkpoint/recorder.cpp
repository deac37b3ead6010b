#include "runtime/checkpoint/recorder.hpp"

#include <fmt/core.h>

#include <set>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "compiler/lifetimes.hpp"
#include "ir/serialise.hpp"

namespace weft::runtime {
namespace {

using ir::ArrayId;

// A state is kept no more often than this, and takes no more than a tenth of the time.
constexpr std::chrono::seconds least_interval{1};
constexpr int rest_factor = 10;
// In a loop, a launch of less than about that interval is not worth the disk.
constexpr double least_recorded_cost = 1e10;

struct LoopState {
  std::int64_t iterations_left;
  std::vector<Buffer> carried;
  std::vector<std::string> warnings;

  static auto fields(auto& self) { return std::tie(self.iterations_left, self.carried, self.warnings); }
};

// The arrays from outside that the loop at the front changes, in the program's order.
std::vector<ArrayId> carried_by(std::span<const compiler::Step> steps) {
  std::set<ArrayId> changed;
  std::set<ArrayId> own;
  for (int depth = 0; const compiler::Step& step : steps) {
    if (const auto* definition = std::get_if<ir::Definition>(&step.action)) {
      own.insert(definition->results.begin(), definition->results.end());
      if (const auto* append = std::get_if<ir::Append>(&definition->operation)) changed.insert(append->onto);
      if (const auto* again = std::get_if<ir::Again>(&definition->operation))
        changed.insert(again->carried.begin(), again->carried.end());
    }
    depth += compiler::loop_depth_change(step);
    if (depth == 0) break;
  }
  std::erase_if(changed, [&](ArrayId array) { return own.contains(array); });
  return {changed.begin(), changed.end()};
}

}  // namespace

Recorder::Recorder(Checkpoint& checkpoint, const DeviceSet& device_set, StepCursor& cursor, const ir::Frame& frame)
    : checkpoint_(checkpoint), cursor_(cursor), frame_(frame), plan_(device_set.prepared().plan) {
  for (std::size_t kernel = 0; kernel < plan_.kernels.size(); ++kernel)
    plan_key_ = fingerprint(plan_key_ + ir::serialise(device_set.phase(kernel).program));
}

std::string Recorder::loop_name() const { return fmt::format("loop-{}", loops_); }

void Recorder::perform() {
  const int change = compiler::loop_depth_change(cursor_.ahead().front());
  const std::size_t depth = cursor_.loops().size();
  if (change > 0 && depth == 0) return enter_loop();
  cursor_.perform();
  if (change >= 0 || depth != 1) return;
  launches_.clear();
  if (cursor_.loops().empty() || Clock::now() >= due_) keep_loop();
}

void Recorder::enter_loop() {
  ++loops_;
  launches_.clear();
  carried_ = carried_by(cursor_.ahead());
  due_ = Clock::now() + least_interval;
  const std::optional<Packet> kept = checkpoint_.recall(loop_name());
  if (!kept) return cursor_.perform();
  const auto state = unpack<LoopState>(*kept);
  if (state.carried.size() != carried_.size()) refuse("the checkpoint's {} is of another program", loop_name());
  for (std::size_t k = 0; k < carried_.size(); ++k) cursor_.replace(carried_[k], state.carried[k]);
  cursor_.warnings = state.warnings;
  cursor_.resume_loop(state.iterations_left);
}

void Recorder::keep_loop() {
  const Clock::time_point start = Clock::now();
  LoopState state{cursor_.loops().empty() ? 0 : cursor_.loops().front().iterations_left, {}, cursor_.warnings};
  for (const ArrayId array : carried_) {
    const std::span<const std::int64_t> extents = cursor_.extents_of(array);
    state.carried.push_back(
        Buffer::view(plan_.program[array].type, {extents.begin(), extents.end()}, frame_[array].data));
  }
  checkpoint_.keep(loop_name(), pack(state));
  checkpoint_.passing().clear();
  due_ = Clock::now() + std::max<Clock::duration>(least_interval, rest_factor * (Clock::now() - start));
}

std::optional<JournalSection> Recorder::section_for(std::size_t kernel, double cost) {
  if (cursor_.loops().empty()) return JournalSection{&checkpoint_.lasting(), fmt::format("{} {}", plan_key_, kernel)};
  const int launch = launches_[kernel]++;
  if (cost < least_recorded_cost) return std::nullopt;
  return JournalSection{&checkpoint_.passing(),
                        fmt::format("{} {} {} {}", plan_key_, kernel, cursor_.loops().front().iterations_left, launch)};
}

}  // namespace weft::runtime
