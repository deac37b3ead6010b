// Programs and their faults as JSON.
#pragma once

#include "base/diagnostic.hpp"
#include "frontends/catalog/entry.hpp"
#include "services/client/json.hpp"

namespace weft::server {

client::Json describe(const catalog::Entry& entry);
client::Json describe(const Diagnostic& diagnostic);

}  // namespace weft::server
