// What can be left out of a run of which only some rows of the outputs are wanted.
#pragma once

#include <set>

#include "runtime/ranges/phase.hpp"

namespace weft::runtime {

/// The rows that the operand needs before and after a range, if every read is at a constant offset from it.
std::optional<std::pair<std::int64_t, std::int64_t>> halo_of(Phase& phase, const Operand& operand);

/// Finds the kernels that work row by row, so that a row subset can run alone. Checks then cover only those rows.
std::set<std::size_t> find_rowwise(const compiler::Plan& plan);

}  // namespace weft::runtime
