// The workflows that go through whole files of spectra: search and features.
#pragma once

#include "services/driver/invocation.hpp"

namespace weft::driver {

/// As `run`, for an entry that is a workflow.
void run_workflow(const catalog::Entry& entry, const Request& request, std::optional<RemoteTarget> target);

}  // namespace weft::driver
