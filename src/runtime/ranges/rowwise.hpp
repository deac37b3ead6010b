// What can be left out of a run of which only some rows of the outputs are wanted.
#pragma once

#include <set>

#include "runtime/ranges/phase.hpp"

namespace weft::runtime {

/// The rows that it reads before and after a range, if all reads are the range moved by constants.
std::optional<std::pair<std::int64_t, std::int64_t>> halo_of(Phase& phase, const Operand& operand);

/// The kernels of which only those same rows are needed. A check of every row is then one of those rows.
std::set<std::size_t> find_rowwise(const compiler::Plan& plan);

}  // namespace weft::runtime
