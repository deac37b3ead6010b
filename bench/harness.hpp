// Timing contenders side by side.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "peers.hpp"

namespace weft::bench {

/// Prepares a run that writes the given buffer. For Weft and Halide, this is the compile.
using Contender = std::function<Run(const Buffer& result)>;

struct Workload {
  std::string name;
  DType type;
  Extents extents;  // Of the result.
  std::map<std::string, Contender> contenders;
};

struct Timing {
  double prepare_seconds;
  double run_seconds;
};

double seconds_of(const Run& run);
double median_of(std::vector<double> values);

/// The contenders take turns, so that a slow minute hits all alike. Throws if a result is not that of "Weft".
std::map<std::string, Timing> race(const Workload& workload);

/// Races a workload with at most one peer, and prints its row.
void print_beside_peer(const Workload& workload);

}  // namespace weft::bench
