// Running an Update that has stages.
#pragma once

#include "backends/cpu/run/workers.hpp"

namespace weft::cpu {

void launch_update(const Geometry& geometry, Workers& workers);

}  // namespace weft::cpu
