// How a plan is sharded, as text for people.
#pragma once

#include <string>

#include "runtime/shards/sharded_program.hpp"

namespace weft::runtime {

/// The plan, and then each kernel's split and transfers, with the bytes that the busiest rank receives. The inputs may
/// be placeholders, and an extent that depends on data counts as 0.
std::string explain(const ir::Program& program, const ClusterTraits& traits, const std::vector<Argument>& arguments);

}  // namespace weft::runtime
