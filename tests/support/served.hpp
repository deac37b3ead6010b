// A server on loopback, and plain sockets to talk to it with.
#pragma once

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <fstream>

#include "base/descriptor.hpp"
#include "base/process.hpp"
#include "services/client/connection.hpp"

namespace weft::testing {

using client::Json;

/// Gives whether it has come true within about a minute.
template <class Condition>
bool eventually(const Condition& condition) {
  for (int attempt = 0; attempt < 6000; ++attempt) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

class Socket {
 public:
  /// `from` is an address of loopback.
  explicit Socket(int port, const char* from = "127.0.0.1") : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const timeval timeout{120, 0};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(socket_.get(), SOL_SOCKET, option, &timeout, sizeof timeout);
    const sockaddr_in own{AF_INET, 0, {inet_addr(from)}};
    const sockaddr_in peer{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    is_broken = bind(socket_.get(), reinterpret_cast<const sockaddr*>(&own), sizeof own) != 0 ||
                connect(socket_.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) != 0;
  }

  int descriptor() const { return socket_.get(); }

  Socket& send(std::string_view bytes) {
    for (ssize_t count = 0; !bytes.empty() && !is_broken; bytes.remove_prefix(std::max<ssize_t>(count, 0)))
      is_broken = (count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL)) < 0;
    return *this;
  }

  /// Until the end, or that many.
  std::string receive(std::size_t most = std::string::npos) {
    std::string bytes;
    std::array<char, 1 << 16> block{};
    for (ssize_t count = 1; count > 0 && bytes.size() < most; is_broken = is_broken || count < 0) {
      count = recv(socket_.get(), block.data(), std::min(block.size(), most - bytes.size()), 0);
      bytes.append(block.data(), std::max<ssize_t>(count, 0));
    }
    return bytes;
  }

  void reset() {
    const linger none{1, 0};
    setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &none, sizeof none);
    socket_ = Descriptor();
  }

  bool is_broken;  // Refused or reset.

 private:
  Descriptor socket_;
};

/// It is killed, with no chance to tidy up, when this ends.
class Served {
 public:
  static constexpr const char* token = "token-for-tests";

  /// Its state and its output are in the folder.
  Served(const std::filesystem::path& folder, std::vector<std::string> options = {}) {
    const std::filesystem::path log = folder / "server.log";
    const Descriptor output(open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600));
    options.insert(options.begin(), {WEFT_COMMAND, "serve", "--port", "0", "--state", "state"});
    process.emplace(Process::Setup{
        .command = options, .environment = {{"WEFT_TOKEN", token}}, .output = output.get(), .folder = folder});
    std::string line;
    const auto has_begun = [&] {
      for (std::ifstream lines(log); std::getline(lines, line);) {
        if (line.ends_with('/') || process->has_ended()) return true;
      }
      return false;
    };
    if (!eventually(has_begun) || process->has_ended()) throw std::runtime_error("the server has not started: " + line);
    url = line.substr(line.find("http"));
    port = std::stoi(url.substr(url.rfind(':') + 1));
    api.emplace(url, token);
  }

  std::string store(const Json& graph) { return api->ask("POST", "/api/programs", graph).at("id"); }
  std::string upload(const std::string& name, const std::string& bytes) {
    return Json::parse(
               api->send("POST", "/api/files?name=" + client::url_encoded(name), "application/octet-stream", bytes))
        .at("id");
  }
  /// The raw ports of a new run, those of the inputs first.
  std::vector<int> open_run(const Json& graph, const Json& constants = Json::array()) {
    const Json run = api->ask("POST", "/runs", {{"pid", store(graph)}, {"cbuffs", constants}});
    std::vector<int> ports;
    for (const char* side : {"ins", "outs"}) {
      for (const Json& point : run.at(side)) ports.push_back(point.at(1));
    }
    return ports;
  }

  std::optional<Process> process;
  std::string url;
  int port = 0;
  std::optional<client::Connection> api;
};

/// A graph of one node, with float points, of which y is the output.
inline Json graph_of(const std::string& body, const std::vector<std::string>& inputs = {"x"}) {
  Json kernel{{"body", "int i = get_global_id(0);\n" + body}};
  kernel["io"]["y"] = {{"data", "float"}, {"type", "OutputPoint"}};
  for (const std::string& name : inputs) kernel["io"][name] = {{"data", "float"}, {"type", "InputPoint"}};
  return {{"kernels", {{"k", kernel}}}, {"nodes", Json::array({{{"id", 0}, {"kernel", "k"}}})}};
}

inline std::string bytes_of(const std::vector<float>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(float)};
}

}  // namespace weft::testing
