// Order statistics: ir::Select.
#pragma once

#include <span>

#include "cpu/run/workers.hpp"

namespace weft::cpu {

void launch_select(const ir::Program& program, const ir::Select& select, std::span<const ir::ArrayId> results,
                   const ir::Frame& frame, Workers& workers);

}  // namespace weft::cpu
