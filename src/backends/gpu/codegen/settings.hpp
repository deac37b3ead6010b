// Kernels that work a few numbers out from settings alone, as a blur does its weights. The host does their float64
// arithmetic, and a function only stores the results.
#pragma once

#include "backends/gpu/codegen/script.hpp"

namespace weft::gpu {

/// The elements of each result of such a kernel, as expressions of variables.
using Settings = std::map<ir::ArrayId, std::vector<ir::Expr>>;

/// `program` is a copy of the plan's. A maths function is either always the host's or always the device's, since their
/// last bits differ, and `x - min(x)` must not be negative.
Settings find_settings(ir::Program& program, const compiler::Plan& plan);

void write(const Settings& settings, Script& script);

}  // namespace weft::gpu
