// What a run would take if it were whole, and the choice of a placement from that.
#pragma once

#include <vector>

#include "runtime/executor.hpp"

namespace weft::runtime {

/// Arrays whose extents depend on data count as empty, a loop counts once, and a branch as both its arms.
struct Estimate {
  double bytes = 0;  // The peak, including the inputs and outputs.
  double cost = 0;   // In additions.
  std::vector<double> output_bytes{};
  bool has_loop = false;
  std::vector<double> array_bytes{};  // Of those that a step outside any region reads.
};

/// The inputs may be placeholders, or lie in that memory.
Estimate estimate(const PreparedPlan& prepared, const std::vector<Argument>& arguments, DeviceMemory* memory = nullptr);

/// Whether ranges can be dealt out to other processes at little cost: the plan has no loop or branch, and no large
/// array is between two kernels, or is an operand of one that runs whole.
bool has_independent_ranges(const PreparedPlan& prepared, const Estimate& estimate);

struct PlacementChoice {
  bool streams;    // The arrays would not fit in host memory, so the caller should give sources and sinks if it can.
  bool in_chunks;  // As `streams`, or they would not fit on the device, or the run is long and someone is watching it.
};

/// `held` is the bytes of inputs that are in memory already.
PlacementChoice choose_placement(const Estimate& whole, const Device& device, std::size_t held, bool is_watched);

}  // namespace weft::runtime
