// Plans as text for people.
#pragma once

#include <string>

#include "compiler/plan.hpp"

namespace weft::compiler {

/// Each step, with each stage's windows and code, and then the Schedule.
std::string print(const Plan& plan);

/// The flow of arrays between the stages, for Graphviz.
std::string print_dot(const Plan& plan);

/// Where the user wrote what the steps compute, in the program's order, and with no folders.
std::vector<std::string> source_lines(const Plan& plan, std::span<const Step> steps);

}  // namespace weft::compiler
