#include "backends/gpu/cuda_double/groups.hpp"

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <optional>
#include <set>
#include <span>

namespace cuda_double {
namespace {

using boost::context::fiber;

constexpr std::size_t stack_bytes = 256 << 10;
constexpr unsigned warp_size = 32;

enum class Stop : std::uint8_t { end, barrier, warp };

// The driver runs one kernel at a time, so these are of the thread that is running, and of its warp.
fiber* scheduler = nullptr;
Stop stopped_at = Stop::end;
std::uint64_t brought = 0;
std::array<std::uint64_t, warp_size> exchanged;

void stop_at(Stop stop) {
  stopped_at = stop;
  fiber* const own = scheduler;
  *own = std::move(*own).resume();
  scheduler = own;
}

const std::uint64_t* meet_warp(std::uint64_t word) {
  brought = word;
  stop_at(Stop::warp);
  return exchanged.data();
}

// A warp goes all the way to a barrier before another moves. Gives nothing if its lanes part ways.
std::optional<Stop> run_warp(std::span<fiber> lanes, unsigned first, Hardware& hardware) {
  for (;;) {
    std::array<std::uint64_t, warp_size> words{};
    std::optional<Stop> common;
    for (unsigned lane = lanes.size(); lane-- > 0;) {
      hardware.thread = first + lane;
      stopped_at = Stop::end;
      lanes[lane] = std::move(lanes[lane]).resume();
      if (common.value_or(stopped_at) != stopped_at) return std::nullopt;
      common = stopped_at;
      words.at(lane) = brought;
    }
    if (common != Stop::warp) return common;
    exchanged = words;
  }
}

bool run_group(std::span<fiber> threads, Hardware& hardware) {
  for (;;) {
    std::set<std::optional<Stop>> stops;
    for (std::size_t warp = (threads.size() + warp_size - 1) / warp_size; warp-- > 0;) {
      const std::span<fiber> rest = threads.subspan(warp * warp_size);
      stops.insert(run_warp(rest.first(std::min<std::size_t>(rest.size(), warp_size)), warp * warp_size, hardware));
    }
    if (stops.size() > 1 || *stops.begin() != Stop::barrier) return stops.size() == 1 && *stops.begin() == Stop::end;
  }
}

}  // namespace

bool run_groups(const Function& function, unsigned groups, unsigned threads, std::vector<std::uint64_t> words) {
  std::vector<void*> arguments;
  for (std::uint64_t& word : words) arguments.push_back(&word);
  Hardware& hardware = *function.hardware;
  hardware.barrier = [] { stop_at(Stop::barrier); };
  hardware.meet_warp = meet_warp;
  const boost::context::pooled_fixedsize_stack stacks(stack_bytes);
  const auto run_thread = [&](fiber&& back) {
    scheduler = &back;
    function.entry->run(arguments.data());
    return std::move(back);
  };
  // Backwards, so that nothing can lean on the order.
  for (hardware.group = groups; hardware.group-- > 0;) {
    if (!function.entry->has_waits) {
      for (hardware.thread = threads; hardware.thread-- > 0;) function.entry->run(arguments.data());
      continue;
    }
    std::vector<fiber> fibres(threads);
    for (fiber& each : fibres)
      each = fiber(std::allocator_arg, boost::context::pooled_fixedsize_stack(stacks), run_thread);
    if (!run_group(fibres, hardware)) return false;
  }
  return true;
}

}  // namespace cuda_double
