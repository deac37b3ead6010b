// Programs and their faults as JSON.
#pragma once

#include "frontends/catalog/entry.hpp"
#include "services/client/json.hpp"

namespace weft::server {

client::Json describe(const catalog::Entry& entry);

/// Splits a graph's error message into one diagnostic per fault, each with its location.
client::Json diagnostics_in(const std::string& message);

}  // namespace weft::server
