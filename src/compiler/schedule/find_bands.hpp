// Fusing the reductions of rows with their uses.
#pragma once

#include "compiler/machine.hpp"
#include "compiler/plan.hpp"

namespace weft::compiler {

/// Adds a Band to the schedule for each run of launches around a reduction of rows, in which every kernel reads the
/// others' results at its own row alone. Checks of sizes that stand among them move ahead. Buffers must be assigned.
void find_bands(Plan& plan, const Processor& processor);

/// The positions of the band's long axes that are taken at a time, in a run whose arrays are measured in the frame.
/// It is 0 where the kernels do better one after another: if the rows all fit in one band, or if one row does not.
std::int64_t rows_per_band(const ir::Program& program, const Band& band, const ir::Frame& frame);

}  // namespace weft::compiler
