// Writing short loops out.
#pragma once

#include <span>
#include <vector>

#include "ir/program.hpp"

namespace weft::compiler {

/// Whether a guarded loop with a count of 1 (see ir/guard.hpp) is kept, or unrolled into selects.
enum class Branches : std::uint8_t { kept, opened };

/// The values with every loop of a small constant count unrolled, and with reads of constant arrays at the constant
/// positions that this makes replaced by what they read. It comes after fusion, which sees one read in a loop better
/// than many.
std::vector<ir::Expr> unroll(ir::Program& program, std::span<const ir::Expr> values,
                             Branches branches = Branches::kept);

}  // namespace weft::compiler
