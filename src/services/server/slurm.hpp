// A job as a `weft cluster` run that Slurm starts. The state folder must be on a file system that its nodes share.
#pragma once

#include <functional>
#include <stop_token>

#include "services/server/channel.hpp"
#include "services/server/serve.hpp"

namespace weft::server {

/// Submits it, unless an earlier server has, and waits. Throws its error. When it `is_unwanted` it is cancelled, but on
/// a stop it is left to go on; both throw Cancelled.
void run_on_slurm(const Settings& settings, const Json& plan, const std::filesystem::path& folder,
                  const std::function<bool()>& is_unwanted, const std::stop_token& stop);

/// The lines of the log in a job's folder that begin so, without that.
std::vector<std::string> logged(const std::filesystem::path& folder, std::string_view beginning);

}  // namespace weft::server
