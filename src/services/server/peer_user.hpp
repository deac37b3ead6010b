// Which user of this machine is at the other end of a connection.
#pragma once

#include <sys/types.h>

#include <optional>

namespace weft::server {

/// The owner of the TCP socket that this one is connected to. Nothing where that is on another machine, or has been
/// closed and so can read no more.
std::optional<uid_t> peer_user_of(int connection);

}  // namespace weft::server
