#include "backends/cpu/codegen/memory.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include "backends/cpu/codegen/arithmetic.hpp"

namespace weft::cpu {
namespace {

using llvm::Value;

// Up to this stride, whole vectors and shuffles beat a load for each lane.
constexpr std::int64_t max_shuffled_stride = 8;

}  // namespace

llvm::Type* Memory::stored_type(DType type) {
  return register_type(builder_.getContext(), type == DType::boolean ? DType::uint8 : type);
}
Value* Memory::to_register(DType type, Value* stored) {
  return type == DType::boolean ? builder_.CreateIsNotNull(stored) : stored;
}
Value* Memory::advance(DType type, Value* pointer, Value* elements) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(elements);
  return constant != nullptr && constant->isZero() ? pointer : builder_.CreateGEP(stored_type(type), pointer, elements);
}

llvm::Constant* Memory::ramp(llvm::Type* type, std::int64_t step) const {
  llvm::SmallVector<llvm::Constant*> steps;
  for (int lane = 0; lane < lanes_; ++lane)
    steps.push_back(llvm::ConstantInt::get(type, static_cast<std::uint64_t>(step) * lane));
  return llvm::ConstantVector::get(steps);
}

// A stage never reads what it writes, so its loads may be shared and hoisted past any store.
Value* Memory::read(llvm::Type* type, Value* pointer) {
  llvm::LoadInst* const load = builder_.CreateAlignedLoad(type, pointer, llvm::Align(1));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(builder_.getContext(), {}));
  return load;
}

Value* Memory::read_vector(DType type, Value* pointer, std::int64_t offset) {
  return read(llvm::FixedVectorType::get(stored_type(type), lanes_), advance(type, pointer, builder_.getInt64(offset)));
}

Value* Memory::load_scalar(DType type, Value* pointer) { return to_register(type, read(stored_type(type), pointer)); }

Value* Memory::load_strided(DType type, Value* pointer, std::int64_t stride) {
  if (mask_ != nullptr && stride == 1) {
    llvm::Type* const vector = llvm::FixedVectorType::get(stored_type(type), lanes_);
    return to_register(
        type, builder_.CreateMaskedLoad(vector, pointer, llvm::Align(1), mask_, llvm::Constant::getNullValue(vector)));
  }
  if (mask_ != nullptr) return gather(type, pointer, ramp(builder_.getInt64Ty(), stride));
  if (stride < -1 || stride > max_shuffled_stride) return load_spaced(type, pointer, builder_.getInt64(stride));
  if (stride == -1) return to_register(type, builder_.CreateVectorReverse(read_vector(type, pointer, 1 - lanes_)));
  return to_register(
      type, stride == 1 ? read_vector(type, pointer, 0) : deinterleave(type, pointer, static_cast<int>(stride)));
}

Value* Memory::load_spaced(DType type, Value* pointer, Value* stride) {
  Value* result = llvm::PoisonValue::get(llvm::FixedVectorType::get(stored_type(type), lanes_));
  for (int lane = 0; lane < lanes_; ++lane, pointer = advance(type, pointer, stride))
    result = builder_.CreateInsertElement(result, read(stored_type(type), pointer), lane);
  return to_register(type, result);
}

Value* Memory::deinterleave(DType type, Value* pointer, int stride) {
  const int span = (lanes_ - 1) * stride + 1;
  Value* result = llvm::PoisonValue::get(llvm::FixedVectorType::get(stored_type(type), lanes_));
  for (int first = 0; first < span; first += lanes_) {
    const int start = std::min(first, span - lanes_);  // The last vector stops at the last element wanted.
    llvm::SmallVector<int> picks;
    for (int lane = 0; lane < lanes_; ++lane) {
      const int element = lane * stride;
      picks.push_back(element >= first && element < first + lanes_ ? lanes_ + element - start : lane);
    }
    result = builder_.CreateShuffleVector(result, read_vector(type, pointer, start), picks);
  }
  return result;
}

Value* Memory::gather(DType type, Value* pointer, Value* offsets) {
  llvm::Type* const vector = llvm::FixedVectorType::get(stored_type(type), lanes_);
  return to_register(
      type, builder_.CreateMaskedGather(vector, advance(type, pointer, offsets), llvm::Align(size_of(type)), mask_,
                                        llvm::Constant::getNullValue(vector)));
}

Value* Memory::load_ends(DType type, Value* pointer, Value* offsets) {
  Value* const first = builder_.CreateExtractElement(offsets, std::uint64_t{0});
  const auto in_all_lanes = [&](Value* offset) {
    return builder_.CreateVectorSplat(lanes_, load_scalar(type, advance(type, pointer, offset)));
  };
  Value* const of_first = in_all_lanes(first);
  Value* const of_last = in_all_lanes(builder_.CreateExtractElement(offsets, lanes_ - 1));
  return builder_.CreateSelect(builder_.CreateICmpEQ(offsets, builder_.CreateVectorSplat(lanes_, first)), of_first,
                               of_last);
}

void Memory::prefetch(Value* pointer, std::int64_t bytes_ahead) {
  constexpr int for_reading = 0;
  constexpr int into_first_level = 3;
  constexpr int as_data = 1;
  builder_.CreateIntrinsic(
      llvm::Intrinsic::prefetch, {builder_.getPtrTy()},
      {builder_.CreateConstGEP1_64(builder_.getInt8Ty(), pointer, bytes_ahead), builder_.getInt32(for_reading),
       builder_.getInt32(into_first_level), builder_.getInt32(as_data)});
}

void Memory::add_to(Value* pointer, llvm::ArrayRef<Value*> terms) {
  llvm::Type* const type = llvm::FixedVectorType::get(builder_.getDoubleTy(), lanes_);
  Value* const before = builder_.CreateAlignedLoad(type, pointer, llvm::Align(1));
  Value* totals = before;
  for (Value* const term : terms) totals = builder_.CreateFAdd(totals, builder_.CreateFPCast(term, type));
  builder_.CreateAlignedStore(mask_ != nullptr ? builder_.CreateSelect(mask_, totals, before) : totals, pointer,
                              llvm::Align(1));
}

void Memory::store(DType type, Value* pointer, llvm::ArrayRef<Value*> values, bool streaming) {
  const auto count = static_cast<unsigned>(values.size());
  llvm::SmallVector<Value*> stored;
  for (Value* const value : values)
    stored.push_back(builder_.CreateZExtOrBitCast(value, value->getType()->getWithNewType(stored_type(type))));
  Value* const all = count == 1 ? stored[0]
                                : builder_.CreateShuffleVector(llvm::concatenateVectors(builder_, stored),
                                                               llvm::createInterleaveMask(lanes_, count));
  if (mask_ != nullptr) {
    Value* const mask =
        count == 1 ? mask_ : builder_.CreateShuffleVector(mask_, llvm::createReplicatedMask(count, lanes_));
    builder_.CreateMaskedStore(all, pointer, llvm::Align(1), mask);
    return;
  }
  llvm::StoreInst* const store =
      builder_.CreateAlignedStore(all, pointer, llvm::Align(streaming ? lanes_ * size_of(type) : 1));
  if (streaming) {
    store->setMetadata(llvm::LLVMContext::MD_nontemporal,
                       llvm::MDNode::get(builder_.getContext(), llvm::ConstantAsMetadata::get(builder_.getInt32(1))));
  }
}

}  // namespace weft::cpu
