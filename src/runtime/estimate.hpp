// What a run would take if it were not cut into chunks, for deciding whether it should be.
#pragma once

#include <vector>

#include "runtime/step_cursor.hpp"

namespace weft::runtime {

/// Work that takes a few seconds. More is done in ranges, so that its progress shows and it can be stopped.
constexpr double long_cost = 1e11;

/// Arrays whose extents depend on data count as empty, and a loop counts once.
struct Estimate {
  double bytes = 0;  // At the most, with the inputs and outputs.
  double cost = 0;   // In additions.
  std::vector<double> output_bytes{};
};

/// The inputs may be placeholders.
Estimate estimate(const PreparedPlan& prepared, const std::vector<Argument>& arguments);

}  // namespace weft::runtime
