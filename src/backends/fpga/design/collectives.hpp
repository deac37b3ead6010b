// The collective operations in a design. Each function gives the kernel's results memory, and computes them.
// On a ring, every FPGA does all of the work, but for an update.
#pragma once

#include "backends/fpga/design/launcher.hpp"

namespace weft::fpga {

/// A core's stream goes through a reducer or the scanner (collectives.cpp).
void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Reduce& reduce);
void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Scan& scan);
void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Compact& compact);

/// A core computes the values, and writes them where they belong (updates.cpp).
void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Update& update);
void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::UpdateAt& update);

/// A core makes each pass of a merge sort (sorting.cpp).
void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Sort& sort);
void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::NthElement& nth);
/// Of a vector whose segments `owners` numbers. Gives the positions, which count from the vector's start.
ir::ArrayId order_within_segments(Launcher& launcher, ir::ArrayId source, ir::ArrayId owners);

/// The sequencer goes through the elements (routines.cpp).
void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Scatter& scatter);
void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Segmented& segmented);
void scan_floats(Launcher& launcher, ir::ArrayId result, const ir::Scan& scan);

}  // namespace weft::fpga
