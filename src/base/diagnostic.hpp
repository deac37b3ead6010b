// Faults in a user's program, with their places as data, for an editor to mark.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/error.hpp"

namespace weft {

struct Diagnostic {
  std::string message;  // It names the places too.
  std::optional<std::int64_t> node{};
  std::string pointer{};  // Into a JSON document.
  std::string part{};     // "body" or "extra". The line and the column count from 1, and the column in characters.
  unsigned line = 0;
  unsigned column = 0;
};

/// Its text has a line for each diagnostic.
class ProgramError : public InputError {
 public:
  explicit ProgramError(std::vector<Diagnostic> all)
      : InputError(text_of(all)), all_(std::make_shared<const std::vector<Diagnostic>>(std::move(all))) {}

  const std::vector<Diagnostic>& diagnostics() const { return *all_; }

 private:
  static std::string text_of(const std::vector<Diagnostic>& all) {
    std::string text;
    for (const Diagnostic& each : all) text += (text.empty() ? "" : "\n  ") + each.message;
    return text;
  }

  std::shared_ptr<const std::vector<Diagnostic>> all_;  // Shared, so that copying the exception cannot throw.
};

inline std::vector<Diagnostic> diagnostics_of(const InputError& error) {
  const auto* const known = dynamic_cast<const ProgramError*>(&error);
  return known != nullptr ? known->diagnostics() : std::vector<Diagnostic>{{error.what()}};
}

/// Runs the action. A refusal gets the message of `place` before its own, and that node and pointer. Places within
/// another node are dropped, since they would mean nothing outside it.
template <class Action>
auto located(const Diagnostic& place, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    std::vector<Diagnostic> all = diagnostics_of(error);
    if (!place.message.empty()) all[0].message.insert(0, place.message + ": ");
    for (Diagnostic& each : all) {
      if (place.node && each.node) each = {each.message};
      if (place.node) each.node = place.node;
      if (each.pointer.empty()) each.pointer = place.pointer;
    }
    throw ProgramError(std::move(all));
  }
}

}  // namespace weft
