#include "runtime/loop_hook.hpp"

#include <algorithm>
#include <cstring>

#include "base/dtype.hpp"
#include "base/hash.hpp"
#include "ir/guard.hpp"

namespace weft::runtime {

std::uint64_t checksum_of(const Buffer& part, const Box& box, const Extents& whole) {
  std::uint64_t sum = 0;
  with_type(part.dtype(), [&]<class T>(T) {
    for_each_stretch(box, box, whole_box(whole), [&](std::int64_t in_part, std::int64_t in_whole, std::int64_t count) {
      std::uint64_t own = 0;
      for (std::int64_t k = 0; k < count; ++k) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, part.data() + (in_part + k) * sizeof(T), sizeof(T));
        own += mix_hash(mix_hash(0, in_whole + k + 1), bits);
      }
      sum += own;
    });
  });
  return sum;
}

std::int64_t enter_all(std::span<LoopHook* const> hooks, LoopState& state) {
  std::int64_t iterations = ir::endless;
  for (LoopHook* const hook : hooks) iterations = std::min(iterations, hook->enter(state));
  return iterations;
}

std::int64_t visit_all(std::span<LoopHook* const> hooks, const LoopState& state) {
  std::int64_t iterations = ir::endless;
  for (LoopHook* const hook : hooks) iterations = std::min(iterations, hook->visit(state));
  return iterations;
}

std::int64_t Pace::start(const LoopState& state) {
  time_ = Clock::now();
  done_ = state.done;
  return 1;
}

// The first iterations may be unlike the rest, so their number grows by degrees.
std::int64_t Pace::next(const LoopState& state) {
  constexpr double most_growth = 8;
  const double growth = std::chrono::duration<double>(interval_) / (Clock::now() - time_);
  const auto iterations = static_cast<double>(state.done - done_);
  start(state);
  return static_cast<std::int64_t>(std::clamp(iterations * std::min(growth, most_growth), 1.0, 0x1p60));
}

}  // namespace weft::runtime
