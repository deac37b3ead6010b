// `weft serve`. docs/server.md tells what it offers.
//
// The server never compiles or runs users' code itself. Worker processes do, on its orders (see work/work.cpp).
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace weft::server {

struct Settings {
  std::string host = "127.0.0.1";
  int port = 8080;
  std::vector<std::string> names;  // Further names to accept in the Host header.
  std::filesystem::path state;     // If empty, $XDG_STATE_HOME/weft or ~/.local/state/weft.
  std::string public_url;          // Where a reverse proxy offers the server.
  bool has_no_token = false;
  bool is_insecure = false;  // Whether the token and raw ports may cross the network in the clear.
  std::string certificate;
  std::string key;

  bool uses_slurm = false;
  std::vector<std::string> sbatch_options;

  // The limits.
  double run_seconds = 3600;
  double idle_seconds = 60;  // How long a connection may be silent, or a raw port wait for a connection.
  std::optional<double> keep_seconds;
  std::size_t worker_memory = 0;  // 0: most of what the machine has free.
  std::size_t disk = std::size_t{64} << 30;
  std::size_t upload = std::size_t{16} << 30;
  int connections = 256;
  int queue_length = 1000;
};

/// Prints its address, and answers until SIGINT or SIGTERM.
void serve(Settings settings);

/// The main loop of a worker process, which only a server starts.
void work();

}  // namespace weft::server
