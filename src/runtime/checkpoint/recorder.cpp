#include "runtime/checkpoint/recorder.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "ir/serialise.hpp"

namespace weft::runtime {
namespace {

using ir::ArrayId;

// A loop's state is saved at most this often, and saving takes at most about a tenth of the time.
constexpr std::chrono::seconds least_interval{1};
constexpr int rest_factor = 10;
// In a loop, a launch that costs less (about `least_interval` of work) is not recorded.
constexpr double least_recorded_cost = 1e10;

struct LoopState {
  std::int64_t iterations_left;
  std::vector<Buffer> carried;
  std::vector<std::string> warnings;

  static auto fields(auto& self) { return std::tie(self.iterations_left, self.carried, self.warnings); }
};

}  // namespace

Recorder::Recorder(Checkpoint& checkpoint, const DeviceSet& device_set, ArrayStore& arrays)
    : checkpoint_(checkpoint), arrays_(arrays), program_(device_set.prepared().plan.program) {
  for (std::size_t kernel = 0; kernel < device_set.prepared().plan.kernels.size(); ++kernel)
    plan_key_ = fingerprint(plan_key_ + ir::serialise(device_set.phase(kernel).program));
}

std::string Recorder::loop_name() const { return fmt::format("loop-{}", loops_); }

std::int64_t Recorder::enter_loop(const compiler::Loop& loop, std::int64_t count, std::vector<std::string>& warnings) {
  ++loops_;
  launches_.clear();
  state_ = loop.carried;
  state_.insert(state_.end(), loop.joined.begin(), loop.joined.end());
  due_ = Clock::now() + least_interval;
  const std::optional<Packet> kept = checkpoint_.recall(loop_name());
  if (!kept) return iterations_left_ = count;
  const auto saved = unpack<LoopState>(*kept);
  if (saved.carried.size() != state_.size() || saved.iterations_left > count)
    refuse("the checkpoint's {} is of another program", loop_name());
  for (std::size_t k = 0; k < state_.size(); ++k) arrays_.replace(state_[k], saved.carried[k]);
  warnings = saved.warnings;
  return iterations_left_ = saved.iterations_left;
}

void Recorder::advance(std::int64_t iterations_left, const std::vector<std::string>& warnings) {
  iterations_left_ = iterations_left;
  launches_.clear();
  const Clock::time_point start = Clock::now();
  if (iterations_left > 0 && start < due_) return;
  LoopState saved{iterations_left, {}, warnings};
  for (const ArrayId array : state_) {
    const std::span<const std::int64_t> extents = arrays_.extents_of(array);
    saved.carried.push_back(
        Buffer::view(program_[array].type, {extents.begin(), extents.end()}, arrays_.frame()[array].data));
  }
  checkpoint_.keep(loop_name(), pack(saved));
  checkpoint_.passing().clear();
  due_ = Clock::now() + std::max<Clock::duration>(least_interval, rest_factor * (Clock::now() - start));
}

std::optional<JournalSection> Recorder::section_for(std::size_t kernel, double cost) {
  if (iterations_left_ == 0) return JournalSection{&checkpoint_.lasting(), fmt::format("{} {}", plan_key_, kernel)};
  const int launch = launches_[kernel]++;
  if (cost < least_recorded_cost) return std::nullopt;
  return JournalSection{&checkpoint_.passing(),
                        fmt::format("{} {} {} {}", plan_key_, kernel, iterations_left_, launch)};
}

}  // namespace weft::runtime
