// Packets between a worker process and the process that started it, over a local socket.
#pragma once

#include <mutex>

#include "base/descriptor.hpp"
#include "base/packet.hpp"

namespace weft::workers {

/// This environment variable holds the descriptor of a worker's end.
constexpr const char* channel_variable = "WEFT_CHANNEL";

/// One thread may receive while others send. Its errors are RunErrors.
class Channel {
 public:
  static constexpr std::size_t max_descriptors = 128;

  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
  /// The end that a Worker has given this process. Throws InputError if there is none.
  static Channel inherited();

  int descriptor() const { return socket_.get(); }

  void send(const Packet& packet, std::span<const Descriptor> descriptors = {});
  /// Returns nothing if the other end has closed. Descriptors that come with the packet are appended, or else closed.
  std::optional<Packet> receive(std::vector<Descriptor>* descriptors = nullptr);

 private:
  bool read(std::span<std::byte> bytes, std::vector<Descriptor>* descriptors);

  Descriptor socket_;
  std::mutex mutex_;
};

std::pair<Descriptor, Descriptor> socket_pair();

/// Returns false, with `errno` set, if not all bytes could be sent.
bool send_all(int socket, std::span<const std::byte> bytes);

/// A copy of the descriptor whose number an environment variable holds. Throws InputError if there is none.
Descriptor inherited_descriptor(const char* variable);

}  // namespace weft::workers
