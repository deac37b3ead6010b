// What crosses a core's ports in one run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "backends/fpga/codegen/core.hpp"

namespace weft::fpga {

/// A stream's contents, in little-endian bytes.
struct Beats {
  std::size_t width;
  std::vector<std::byte> bytes{};

  std::size_t count() const { return bytes.size() / width; }
};

struct Traffic {
  std::vector<std::uint32_t> arguments;
  std::vector<Beats> inputs;  // The tables, and then the streams.
  Beats output;               // Zero-filled, at its full size.
};

/// For the elements of the last stage that lie within `box`, which must not be empty. Throws InputError where a table
/// or a line is too long for the chip.
Traffic traffic_for(const ir::Program& program, const Core& core, const ir::Frame& frame, const ir::Point& box);

/// Calls `visit(position, result number, byte offset in the output)` for each output element within `box`.
void for_each_output(const Core& core, const ir::Point& box,
                     const std::function<void(const ir::Point&, std::size_t, std::size_t)>& visit);

/// Each position from `first` up to `end` on the first `rank` axes, in row-major order.
void for_each_position(std::size_t rank, const ir::Point& first, const ir::Point& end,
                       const std::function<void(const ir::Point&)>& visit);

}  // namespace weft::fpga
