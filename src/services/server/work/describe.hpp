// Programs and their faults as JSON.
#pragma once

#include "frontends/catalog/entry.hpp"
#include "services/client/json.hpp"

namespace weft::server {

client::Json describe(const catalog::Entry& entry);

/// One for each fault that a graph's error tells of, with its place.
client::Json diagnostics_in(const std::string& message);

}  // namespace weft::server
