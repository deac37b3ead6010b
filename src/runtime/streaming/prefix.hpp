// Whether a program can give results before its inputs have ended.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "runtime/device_set.hpp"

namespace weft::runtime {

struct StreamablePrefix {
  std::set<ir::ArrayId> arriving;   // Those inputs.
  std::set<std::size_t> kernels{};  // All that have to do with them. Each follows those before it as far as it can.
  std::set<ir::ArrayId> relayed{};  // The results that one hands to another.
  std::set<const compiler::Step*> deferred{};  // The steps that check the inputs' lengths.

  bool flows(ir::ArrayId array) const { return arriving.contains(array) || relayed.contains(array); }
};

/// It can if kernels take them along their first axes to sinks, and none wraps or asks their length.
std::optional<StreamablePrefix> find_streamable_prefix(const DeviceSet& device_set,
                                                       const std::set<ir::ArrayId>& arriving,
                                                       const std::map<std::string, Sink>& sinks);

}  // namespace weft::runtime
