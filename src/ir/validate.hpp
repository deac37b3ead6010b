// Checking that a program keeps the rules of graph.hpp and program.hpp.
#pragma once

#include <optional>
#include <string>

#include "ir/program.hpp"

namespace weft::ir {

/// The deepest nesting of loops in an expression, and of regions. Passes recurse once for each level.
constexpr std::size_t max_loop_depth = 64;

/// What is wrong with a node whose operands are in the graph, judged by its operands' number and types alone.
std::optional<std::string> find_fault(const Graph& graph, const Node& node);

/// The first thing that is wrong with the program. It does not try to prove that loads are in range.
std::optional<std::string> find_fault(const Program& program);

/// Throws InternalError, naming the pass, if the pass has left a fault.
void validate(const Program& program, std::string_view pass);

}  // namespace weft::ir
