// A nest as a function of explicit vector LLVM IR.
#pragma once

#include <llvm/IR/Module.h>

#include "backends/cpu/codegen/nest.hpp"

namespace weft::cpu {

/// Adds the nest's StageFunction to the module.
llvm::Function* emit_function(llvm::Module& module, const Nest& nest, const Target& target);

}  // namespace weft::cpu
