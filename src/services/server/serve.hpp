// `weft serve`. docs/server.md tells what it offers.
//
// The server never compiles or runs users' code itself. Worker processes do, on its orders (see work/work.cpp).
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weft::server {

struct Settings {
  std::string host = "127.0.0.1";
  int port = 8080;
  std::vector<std::string> names;  // Others that clients may call the host by.
  std::filesystem::path state;     // Empty: `weft` in the user's folder for state.
  bool has_no_token = false;
  std::string certificate;
  std::string key;

  bool uses_slurm = false;
  std::vector<std::string> sbatch_options;

  // The limits.
  double run_seconds = 3600;
  double idle_seconds = 60;  // Of a connection, or of a raw port that waits for one.
  double keep_seconds = 7 * 24 * 3600;
  std::size_t worker_memory = 0;  // 0: most of what the machine has free.
  std::size_t disk = std::size_t{64} << 30;
  std::size_t upload = std::size_t{16} << 30;
  int connections = 256;
  int queue_length = 1000;
};

/// Prints its address, and answers until SIGINT or SIGTERM.
void serve(Settings settings);

/// The life of a worker process, which only a server starts.
void work(int socket);

}  // namespace weft::server
