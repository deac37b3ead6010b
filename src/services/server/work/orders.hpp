// The longer orders that a worker process carries out.
#pragma once

#include "services/server/work/program_cache.hpp"

namespace weft::server {

/// The data at one output of a graph's node, downsampled for a plot.
Json preview(ProgramCache& cache, const Json& order);

/// What the compiler makes of a program.
Json explain(ProgramCache& cache, const Json& order);

/// Runs a program on sockets: one for each input that the order has no array for, then one for each output. If the
/// order names a peer, they are listening sockets, which accept only that peer.
void stream(ProgramCache& cache, const Bundle& order, std::vector<Descriptor> sockets);

/// A subgraph, with those of the order's settings that apply to it.
struct Part {
  catalog::Entry entry;
  std::vector<std::string> settings;
};
/// The subgraph of `node` and everything upstream of it. Errors in other nodes are ignored.
Part part_up_to(ProgramCache& cache, const Json& graph, std::int64_t node, const Json& order);

/// Instantiates the part for the types of the order's files. An input with no file gets an example type.
Program program_for(ProgramCache& cache, const Part& part, const Json& order);

/// The path that the order gives for the port, by its name or else by its place.
std::optional<std::string> path_for(const Json& order, const catalog::Port& port, std::size_t place);

}  // namespace weft::server
