// A stage as a function of explicit vector LLVM IR.
#pragma once

#include <llvm/IR/Module.h>

#include "backends/cpu/codegen/flat_stage.hpp"

namespace weft::cpu {

/// Adds the stage's StageFunction to the module.
llvm::Function* emit_function(llvm::Module& module, const FlatStage& flat, const Target& target);

}  // namespace weft::cpu
