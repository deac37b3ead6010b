// The longer orders that a worker process carries out.
#pragma once

#include "base/diagnostic.hpp"
#include "services/server/work/program_cache.hpp"

namespace weft::server {

/// A program's faults, or else its description and what is known so far of each node's outputs.
Json check(ProgramCache& cache, const Json& order);

/// Each input's file by itself, for a program that may lack some. The faults in files go to `faults`.
std::vector<std::optional<driver::Sample>> samples_so_far(ProgramCache& cache, const catalog::Entry& entry,
                                                          const driver::Request& request,
                                                          std::vector<Diagnostic>& faults);

/// The data at one output of a graph's node, downsampled for a plot.
Json preview(ProgramCache& cache, const Json& order);

/// What the compiler makes of a program.
Json explain(ProgramCache& cache, const Json& order);

/// Runs a program on sockets: one for each input that the order has no array for, then one for each output. If the
/// order names a peer, they are listening sockets, which accept only that peer.
void stream(ProgramCache& cache, const Bundle& order, std::vector<Descriptor> sockets);

}  // namespace weft::server
