// The command as a server's client: `weft run --server` and `weft jobs`.
#pragma once

#include "services/driver/request.hpp"

namespace weft::command {

/// As a job, which it waits for, fetches and deletes. An interruption cancels it.
void run_on_server(const std::string& url, const driver::Request& request, int priority);

/// These give what is to be printed.
std::string submit_job(const std::string& url, const driver::Request& request, int priority);
std::string list_jobs(const std::string& url, bool as_json);

/// Waits for its end, and throws its error.
void watch_job(const std::string& url, const std::string& id);
void cancel_job(const std::string& url, const std::string& id);
/// With no files, to the names that the job was given, in the current folder.
void fetch_job(const std::string& url, const std::string& id, const std::vector<std::string>& files);
void delete_job(const std::string& url, const std::string& id);

}  // namespace weft::command
