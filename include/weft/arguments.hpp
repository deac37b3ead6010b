// What goes into a run and what comes out.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "weft/buffer.hpp"
#include "weft/scalar.hpp"

namespace weft {

/// By name: an input's elements, the memory for an output, or a parameter's value.
struct Argument {
  Argument(std::string port, Buffer elements) : name(std::move(port)), value(std::move(elements)) {}
  /// A vector in the caller's memory.
  template <ElementRange R>
  Argument(std::string port, R& elements) : Argument(std::move(port), Buffer::view(elements)) {}
  /// The number is converted to the parameter's type; an integer parameter must hold it exactly.
  Argument(std::string parameter, Scalar number) : name(std::move(parameter)), value(number) {}

  std::string name;
  std::variant<Buffer, Scalar> value;
};

struct Results {
  /// Every output, in the program's order, whether its memory was given or not.
  std::vector<std::pair<std::string, Buffer>> outputs;
  /// The messages of the `warn` conditions that did not hold.
  std::vector<std::string> warnings;

  const Buffer& operator[](std::string_view name) const;
};

}  // namespace weft
