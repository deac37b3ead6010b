// A job as a `weft cluster` run that Slurm starts. The state folder must be on a file system that its nodes share.
#pragma once

#include <functional>
#include <stop_token>

#include "services/server/order.hpp"
#include "services/server/serve.hpp"

namespace weft::server {

/// Submits the job, unless an earlier server did, waits, and throws the job's error if any. `is_unwanted` cancels the
/// Slurm job, while `stop` leaves it running; both throw Cancelled.
void run_on_slurm(const Settings& settings, const Json& plan, const std::filesystem::path& folder,
                  const std::function<bool()>& is_unwanted, const std::stop_token& stop);

/// Returns the lines of the job's log that start with `beginning`, with that prefix removed.
std::vector<std::string> logged(const std::filesystem::path& folder, std::string_view beginning);

}  // namespace weft::server
