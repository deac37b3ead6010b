// `weft cluster`: a program or an application over the ranks of an MPI job. docs/cluster.md tells how it works.
#pragma once

#include "services/cluster/network.hpp"
#include "services/driver/request.hpp"

namespace weft::cluster {

struct Options {
  std::string schedule;  // "static", or else dynamic.
  bool sends_files = false;
};

/// For rank 0. It throws the errors of all ranks.
void lead(Network& network, const driver::Request& request, const Options& options);

/// For every other rank, which needs no arguments and prints no error.
void follow(Network& network);

}  // namespace weft::cluster
