// The messages that rank 0 sends to the other ranks, and that a controller sends to its worker processes.
#pragma once

#include "runtime/ranks/resources.hpp"
#include "runtime/remote_workers.hpp"

namespace weft::cluster {

/// The first order that every rank receives.
struct Start {
  int threads = 0;
  std::string devices{};
  std::size_t memory = 0;
  bool is_static = false;

  // For an application.
  std::string path{};
  std::string text{};
  std::map<std::string, std::string> overrides{};
  std::vector<std::string> arguments{};
  std::string checkpoint{};

  static auto fields(auto& self) {
    return std::tie(self.threads, self.devices, self.memory, self.is_static, self.path, self.text, self.overrides,
                    self.arguments, self.checkpoint);
  }
};

/// The reply is a RemoteWorkers::Loaded.
struct Load {
  std::size_t program;
  std::string text;
  bool compiles;

  static auto fields(auto& self) { return std::tie(self.program, self.text, self.compiles); }
};

/// The reply is a TaskResult.
struct Run {
  std::size_t program;
  std::int64_t round;  // 0 with no common arguments.
  runtime::Task task;

  static auto fields(auto& self) { return std::tie(self.program, self.round, self.task); }
};

/// Announces a broadcast of the arguments that all tasks of a round have in common. There is no reply.
struct Share {
  std::int64_t round;
  std::vector<std::int64_t> still_open;

  static auto fields(auto& self) { return std::tie(self.round, self.still_open); }
};

/// Asks whether a rank can read an input, or write to an output, for itself. The reply is a bool.
struct Probe {
  std::string file;
  /// For an input, its `file_identity` on rank 0. An output needs none: its random name cannot match another file.
  std::optional<std::string> identity;

  static auto fields(auto& self) { return std::tie(self.file, self.identity); }
};

/// The configuration has been edited.
struct Reconfigure {
  std::string text;

  static auto fields(auto& self) { return std::tie(self.text); }
};

/// All ranks run the program, on shards. There is no reply.
struct RunShards {
  std::string text;

  static auto fields(auto& self) { return std::tie(self.text); }
};

using Order = std::variant<Load, Run, Share, Probe, Reconfigure, RunShards>;

}  // namespace weft::cluster
