// Conditions that a program states about its data.
#pragma once

#include <string>
#include <vector>

#include "weft/array.hpp"

namespace weft {

/// `value`, with a condition attached: a run that uses the result throws InputError with the message unless every
/// element of the condition is true. Each "{}" in the message stands for the next detail, an array with no axes.
[[nodiscard]] Array require(const Operand& value, const Array& condition, std::string message,
                            const std::vector<Array>& details = {});

/// The same, but the run goes on, and the message is among its warnings.
[[nodiscard]] Array warn(const Operand& value, const Array& condition, std::string message,
                         const std::vector<Array>& details = {});

}  // namespace weft
