// Padded copies: a window of an array, with its edge rules applied, for generated code that has no border case.
#pragma once

#include <cstddef>
#include <span>

#include "backends/cpu/run/region.hpp"
#include "compiler/plan.hpp"

namespace weft::cpu {

struct PadSource {
  Held held;
  Point extents;
  std::span<const compiler::Window> windows;  // For their rules.
  std::size_t run_axis;                       // The axes after this one are copied whole.
  std::size_t element_size;
};

/// Writes the window densely to `destination`.
void copy_padded(const PadSource& source, const Box& window, std::byte* destination);

}  // namespace weft::cpu
