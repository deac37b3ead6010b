// The body of a nest's innermost loop: one block of results (see Layout).
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <vector>

#include "backends/cpu/codegen/flat_stage.hpp"

namespace weft::cpu {

struct Block {
  int rows;
  int vectors;
  llvm::Value* mask;                // The lanes that are on, or null for all.
  std::vector<llvm::Value*> index;  // The block's first position on each axis.
};

/// Computes and stores the block at the builder's position. Invariants are left for LLVM to hoist.
void emit_block(llvm::IRBuilder<>& builder, const FlatStage& flat, const Target& target,
                llvm::ArrayRef<llvm::Value*> arguments, const Block& block);

}  // namespace weft::cpu
