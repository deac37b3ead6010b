#include "backends/gpu/cuda_double/groups.hpp"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>

namespace cuda_double {
namespace {

using boost::context::fiber;

constexpr std::size_t stack_bytes = 256 << 10;

// The way back from the thread that is running. The driver runs one kernel at a time.
fiber* scheduler = nullptr;

void wait_at_barrier() {
  fiber* const own = scheduler;
  *own = std::move(*own).resume();
  scheduler = own;
}

}  // namespace

bool run_groups(const Function& function, unsigned groups, unsigned threads, std::vector<std::uint64_t> words) {
  std::vector<void*> arguments;
  for (std::uint64_t& word : words) arguments.push_back(&word);
  *function.barrier = wait_at_barrier;
  const boost::context::pooled_fixedsize_stack stacks(stack_bytes);
  const auto run_thread = [&](fiber&& back) {
    scheduler = &back;
    function.entry->run(arguments.data());
    return std::move(back);
  };
  // Backwards, so that nothing can lean on the order.
  for (unsigned group = groups; group-- > 0;) {
    *function.group = group;
    std::vector<fiber> fibres(function.entry->has_barriers ? threads : 0);
    for (fiber& each : fibres)
      each = fiber(std::allocator_arg, boost::context::pooled_fixedsize_stack(stacks), run_thread);
    for (unsigned waiting = threads; waiting > 0;) {
      if (waiting != threads) return false;
      for (unsigned thread = threads; thread-- > 0;) {
        *function.thread = thread;
        if (fibres.empty()) {
          function.entry->run(arguments.data());
        } else {
          fibres[thread] = std::move(fibres[thread]).resume();
        }
      }
      waiting = std::ranges::count_if(fibres, [](const fiber& each) { return static_cast<bool>(each); });
    }
  }
  return true;
}

}  // namespace cuda_double
