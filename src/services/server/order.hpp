// Orders and replies between the server and a worker process.
#pragma once

#include "services/client/json.hpp"
#include "services/workers/channel.hpp"

namespace weft::server {

using client::Bundle;
using client::Json;

inline Packet packet_of(const Bundle& bundle) { return {client::to_text(bundle.head), bundle.arrays}; }
inline Bundle bundle_of(Packet packet) { return {Json::parse(packet.head), std::move(packet.arrays)}; }

}  // namespace weft::server
