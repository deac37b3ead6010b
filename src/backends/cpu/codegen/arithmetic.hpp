// The IR's arithmetic as LLVM instructions. A scalar and a lane of a vector get the same bits.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <span>

#include "backends/cpu/codegen/target.hpp"
#include "ir/scalar.hpp"

namespace weft::cpu {

/// The LLVM type of a value in a register, where a bool is i1.
llvm::Type* register_type(llvm::LLVMContext& context, DType type);

class Arithmetic {
 public:
  Arithmetic(llvm::IRBuilder<>& builder, const Target& target) : builder_(builder), target_(target) {}

  llvm::Value* constant(DType type, ir::Bits value);

  /// The operands are all scalars or all vectors of one length. `type` is that of the last.
  llvm::Value* apply(ir::Op op, DType type, std::span<llvm::Value* const> operands);
  llvm::Value* cast(llvm::Value* value, DType from, DType to);
  llvm::Value* bitcast(llvm::Value* value, DType to);

  /// `factor * rsqrt(x) + addend` for float32; the addend may be null. The Newton step's -1/2 is folded into `factor`,
  /// which saves a vector multiplication if that is a scalar. Without `handles_special`, x = 0 or infinity gives NaN.
  llvm::Value* times_rsqrt(llvm::Value* factor, llvm::Value* x, llvm::Value* addend, bool handles_special);

  /// `factor * rsqrt(x)^3`, with one Newton step for the cube. Without `handles_special`, special x give NaN or
  /// infinity.
  llvm::Value* times_rsqrt_cubed(llvm::Value* factor, llvm::Value* x, bool handles_special);

  /// Adds, and moves constants outermost, so that LLVM can recognise equal addresses that were built differently.
  llvm::Value* add(llvm::Value* a, llvm::Value* b);

  /// Splats a scalar to the lanes of `model`, if that is a vector.
  llvm::Value* broadcast_like(llvm::Value* value, const llvm::Value* model);

 private:
  llvm::Value* on_floats(ir::Op op, std::span<llvm::Value* const> operands);
  llvm::Value* on_integers(ir::Op op, bool is_signed, std::span<llvm::Value* const> operands);
  llvm::Value* divide(ir::Op op, bool is_signed, llvm::Value* a, llvm::Value* b);
  llvm::Value* truncated_quotient(bool is_signed, llvm::Value* a, llvm::Value* b);
  llvm::Value* shift(ir::Op op, bool is_signed, llvm::Value* a, llvm::Value* count);
  llvm::Value* saturate(llvm::Value* value, DType from, DType to);
  llvm::Value* estimate_rsqrt(llvm::Value* x, bool handles_special);
  llvm::Value* fma(llvm::Value* a, llvm::Value* b, llvm::Value* c);
  llvm::Value* by_registers(std::span<llvm::Value* const> operands,
                            llvm::function_ref<llvm::Value*(llvm::ArrayRef<llvm::Value*>)> on_register);
  llvm::Value* log1p(llvm::Value* x);
  llvm::Value* call_library(ir::Op op, std::span<llvm::Value* const> operands);
  llvm::Value* call_sleef(ir::Op op, llvm::ArrayRef<llvm::Value*> registers);

  llvm::IRBuilder<>& builder_;
  const Target& target_;
};

}  // namespace weft::cpu
