// Whether a program can give results before its inputs have ended.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "chunks/team.hpp"

namespace weft::chunks {

struct Head {
  std::size_t kernel;              // The only one that has to do with the inputs.
  std::set<ir::ArrayId> arriving;  // Those inputs.
  std::set<std::size_t> deferred;  // The steps that check their lengths.
};

/// It can if one kernel takes them along their first axes straight to sinks, and neither wraps nor asks their length.
std::optional<Head> find_head(const Team& team, const std::set<ir::ArrayId>& arriving,
                              const std::map<std::string, Sink>& sinks);

}  // namespace weft::chunks
