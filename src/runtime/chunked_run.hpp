// One run of a plan in chunks. The host's steps go as in any run, on arrays in host memory, and each kernel is a phase
// that the team works through in ranges. Kernels that do not need each other are worked on at once.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/spool.hpp"
#include "runtime/checkpoint/checkpoint.hpp"
#include "runtime/streaming/prefix.hpp"

namespace weft::runtime {

/// The files behind some sources and sinks, by port, for a crew to read and write its own ranges.
struct FileLocations {
  std::map<std::string, FileLocation> inputs{};
  /// Makes room for the whole output. The sink then gets nothing.
  std::map<std::string, std::function<FileLocation(DType, const Extents&)>> outputs{};
};

/// For a run of which only some rows of the outputs are wanted. The others are left undefined.
struct RowSubset {
  Range rows;                     // They may reach past the end.
  std::set<std::size_t> rowwise;  // As `find_rowwise` gives them.
  double cost_of_rest = 0;        // The run adds up that of the other kernels.
};

/// What one part of a run hands on to the next.
struct RunState {
  FileLocations places{};
  Checkpoint* checkpoint = nullptr;  // If so, no output may have a place.
  RowSubset* row_subset = nullptr;

  std::optional<StreamablePrefix> prefix{};
  std::map<std::size_t, std::int64_t> done{};  // Items, by the head's kernels.
  std::map<ir::ArrayId, std::unique_ptr<Spool>> relays{};
  std::map<ir::ArrayId, std::int64_t> unneeded{};  // Of each array that flows, the rows that will not be read again.

  std::map<std::size_t, std::vector<Demand::Worker>> workers{};  // By phase.
  double heaviest = -1;                                          // The cost of the phase that the shares are of.
  std::vector<std::int64_t> shares{};
  std::vector<std::string> warnings{};
};

/// Runs the program, but for what the ledger has as done.
JobResults run(DeviceSet& device_set, const std::vector<Argument>& arguments, const Streams& streams,
               const std::stop_token& stop, RunState& state);

/// The arriving inputs are given as far as they have come. Does the items whose results no more of them could change.
void run_prefix(DeviceSet& device_set, const std::vector<Argument>& arguments, const Streams& streams,
                const std::stop_token& stop, RunState& state);

/// A buffer to bind a port's shape with. It has no elements to read.
Buffer placeholder(DType type, Extents extents);

}  // namespace weft::runtime
