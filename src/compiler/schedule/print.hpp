// A Schedule as text for people.
#pragma once

#include <string>

#include "compiler/plan.hpp"

namespace weft::compiler {

/// Empty if the plan has none.
std::string print_schedule(const Plan& plan);

}  // namespace weft::compiler
