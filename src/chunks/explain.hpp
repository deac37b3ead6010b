// How a plan is cut into chunks, as text for people.
#pragma once

#include <string>

#include "compile/plan.hpp"

namespace weft::chunks {

std::string explain(const compiler::Plan& plan);

}  // namespace weft::chunks
