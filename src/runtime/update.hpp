// Updates of arrays in host memory. The result holds the base's elements to start with.
#pragma once

#include "compiler/plan.hpp"
#include "ir/interpreter.hpp"

namespace weft::runtime {

/// Memory that an Update writes.
struct Destination {
  std::byte* data;    // Of the first element.
  ir::Point strides;  // In elements.
};

/// The window of a kernel that is an Update, whose values have these extents. None of them may be 0.
Destination destination_of(const ir::Program& program, const compiler::Kernel& kernel, const ir::Frame& frame,
                           const ir::Point& extents);

/// Copies dense values there.
void write_values(DType type, const std::byte* values, std::span<const std::int64_t> extents, const Destination& to);

/// The kernel is an Update with no stages, or an UpdateAt.
void update_in_place(const ir::Program& program, const compiler::Kernel& kernel, const ir::Frame& frame);

}  // namespace weft::runtime
