// Choosing the loops that run as one native function, and lowering their steps to a loop nest.
#pragma once

#include "compiler/machine.hpp"
#include "compiler/plan.hpp"

namespace weft::compiler {

/// Gives a nest to each outermost loop whose kernels compute only a few numbers, or one row if it also has updates. The
/// buffers must have been assigned. A nest leaves the carried arrays in the memory in which it finds them.
/// For the host, the inner loops get nests too, since any one of them may be the long one.
void make_nests(Plan& plan, Nests runner);

}  // namespace weft::compiler
