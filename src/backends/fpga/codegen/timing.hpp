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
  /// With loops: the cycles between an element's passes, and so the number of elements in flight. Otherwise 0.
  int slots = 0;
  int latency = 0;  // Until all outputs are there.
};

/// Schedules each node as early as possible, with as few slots as the loops' recurrences allow. A state is read as late
/// as needed, so the work that feeds an accumulator adds no slots.
Timing find_timing(const Circuit& circuit);

}  // namespace weft::fpga
