// What expressions cost, in time and in code.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "ir/graph.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {

/// Whether the node is an offset of an index, which vanishes into an address.
bool is_addressing(const ir::Graph& graph, const ir::Node& node);

/// The number of times that a loop's body is written out, if the loop is to be unrolled.
std::optional<std::int64_t> unroll_count(const ir::Graph& graph, const ir::Schedule& order, const ir::Node& loop);

/// The number of operations in the code, once loops are unrolled.
std::int64_t code_size(const ir::Graph& graph, std::span<const ir::Expr> roots);

/// The cost of evaluating the roots once, given that of each node. A loop of unknown length counts as long.
std::int64_t estimate_cost(const ir::Graph& graph, std::span<const ir::Expr> roots,
                           const std::function<std::int64_t(const ir::Node&)>& cost_of);

/// The same with every operation's usual cost, as an expression of the variables that loops count to.
ir::Expr work_per_element(ir::Graph& graph, std::span<const ir::Expr> roots);

}  // namespace weft::compiler
