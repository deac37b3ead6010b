// The interface of the loadable MPI module.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>

#include "runtime/ranks/communicator.hpp"

namespace weft::runtime {

/// Packets of any size between ranks, which a thread of its own receives. Those from one rank to another keep their
/// order. The same thread ends the job if another rank stalls.
class Transport {
 public:
  struct Setup {
    /// Called from the transport's own thread, once `listen` has started it.
    std::function<void(int from, std::int64_t tag, Packet packet)> deliver;
    std::chrono::duration<double> stall;
  };

  /// A barrier: blocks until every rank destroys its transport, or finalises MPI.
  virtual ~Transport() = default;

  virtual void listen() = 0;
  virtual Communicator& communicator() = 0;
  /// Threads may call it at once. The future is ready when the packet's arrays are no longer needed.
  virtual std::future<void> send(int to, std::int64_t tag, Packet packet) = 0;
  /// While few are expected the thread looks for packets less often, and so takes less from the computation.
  virtual void expect_few_packets(bool are_few) = 0;
};

}  // namespace weft::runtime

extern "C" void weft_open_transport(const weft::runtime::Transport::Setup& setup,
                                    std::unique_ptr<weft::runtime::Transport>& transport);
