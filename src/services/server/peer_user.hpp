// Which user of this machine is at the other end of a connection.
#pragma once

#include <sys/types.h>

#include <optional>

namespace weft::server {

/// Returns the owner of the peer's TCP socket, or nothing if that socket is on another machine or already closed.
std::optional<uid_t> peer_user_of(int connection);

}  // namespace weft::server
