// Looks up the peer's socket with sock_diag(7), by swapping this connection's local and remote addresses.
#include "services/server/peer_user.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstring>

#include "base/descriptor.hpp"

namespace weft::server {
namespace {

template <class Body>
struct NetlinkMessage {
  nlmsghdr header;
  Body body;
};

// Gives the port.
in_port_t copy_address(const sockaddr_storage& end, void* address) {
  if (end.ss_family == AF_INET) {
    const auto& v4 = reinterpret_cast<const sockaddr_in&>(end);
    std::memcpy(address, &v4.sin_addr, sizeof v4.sin_addr);
    return v4.sin_port;
  }
  const auto& v6 = reinterpret_cast<const sockaddr_in6&>(end);
  std::memcpy(address, &v6.sin6_addr, sizeof v6.sin6_addr);
  return v6.sin6_port;
}

}  // namespace

std::optional<uid_t> peer_user_of(int connection) {
  sockaddr_storage own{};
  sockaddr_storage peer{};
  socklen_t length = sizeof own;
  if (getsockname(connection, reinterpret_cast<sockaddr*>(&own), &length) != 0 ||
      getpeername(connection, reinterpret_cast<sockaddr*>(&peer), &length) != 0)
    return std::nullopt;

  NetlinkMessage<inet_diag_req_v2> request{};
  request.header = {.nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST};
  request.body.sdiag_family = own.ss_family;
  request.body.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& wanted = request.body.id;
  wanted.idiag_sport = copy_address(peer, wanted.idiag_src);
  wanted.idiag_dport = copy_address(own, wanted.idiag_dst);
  wanted.idiag_cookie[0] = wanted.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  const Descriptor kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  NetlinkMessage<inet_diag_msg> reply{};
  if (!kernel || send(kernel.get(), &request, sizeof request, 0) < 0 || recv(kernel.get(), &reply, sizeof reply, 0) < 0)
    return std::nullopt;
  // Where there is no such socket, the kernel may describe one that listens on that port.
  const bool is_found =
      reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && reply.body.id.idiag_dport == wanted.idiag_dport;
  return is_found && reply.body.idiag_inode != 0 ? std::optional(reply.body.idiag_uid) : std::nullopt;
}

}  // namespace weft::server
