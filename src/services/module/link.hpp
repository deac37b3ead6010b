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
/// It holds the version and the descriptors: the queue in, the queue out, the arrays, and the worker's own memory.
constexpr const char* link_variable = "WEFT_MODULE";
constexpr const char* attribute_prefix = "WEFT_ATTRIBUTE_";

/// The types that only the library and the controller use.
enum Internal : std::uint8_t {
  ready = 16,   // A compute worker has come to its event loop.
  failed,       // It holds the words.
  await_round,  // It is answered once the first round has been called for.
  request,      // Of the control worker.
  task,         // A packet is in the worker's own memory.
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

/// For Rows and an Identity.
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

/// The worker's end.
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
