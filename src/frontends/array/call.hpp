// A finished program as an operation on arrays, so that it fuses with what is around it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ir/program.hpp"
#include "weft/array.hpp"

namespace weft::lazy {

/// The program's outputs. The inputs must have its ports' types and ranks, and parameters that are not given keep their
/// defaults. `label` goes before its messages.
std::vector<Array> call(const std::shared_ptr<const ir::Program>& program, const std::vector<Array>& inputs,
                        const std::map<std::string, Array>& parameters, const std::string& label);

/// For a Caller whose place is named whole, as a graph's node is.
constexpr unsigned no_line = ~0U;

/// Escapes a user's text for a check's message, in which "{}" would stand for a detail.
std::string as_plain_text(std::string text);

}  // namespace weft::lazy
