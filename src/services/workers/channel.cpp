#include "services/workers/channel.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::workers {
namespace {

constexpr std::uint64_t max_envelope = 1 << 30;

struct Control {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(Channel::max_descriptors * sizeof(int))> bytes{};
};

}  // namespace

bool send_all(int socket, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count < 0) return false;
    bytes = bytes.subspan(count);
  }
  return true;
}

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail("cannot make a socket: {}", describe_errno(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor inherited_descriptor(const char* variable) {
  const std::optional<std::string> number = environment(variable);
  Descriptor own(number ? fcntl(std::atoi(number->c_str()), F_DUPFD_CLOEXEC, 0) : -1);
  if (!own) refuse("this worker has not inherited its descriptors; whatever starts it must leave them open");
  return own;
}

Channel Channel::inherited() { return Channel(inherited_descriptor(channel_variable)); }

// A frame is the envelope's length, the envelope and the arrays. The descriptors travel with its first bytes.
void Channel::send(const Packet& packet, std::span<const Descriptor> descriptors) {
  if (descriptors.size() > max_descriptors) bug("an order has too many descriptors");
  std::string frame = pack(envelope_of(packet)).head;
  iovec part{frame.data(), frame.size()};
  Control control;
  msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  if (!descriptors.empty()) {
    message.msg_control = control.bytes.data();
    message.msg_controllen = CMSG_SPACE(descriptors.size() * sizeof(int));
    cmsghdr* const header = CMSG_FIRSTHDR(&message);
    *header = {CMSG_LEN(descriptors.size() * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    std::ranges::transform(descriptors, reinterpret_cast<int*>(CMSG_DATA(header)), &Descriptor::get);
  }
  const std::lock_guard lock(mutex_);
  const ssize_t count = TEMP_FAILURE_RETRY(sendmsg(descriptor(), &message, MSG_NOSIGNAL));
  bool is_sent = count > 0 && send_all(descriptor(), std::as_bytes(std::span(frame)).subspan(count));
  for (const Buffer& array : packet.arrays)
    is_sent = is_sent && send_all(descriptor(), {array.data(), array.byte_size()});
  if (!is_sent) fail("cannot reach a worker process: {}", describe_errno(errno));
}

bool Channel::read(std::span<std::byte> bytes, std::vector<Descriptor>* descriptors) {
  while (!bytes.empty()) {
    iovec part{bytes.data(), bytes.size()};
    Control control;
    msghdr message{
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = control.bytes.data(), .msg_controllen = control.bytes.size()};
    const ssize_t count = TEMP_FAILURE_RETRY(recvmsg(descriptor(), &message, MSG_CMSG_CLOEXEC));
    if (count <= 0) return false;
    if (cmsghdr* const header = CMSG_FIRSTHDR(&message)) {
      for (const int number :
           std::span(reinterpret_cast<int*>(CMSG_DATA(header)), (header->cmsg_len - CMSG_LEN(0)) / sizeof(int))) {
        Descriptor received(number);
        if (descriptors != nullptr) descriptors->push_back(std::move(received));
      }
    }
    bytes = bytes.subspan(count);
  }
  return true;
}

std::optional<Packet> Channel::receive(std::vector<Descriptor>* descriptors) {
  std::uint64_t length = 0;
  if (!read(std::as_writable_bytes(std::span(&length, 1)), descriptors) || length > max_envelope) return std::nullopt;
  std::string envelope(length, '\0');
  if (!read(std::as_writable_bytes(std::span(envelope)), descriptors)) return std::nullopt;
  Packet packet = open_envelope(std::move(envelope));
  for (const Buffer& array : packet.arrays) {
    if (!read({array.mutable_data(), array.byte_size()}, descriptors)) return std::nullopt;
  }
  return packet;
}

}  // namespace weft::workers
