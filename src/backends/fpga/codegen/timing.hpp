// Cutting a circuit into clock cycles.
#pragma once

#include <unordered_map>
#include <vector>

#include "backends/fpga/codegen/circuit.hpp"

namespace weft::fpga {

/// Cycles count from the start of an element's pass.
struct Timing {
  std::vector<ir::Expr> order;  // The nodes that are needed, each after its operands.
  std::unordered_map<ir::Expr, int> ready;
  /// With loops, the elements that take turns: the cycles from one of an element's passes to its next. Otherwise 0.
  int slots = 0;
  int latency = 0;  // Until all outputs are there.
};

/// Each node as early as it can be, and as few slots as the loops' recurrences allow. A state is read only when it is
/// needed, so the work that leads up to an accumulator takes no slots.
Timing find_timing(const Circuit& circuit);

}  // namespace weft::fpga
