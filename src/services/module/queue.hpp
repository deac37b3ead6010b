// POSIX message queues and shared memory with no name: a child inherits them, and nothing is left when all have ended.
#pragma once

#include <optional>

#include "base/descriptor.hpp"
#include "weft/module.hpp"

namespace weft::modules {

/// The new memory has size 0.
Descriptor make_shared_memory();

class Queue {
 public:
  Queue();
  explicit Queue(Descriptor inherited) : descriptor_(std::move(inherited)) {}

  /// It can be polled.
  int descriptor() const { return descriptor_.get(); }

  void send(const Message& message) const;
  Message receive() const;
  /// These do not wait.
  bool try_to_send(const Message& message) const;
  std::optional<Message> try_to_receive() const;

 private:
  Descriptor descriptor_;
};

}  // namespace weft::modules
