// The arrays that each step reads.
#pragma once

#include "compiler/plan.hpp"

namespace weft::compiler {

/// Fills in each step's `reads`. An array appears once for each use, so a count of 1 means that there is no other use.
void find_reads(Plan& plan);

}  // namespace weft::compiler
