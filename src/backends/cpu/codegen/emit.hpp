// A stage as a function of explicit vector LLVM IR.
#pragma once

#include <llvm/IR/Module.h>

#include "backends/cpu/codegen/flat_stage.hpp"

namespace weft::cpu {

/// Fills in the body of the StageFunction.
void emit_stage(llvm::Function* function, const FlatStage& flat, const Target& target);

}  // namespace weft::cpu
