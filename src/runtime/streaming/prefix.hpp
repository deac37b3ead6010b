// Whether a program can give results before its inputs have ended.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "runtime/device_set.hpp"

namespace weft::runtime {

struct StreamablePrefix {
  std::set<ir::ArrayId> arriving;   // The inputs that are still arriving.
  std::set<std::size_t> kernels{};  // The kernels that depend on them. Each runs as far as its operands allow.
  std::set<ir::ArrayId> relayed{};  // The results that one such kernel passes to another.
  std::set<const compiler::Step*> deferred{};  // The steps that check the inputs' lengths.

  bool flows(ir::ArrayId array) const { return arriving.contains(array) || relayed.contains(array); }
};

/// A prefix exists if kernels carry the arriving inputs row by row to sinks, and none wraps or uses their length.
std::optional<StreamablePrefix> find_streamable_prefix(const DeviceSet& device_set,
                                                       const std::set<ir::ArrayId>& arriving,
                                                       const std::map<std::string, Sink>& sinks);

}  // namespace weft::runtime
