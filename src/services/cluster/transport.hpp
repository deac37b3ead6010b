// The interface of the loadable MPI module.
#pragma once

#include <functional>
#include <future>
#include <memory>

#include "base/packet.hpp"

namespace weft::cluster {

/// Packets of any size between ranks. Those from one rank to another keep their order.
class Transport {
 public:
  /// Called from the transport's own thread.
  using Deliver = std::function<void(int from, std::int64_t tag, Packet packet)>;

  /// A barrier: blocks until every rank destroys its transport.
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Threads may call it at once. The future is ready when the packet's arrays are no longer needed.
  virtual std::future<void> send(int to, std::int64_t tag, Packet packet) = 0;
};

}  // namespace weft::cluster

extern "C" void weft_open_transport(const weft::cluster::Transport::Deliver& deliver,
                                    std::unique_ptr<weft::cluster::Transport>& transport);
