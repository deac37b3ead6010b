// A child process, which cannot outlive its owner or this process.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <future>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace weft {

class Process {
 public:
  struct Setup {
    std::vector<std::string> command;  // With no slash, its first word is looked for on the PATH.
    std::map<std::string, std::optional<std::string>> environment{};  // Changes to this process's.
    std::vector<int> inherited{};                                     // All other descriptors above 2 are closed.
    int output = -1;                                                  // For its standard output and error.
    std::filesystem::path folder{};
    std::function<void()> on_end{};  // Called from a thread of its own.
  };

  /// Its standard input is empty. Throws RunError where it cannot be started.
  explicit Process(Setup setup);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  bool has_ended() const { return ends_within({}); }
  bool ends_within(std::chrono::milliseconds time) const;
  /// These wait for the process to end. `ending` is text such as "exited with status 3".
  bool has_succeeded() const { return ending_.get().is_success; }
  const std::string& ending() const { return ending_.get().words; }

  /// Kills the process and its process group, and waits until it is dead.
  void kill() const;

  /// The CPU time, in clock ticks, of the process and its descendants, such as a compiler.
  std::uint64_t ticks() const;
  std::size_t resident_bytes() const;

 private:
  struct Ending {
    bool is_success;
    std::string words;
  };

  pid_t id_ = 0;
  std::shared_future<Ending> ending_;
  std::jthread parent_;
};

/// Runs a command to its end, and gives what it has printed. Throws RunError, with that text, if it fails.
std::string output_of(Process::Setup setup, std::chrono::seconds timeout);

std::filesystem::path own_executable();

}  // namespace weft
