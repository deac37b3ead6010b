// A kernel with its machine code.
#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/codegen/signature.hpp"
#include "backends/cpu/fourier/transform.hpp"
#include "compiler/machine.hpp"

namespace weft::cpu {

struct CompiledStage {
  struct Source {
    std::size_t stage;
    std::size_t result;
  };

  StageFunction function = nullptr;
  Signature signature;
  ir::AxisSet long_axes = 0;
  std::vector<std::optional<Source>> sources;  // For each access, the stage that computes its array, if any.
  std::vector<std::size_t> slots;              // For each result that is not stored, its scratch buffer.
};

struct CompiledKernel {
  /// Finds the sources and the slots. The functions and signatures are left to the caller.
  CompiledKernel(const compiler::Plan& plan, std::size_t number, const compiler::Processor& on);

  const ir::Program& program;
  const compiler::Kernel& kernel;
  const compiler::Tiles& tiles;
  const compiler::Processor& processor;
  std::vector<CompiledStage> stages;
  std::vector<std::size_t> slot_element_sizes;
  /// If the one stage gives the elements of a stored array as they are, that array.
  std::optional<ir::ArrayId> copied;
  std::unique_ptr<fourier::Transforms> transforms;
};

}  // namespace weft::cpu
