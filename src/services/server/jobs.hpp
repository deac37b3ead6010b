// A job, from the request for it to a folder in which `weft run` can do it.
#pragma once

#include "services/driver/request.hpp"
#include "services/server/store.hpp"

namespace weft::server {

/// A program as a worker takes it: a standard program's name, or a graph's text.
struct ProgramText {
  std::string id;
  std::string text;
  bool is_checked = true;

  /// From a name, a stored program's id, or a graph.
  static ProgramText of(const Json& program, Store& store);
  bool is_graph() const { return text != id; }
};

/// A request's "set", each as NAME=VALUE.
std::vector<std::string> settings_in(const Json& request);

/// Fills the job's folder, and gives its plan: the words of its run, in terms of that folder, and what the client calls
/// each file. Throws InputError.
Json lay_out_job(const Json& request, const ProgramText& program, Store& store, const std::filesystem::path& folder);

driver::Request request_of(const Json& plan);
/// The same as arguments of the command.
std::vector<std::string> command_line_of(const Json& plan);

/// The text, with the client's names for the files. `names` has them by the names on the disk.
std::string in_clients_names(std::string text, const Json& names);

}  // namespace weft::server
