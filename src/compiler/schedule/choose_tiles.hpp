// Shaping a kernel's tiles to the caches.
#pragma once

#include <span>

#include "compiler/machine.hpp"
#include "compiler/plan.hpp"

namespace weft::compiler {

/// For a kernel that has stages, each with its layout.
Tiles choose_tiles(const ir::Program& program, const Kernel& kernel, std::span<const Layout> layouts,
                   const Processor& processor);

/// Where the stages keep the results that are not stored. A slot is free again once its last reader has run.
struct ScratchSlots {
  ScratchSlots(const ir::Program& program, const Kernel& kernel);

  std::vector<std::vector<std::size_t>> by_stage;  // One for each result, or none.
  std::vector<std::size_t> element_sizes;          // By slot.
};

}  // namespace weft::compiler
