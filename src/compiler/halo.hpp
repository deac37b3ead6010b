// How far beyond a tile an array is needed, and whether that lets it be staged.
//
// Where stages live in caches the halo is only an estimate, since the device works out what each tile needs. In local
// memory it is a strict bound under any edge rule, and a staged array must match the last stage along its long axes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/machine.hpp"
#include "compiler/plan.hpp"
#include "ir/interpreter.hpp"

namespace weft::compiler {

struct Read {
  const Stage* reader;
  std::vector<Window> windows;
};

/// The array's halo on each axis, or nothing if a tile of `last` needs much more than a tile of the array.
std::optional<std::vector<Halo>> halo_of(const ir::Graph& graph, const Machine& machine, const ir::Shape& shape,
                                         const Stage& last, std::span<const Read> reads);

/// The smallest tile that a device with local memory will use, over these long axes.
ir::Point least_tile(ir::AxisSet tiled);

/// The extents, and the number of elements, of the part of a stage that a tile needs.
ir::Point box_of(const ir::Graph& graph, const Stage& stage, const ir::Point& tile);
std::int64_t volume_of(const ir::Graph& graph, const Stage& stage, const ir::Point& tile);

/// The local memory that all the kernel's staged arrays take for one tile.
std::int64_t local_bytes(const ir::Program& program, const Kernel& kernel, const ir::Point& tile);

}  // namespace weft::compiler
