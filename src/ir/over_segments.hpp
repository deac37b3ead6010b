// The flattening transform: a program for one vector becomes one for all the segments of a ragged array.
#pragma once

#include "ir/program.hpp"

namespace weft::ir {

/// As `weft::Program::over_rows` describes it. A check that fails names the first segment in which it does.
///
/// Throws InputError for a loop around arrays, an FFT or a factorisation that differs from segment to segment, for
/// printing, and for an array with a varying extent on any axis but its first.
Program over_segments(Program program);

}  // namespace weft::ir
