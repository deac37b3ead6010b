// `weft cluster`: a program or an application over the ranks of an MPI job. docs/cluster.md tells how it works.
#pragma once

#include "services/cluster/network.hpp"
#include "services/driver/request.hpp"

namespace weft::cluster {

struct Options {
  std::string schedule;  // "static", or else dynamic.
  bool sends_files = false;
};

/// Runs on rank 0, and throws the error of whichever rank fails.
void lead(Network& network, const driver::Request& request, const Options& options);

/// Runs on every other rank, which takes its orders from rank 0 and reports its errors there.
void follow(Network& network);

}  // namespace weft::cluster
