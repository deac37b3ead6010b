// What follows a run's outermost loops from between their iterations: checkpoints, snapshots, progress and balancing.
#pragma once

#include <chrono>
#include <optional>
#include <span>

#include "compiler/plan.hpp"
#include "runtime/array_files.hpp"
#include "runtime/ranges/box.hpp"

namespace weft::runtime {

/// A loop's arrays, wherever they are.
class LoopArrays {
 public:
  virtual ~LoopArrays() = default;

  virtual const ir::Program& program() const = 0;
  virtual Extents extents_of(ir::ArrayId array) const = 0;
  /// All its elements. They may be a view, which holds until the loop goes on.
  virtual Buffer contents_of(ir::ArrayId array) = 0;
  virtual void write(ir::ArrayId array, const ArrayWriter& writer) = 0;
  /// Replaces the array. Throws InputError unless the extents suit it.
  virtual void read(ir::ArrayId array, const ArrayReader& reader) = 0;
  virtual std::uint64_t checksum(ir::ArrayId array) = 0;
};

/// What a part of an array, which holds just that box, adds to its checksum. The parts may be cut in any way.
std::uint64_t checksum_of(const Buffer& part, const Box& box, const Extents& whole);

/// One execution of a loop.
struct LoopState {
  const compiler::Loop& loop;
  LoopArrays& arrays;
  std::vector<std::string>& warnings;
  std::int64_t count;
  std::int64_t done = 0;
  bool has_stopped = false;  // By its own condition.

  bool has_ended() const { return has_stopped || done == count; }
};

/// Both calls give the most iterations that may run before the next visit. It may come sooner.
class LoopHook {
 public:
  virtual ~LoopHook() = default;

  /// Before the first iteration. It may restore the state of a later one.
  virtual std::int64_t enter(LoopState& state) = 0;
  /// After some iterations, and always after the last.
  virtual std::int64_t visit(const LoopState& state) = 0;
};

std::int64_t enter_all(std::span<LoopHook* const> hooks, LoopState& state);
std::int64_t visit_all(std::span<LoopHook* const> hooks, const LoopState& state);

/// For a hook that goes by the clock: how many iterations take about a given time.
class Pace {
 public:
  explicit Pace(std::chrono::milliseconds interval) : interval_(interval) {}

  std::int64_t start(const LoopState& state);
  std::int64_t next(const LoopState& state);

 private:
  using Clock = std::chrono::steady_clock;

  std::chrono::milliseconds interval_;
  Clock::time_point time_;
  std::int64_t done_ = 0;
};

}  // namespace weft::runtime
