// The longer orders that a worker process carries out.
#pragma once

#include "services/server/work/program_cache.hpp"

namespace weft::server {

/// The data at one point of a graph, thinned for a plot.
Json preview(ProgramCache& cache, const Json& order);

/// What the compiler makes of a program.
Json explain(ProgramCache& cache, const Json& order);

/// A run on sockets: one for each input that the order has no array for, and then one for each output. If the order
/// names a peer, they are listening for it.
void stream(ProgramCache& cache, const Bundle& order, std::vector<Descriptor> sockets);

/// A part of a graph, with the order's settings that bear on it.
struct Part {
  catalog::Entry entry;
  std::vector<std::string> settings;
};
/// One node and all that feed it. Faults in the other nodes do not matter.
Part part_up_to(ProgramCache& cache, const Json& graph, std::int64_t node, const Json& order);

/// For the order's files, or else for ordinary inputs.
Program program_for(ProgramCache& cache, const Part& part, const Json& order);

/// The path that the order gives for the port, by its name or else by its place.
std::optional<std::string> path_for(const Json& order, const catalog::Port& port, std::size_t place);

}  // namespace weft::server
