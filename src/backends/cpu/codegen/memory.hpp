// Loads and stores of scalars and vectors. Nothing here changes memory, or reads an array, outside the lanes that the
// mask leaves on.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstdint>

#include "weft/dtype.hpp"

namespace weft::cpu {

class Memory {
 public:
  /// `mask` is null where all lanes are on.
  Memory(llvm::IRBuilder<>& builder, int lanes, llvm::Value* mask) : builder_(builder), lanes_(lanes), mask_(mask) {}

  llvm::Value* advance(DType type, llvm::Value* pointer, llvm::Value* elements);

  llvm::Value* load_scalar(DType type, llvm::Value* pointer);
  /// Lane k is the element `k * stride` on from the pointer.
  llvm::Value* load_strided(DType type, llvm::Value* pointer, std::int64_t stride);
  /// A load for each lane, which takes a fraction of the time of a gather instruction. There must be no mask.
  llvm::Value* load_spaced(DType type, llvm::Value* pointer, llvm::Value* stride);
  llvm::Value* gather(DType type, llvm::Value* pointer, llvm::Value* offsets);
  /// Two loads, for offsets that each equal the first lane's or the last one's. There must be no mask.
  llvm::Value* load_ends(DType type, llvm::Value* pointer, llvm::Value* offsets);

  /// Stores one scalar, or interleaves vectors: lane k of each in turn, then lane k + 1.
  /// A streaming store goes past the caches, and needs a pointer aligned to a vector.
  void store(DType type, llvm::Value* pointer, llvm::ArrayRef<llvm::Value*> values, bool streaming);

  void prefetch(llvm::Value* pointer, std::int64_t bytes_ahead);

  /// 0, step, 2 * step and so on.
  llvm::Constant* ramp(llvm::Type* type, std::int64_t step) const;
  /// Adds vectors of floats, in turn, to a vector of float64. The memory must have room for the lanes that are masked
  /// off.
  void add_to(llvm::Value* pointer, llvm::ArrayRef<llvm::Value*> terms);

 private:
  llvm::Type* stored_type(DType type);
  llvm::Value* read(llvm::Type* type, llvm::Value* pointer);
  llvm::Value* read_vector(DType type, llvm::Value* pointer, std::int64_t offset);
  llvm::Value* deinterleave(DType type, llvm::Value* pointer, int stride);
  llvm::Value* to_register(DType type, llvm::Value* stored);

  llvm::IRBuilder<>& builder_;
  int lanes_;
  llvm::Value* mask_;
};

}  // namespace weft::cpu
