// Running programs on a server (`weft serve`), with no device or driver here. Link `Weft::client`.
#pragma once

#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "weft/arguments.hpp"
#include "weft/program.hpp"

namespace weft {

namespace client {
class Connection;
}

/// A program on a server. It is a handle, and several threads may run it at once.
class RemoteExecutable {
 public:
  /// As for an Executable. The inputs travel in one request, which holds at most 256 MiB.
  /// A server that cannot be reached, or that is too busy, is a RunError.
  Results run(std::span<const Argument> arguments) const;
  Results run(std::initializer_list<Argument> arguments = {}) const {
    return run(std::span(arguments.begin(), arguments.size()));
  }

 private:
  friend class Server;
  struct State;
  explicit RemoteExecutable(State state);
  std::shared_ptr<const State> state_;
};

/// A handle, which threads may share. A `device` is one of the server's, by default its own default.
class Server {
 public:
  /// With no token, that of `WEFT_TOKEN`. Nothing is sent yet.
  explicit Server(const std::string& url, const std::string& token = "");

  RemoteExecutable compile(const Program& program, const std::string& device = "") const;
  /// A standard program by its name, or a graph by its JSON. The settings are as for `--set`.
  RemoteExecutable load(const std::string& program, const std::map<std::string, std::string>& settings = {},
                        const std::string& device = "") const;

 private:
  std::shared_ptr<client::Connection> connection_;
};

}  // namespace weft
