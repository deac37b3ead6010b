// The placement that runs a plan in chunks. Whole arrays are in host memory or in files, and each kernel is a phase
// that the devices work through in ranges. Kernels that do not need each other are worked on at once.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/spool.hpp"
#include "runtime/array_files.hpp"
#include "runtime/checkpoint/checkpoint.hpp"
#include "runtime/streaming/prefix.hpp"

namespace weft::runtime {

/// For a run of which only some rows of the outputs are wanted. The others are left undefined.
struct RowSubset {
  Range rows;                     // They may reach past the end.
  std::set<std::size_t> rowwise;  // As `find_rowwise` gives them.
  double cost_of_rest = 0;        // The run adds the cost of the other kernels to this.
};

/// What a run keeps between calls, while its inputs arrive in parts.
struct RunState {
  FileLocations places{};
  Checkpoint* checkpoint = nullptr;  // For the ranges. If set, `places.outputs` must be empty.
  RowSubset* row_subset = nullptr;
  Observers observers{};

  std::optional<StreamablePrefix> prefix{};
  std::map<std::size_t, std::int64_t> done{};  // The items finished by each kernel of the streamable prefix.
  std::map<ir::ArrayId, std::unique_ptr<Spool>> relays{};
  std::map<ir::ArrayId, std::int64_t> unneeded{};  // By streamed array, the rows that will not be read again.

  std::map<std::size_t, std::vector<Demand::Worker>> workers{};  // By phase.
  double heaviest = -1;                                          // The cost of the phase that `shares` reports.
  std::vector<std::int64_t> shares{};
  std::vector<std::string> warnings{};
};

/// Runs the program, except for what the state records as done.
JobResults run(DeviceSet& device_set, const std::vector<Argument>& arguments, const Streams& streams,
               const std::stop_token& stop, RunState& state);

/// While inputs are still arriving: computes, from the rows so far, the items that further input cannot change.
void run_prefix(DeviceSet& device_set, const std::vector<Argument>& arguments, const Streams& streams,
                const std::stop_token& stop, RunState& state);

/// A buffer to bind a port's shape with. It has no elements to read.
Buffer placeholder(DType type, Extents extents);

}  // namespace weft::runtime
