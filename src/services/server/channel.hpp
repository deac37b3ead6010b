// Orders and replies between the server and a worker process, over a local socket.
#pragma once

#include <mutex>

#include "base/descriptor.hpp"
#include "services/client/json.hpp"

namespace weft::server {

using client::Bundle;
using client::Json;

/// Its errors are RunErrors.
class Channel {
 public:
  static constexpr std::size_t max_descriptors = 128;

  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
  /// Two connected sockets.
  static std::pair<Descriptor, Descriptor> make_pair();

  int descriptor() const { return socket_.get(); }

  /// Threads may call it at once.
  void send(const Bundle& bundle, std::span<const Descriptor> descriptors = {});
  /// Returns nothing if the other end has closed.
  std::optional<Bundle> receive(std::vector<Descriptor>& descriptors);

 private:
  bool read(std::span<std::byte> bytes, std::vector<Descriptor>& descriptors);

  Descriptor socket_;
  std::mutex mutex_;
};

/// Returns false, with `errno` set, if not all bytes could be sent.
bool send_all(int socket, std::span<const std::byte> bytes);

}  // namespace weft::server
