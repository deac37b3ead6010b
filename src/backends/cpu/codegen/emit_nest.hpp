// A loop nest as a function of scalar LLVM IR. Unlike a stage it needs LLVM's whole optimiser, as a C loop would.
#pragma once

#include <llvm/IR/Module.h>

#include "backends/cpu/codegen/nest.hpp"
#include "backends/cpu/codegen/target.hpp"

namespace weft::cpu {

/// Fills in the body of the function, and tells how to call it.
NestSignature emit_nest(llvm::Function* function, const ir::Program& program, const compiler::LoopNest& nest,
                        const Target& target);

}  // namespace weft::cpu
