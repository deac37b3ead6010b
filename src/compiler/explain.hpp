// Plans as text for people.
#pragma once

#include <set>
#include <string>

#include "compiler/plan.hpp"

namespace weft::compiler {

/// Each step, with each stage's windows and code, and then the Schedule.
std::string print(const Plan& plan);

/// The flow of arrays between the stages, for Graphviz.
std::string print_dot(const Plan& plan);

/// Where the user wrote what the steps compute, in the program's order, and with no folders.
std::vector<std::string> source_lines(const Plan& plan, std::span<const Step> steps);

/// Where the user wrote the work that the kernel does. A view, which only passes on another's elements, is no work.
std::set<ir::Location> work_fused_into(const Plan& plan, const Kernel& kernel);

}  // namespace weft::compiler
