// What passes between a worker and its group's controller, which is the `weft cluster` process.
//
// Each worker has a queue in and a queue out, and the controller passes on the messages between workers.
#pragma once

#include <variant>

#include "base/failure.hpp"
#include "services/module/queue.hpp"
#include "services/module/shared_arrays.hpp"

namespace weft::modules {

/// Raise this with any change here. A module must use the library of the command that starts it.
constexpr int protocol_version = 1;
/// This environment variable holds the version and four descriptors: queue in, queue out, arrays and own memory.
constexpr const char* link_variable = "WEFT_MODULE";
constexpr const char* attribute_prefix = "WEFT_ATTRIBUTE_";

/// The message types that only this library and the controller use.
enum Internal : std::uint8_t {
  ready = 16,   // A compute worker has come to its event loop.
  failed,       // Carries a packed Failure.
  await_round,  // The controller replies once the first round has been requested.
  request,      // Carries a Request from the control worker.
  task,         // An order is waiting in the worker's own memory.
  answer,
};

struct RoundRequest {
  std::int64_t items;
  std::vector<std::string> written;

  static auto fields(auto& self) { return std::tie(self.items, self.written); }
};

struct RowTransfer {
  enum class Kind : std::uint8_t { all_to_all, broadcast, send, receive };

  Kind kind;
  std::string array;
  int group = 0;
  Rows rows{};

  static auto fields(auto& self) { return std::tie(self.kind, self.array, self.group, self.rows.ofst, self.rows.size); }
};

using Request = std::variant<RoundRequest, RowTransfer>;

/// Copy a plain struct (Rows or Identity) to and from a message's contents.
template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}
template <class T>
T contents_of(const Message& message) {
  T value{};
  message.contents.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

/// The worker's end of its connection to the controller.
struct Link {
  /// Throws InputError unless a controller has started this process.
  static Link open();

  void report(const std::exception& error) const;

  Queue in;
  Queue out;
  SharedArrays arrays;
  Descriptor own_memory;
};

}  // namespace weft::modules
