// Turns a job request into a folder and the arguments with which `weft run` executes it there.
#pragma once

#include "services/driver/request.hpp"
#include "services/server/store.hpp"

namespace weft::server {

/// A program as a worker takes it: a standard program's name, or a graph's text.
struct ProgramText {
  std::string id;
  std::string text;
  std::vector<std::string> nodes{};  // As in a catalog entry, once a graph has been checked.

  /// From a name, a stored program's id, or a graph.
  static ProgramText of(const Json& program, Store& store);
  bool is_graph() const { return text != id; }
};

/// A request's "set", each as NAME=VALUE.
std::vector<std::string> settings_in(const Json& request);

/// [PORT=]NAME for one of a request's inputs or outputs.
std::string word_for(const Json& file, const std::string& name);

/// Fills the job's folder, and returns its plan: the run's arguments, with paths relative to that folder, and the
/// client's name for each file. Throws InputError.
Json lay_out_job(const Json& request, const ProgramText& program, Store& store, const std::filesystem::path& folder);

driver::Request request_of(const Json& plan);
/// The plan as command-line arguments.
std::vector<std::string> command_line_of(const Json& plan);

/// Replaces the server's file names in `text` with the client's. `names` maps the former to the latter.
std::string in_clients_names(std::string text, const Json& names);

}  // namespace weft::server
