// An error on its way to another process, where it is thrown again.
#pragma once

#include <string>

#include "base/packet.hpp"
#include "weft/error.hpp"

namespace weft {

struct Failure {
  std::string message;
  bool is_input_error = false;  // Whether it was an InputError.

  static auto fields(auto& self) { return std::tie(self.message, self.is_input_error); }

  static Failure of(const std::exception& error) {
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return {"out of memory"};
    return {error.what(), dynamic_cast<const InputError*>(&error) != nullptr};
  }

  [[noreturn]] void raise(const std::string& prefix = "") const {
    if (is_input_error) throw InputError(prefix + message);
    throw RunError(prefix + message);
  }
};

/// Runs the action, and packs its result or the error that it throws.
template <class Action>
Packet pack_outcome(const Action& action) {
  using Outcome = std::variant<decltype(action()), Failure>;
  try {
    return pack(Outcome(action()));
  } catch (const std::exception& error) {
    return pack(Outcome(Failure::of(error)));
  }
}

/// Returns the packed result, or throws the packed error.
template <class T = std::monostate>
T unpack_outcome(const Packet& packet, const std::string& prefix = "") {
  auto outcome = unpack<std::variant<T, Failure>>(packet);
  if (const auto* failure = std::get_if<Failure>(&outcome)) failure->raise(prefix);
  return std::get<T>(std::move(outcome));
}

}  // namespace weft
