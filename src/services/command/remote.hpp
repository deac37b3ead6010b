// The command as a server's client: `weft run --server` and `weft jobs`.
#pragma once

#include "services/driver/request.hpp"

namespace weft::command {

/// Submits a job, waits for it, downloads its outputs and deletes it. An interrupt cancels the job.
void run_on_server(const std::string& url, const driver::Request& request, int priority);

/// These two return the text to print.
std::string submit_job(const std::string& url, const driver::Request& request, int priority);
std::string list_jobs(const std::string& url, bool as_json);

/// Waits for the job to end, and throws its error if it failed.
void watch_job(const std::string& url, const std::string& id);
void cancel_job(const std::string& url, const std::string& id);
/// If `files` is empty, writes the outputs to the current folder under the names that they were submitted with.
void fetch_job(const std::string& url, const std::string& id, const std::vector<std::string>& files);
void delete_job(const std::string& url, const std::string& id);

}  // namespace weft::command
