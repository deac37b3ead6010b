// The command-line arguments for running a program on files.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "weft/program.hpp"

namespace weft::driver {

struct Request {
  std::string program;
  std::vector<std::string> inputs;  // Each is [PORT=]FILE.
  std::vector<std::string> outputs;
  std::vector<std::string> settings;  // Each is NAME=VALUE.
  std::vector<std::string> layouts;   // Each is [PORT=]TYPE[:EXTENTS].
  std::vector<std::string> columns;   // Each is [PORT=]COLUMN,...
  std::vector<std::string> spectra;   // Each is [PORT=]NUMBER: the one spectrum to take from that port's file.
  std::string part;                   // A graph's output port, if only the nodes that it is computed from are to run.
  std::string device;                 // One, several parted by commas, or "all".
  int threads = 0;
  int repeat = 0;  // With 0, one run and no warm-up.
  std::int64_t chunk = 0;
  std::size_t memory = 0;
  std::string balance;
  std::string report;
  std::string trace;
  std::string checkpoint;
  std::vector<std::string> snapshots;  // Each is [PORT=]FILE, with "{}" for the step.
  std::int64_t every = 1;              // Steps between snapshots.
  bool shows_progress = false;         // Even if standard error is no terminal.
  bool profile = false;
  int ranks = 0;                             // For `explain`.
  std::map<std::string, std::string> names;  // What the user calls the files that a server has renamed.

  // Optional callbacks, for a caller that observes the run.
  std::function<void(const Program&)> on_program;  // Before it runs.
  std::function<void(double)> on_progress;         // From 0 to 1, and only in a long run.

  std::string users_name(const std::string& file) const { return names.contains(file) ? names.at(file) : file; }
};

}  // namespace weft::driver
