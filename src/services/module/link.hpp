// What passes between a worker and its group's controller, which is the `weft cluster` process.
//
// Each worker has one channel, and the controller passes on the messages between workers.
#pragma once

#include <variant>

#include "base/failure.hpp"
#include "services/module/shared_arrays.hpp"
#include "services/workers/channel.hpp"
#include "weft/module.hpp"

namespace weft::modules {

/// Raise this with any change here. A module must use the library of the command that starts it.
constexpr const char* protocol_version = "2";
/// The environment variables that hold that version, and the descriptor of the shared arrays.
constexpr const char* version_variable = "WEFT_MODULE";
constexpr const char* arrays_variable = "WEFT_ARRAYS";
constexpr const char* attribute_prefix = "WEFT_ATTRIBUTE_";

/// The message types that only this library and the controller use.
enum Internal : std::uint8_t {
  ready = 16,   // A compute worker has come to its event loop.
  failed,       // Carries a packed Failure.
  await_round,  // The controller replies once the first round has been requested.
  request,      // Carries a Request from the control worker.
  task,         // Carries a packed Order.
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

/// A message, and the arrays that go with a task or its answer.
struct Letter {
  Message message;
  std::vector<Buffer> arrays{};

  static Letter of(Internal type, Packet packet) {
    return {{type, 0, std::move(packet.head)}, std::move(packet.arrays)};
  }
  Packet packet() const { return {message.contents, arrays}; }

  static auto fields(auto& self) {
    return std::tie(self.message.type, self.message.worker, self.message.contents, self.arrays);
  }
};

/// The worker's end of its connection to the controller.
struct Link {
  /// Throws InputError unless a controller has started this process.
  static Link open();

  void send(const Letter& letter) { channel.send(pack(letter)); }
  Letter receive();
  void report(const std::exception& error) { send(Letter::of(failed, pack(Failure::of(error)))); }

  workers::Channel channel;
  SharedArrays arrays;
};

}  // namespace weft::modules
