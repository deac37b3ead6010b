// How a plan is cut into chunks, as text for people.
#pragma once

#include <string>

#include "compiler/plan.hpp"

namespace weft::runtime {

std::string explain(const compiler::Plan& plan);

}  // namespace weft::runtime
