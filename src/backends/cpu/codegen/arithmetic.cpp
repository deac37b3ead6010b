#include "backends/cpu/codegen/arithmetic.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/errors.hpp"

namespace weft::cpu {
namespace {

using ir::Op;
using llvm::ConstantFP;
using llvm::ConstantInt;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

unsigned lanes_of(const Value* value) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector != nullptr ? vector->getNumElements() : 0;
}

Value* real_like(const Value* model, double value) { return ConstantFP::get(model->getType(), value); }
Value* integer_like(const Value* model, std::int64_t value) { return ConstantInt::getSigned(model->getType(), value); }

}  // namespace

llvm::Type* register_type(llvm::LLVMContext& context, DType type) {
  if (type == DType::float32) return llvm::Type::getFloatTy(context);
  if (type == DType::float64) return llvm::Type::getDoubleTy(context);
  return llvm::Type::getIntNTy(context, type == DType::boolean ? 1 : 8 * size_of(type));
}

Value* Arithmetic::constant(DType type, ir::Bits value) {
  llvm::Type* const target = register_type(builder_.getContext(), type);
  const unsigned bits = target->getPrimitiveSizeInBits();
  return builder_.CreateBitCast(builder_.getInt(llvm::APInt(64, value).trunc(bits)), target);
}

Value* Arithmetic::broadcast_like(Value* value, const Value* model) {
  return lanes_of(value) == lanes_of(model) ? value : builder_.CreateVectorSplat(lanes_of(model), value);
}

Value* Arithmetic::apply(Op op, DType type, std::span<Value* const> operands) {
  if (op == Op::select) return builder_.CreateSelect(operands[0], operands[1], operands[2]);
  return is_float(type) ? on_floats(op, operands) : on_integers(op, is_signed_integer(type), operands);
}

Value* Arithmetic::fma(Value* a, Value* b, Value* c) {
  return builder_.CreateIntrinsic(Intrinsic::fma, {a->getType()}, {a, b, c});
}

Value* Arithmetic::on_floats(Op op, std::span<Value* const> operands) {
  Value* const a = operands.front();
  Value* const b = operands[std::min<std::size_t>(1, operands.size() - 1)];
  // `a < b ? a : b` is one instruction, and gives b where either is NaN.
  const auto pick = [&](llvm::CmpInst::Predicate better, Value* if_nan) {
    Value* const ordered = builder_.CreateSelect(builder_.CreateFCmp(better, a, b), a, b);
    return builder_.CreateSelect(builder_.CreateFCmpORD(if_nan, if_nan), ordered, a);
  };
  switch (op) {
    case Op::neg: return builder_.CreateFNeg(a);
    case Op::abs: return builder_.CreateUnaryIntrinsic(Intrinsic::fabs, a);
    case Op::sqrt: return builder_.CreateUnaryIntrinsic(Intrinsic::sqrt, a);
    case Op::rsqrt: return builder_.CreateFDiv(real_like(a, 1), builder_.CreateUnaryIntrinsic(Intrinsic::sqrt, a));
    case Op::floor: return builder_.CreateUnaryIntrinsic(Intrinsic::floor, a);
    case Op::ceil: return builder_.CreateUnaryIntrinsic(Intrinsic::ceil, a);
    case Op::trunc: return builder_.CreateUnaryIntrinsic(Intrinsic::trunc, a);
    case Op::rint: return builder_.CreateUnaryIntrinsic(Intrinsic::nearbyint, a);
    case Op::add: return builder_.CreateFAdd(a, b);
    case Op::sub: return builder_.CreateFSub(a, b);
    case Op::mul: return builder_.CreateFMul(a, b);
    case Op::div: return builder_.CreateFDiv(a, b);
    case Op::rem: return builder_.CreateFRem(a, b);
    case Op::minimum: return pick(llvm::CmpInst::FCMP_OLT, a);
    case Op::maximum: return pick(llvm::CmpInst::FCMP_OGT, a);
    case Op::fmin: return pick(llvm::CmpInst::FCMP_OLT, b);
    case Op::fmax: return pick(llvm::CmpInst::FCMP_OGT, b);
    case Op::copysign: return builder_.CreateBinaryIntrinsic(Intrinsic::copysign, a, b);
    case Op::eq: return builder_.CreateFCmpOEQ(a, b);
    case Op::ne: return builder_.CreateFCmpUNE(a, b);
    case Op::lt: return builder_.CreateFCmpOLT(a, b);
    case Op::le: return builder_.CreateFCmpOLE(a, b);
    case Op::fma: return fma(a, b, operands[2]);
    case Op::log1p: return log1p(a);
    default: return call_library(op, operands);
  }
}

Value* Arithmetic::on_integers(Op op, bool is_signed, std::span<Value* const> operands) {
  Value* const a = operands.front();
  Value* const b = operands.back();
  switch (op) {
    case Op::neg: return builder_.CreateNeg(a);
    case Op::abs: return is_signed ? builder_.CreateBinaryIntrinsic(Intrinsic::abs, a, builder_.getFalse()) : a;
    case Op::bit_not: return builder_.CreateNot(a);
    case Op::add: return add(a, b);
    case Op::sub: return builder_.CreateSub(a, b);
    case Op::mul: return builder_.CreateMul(a, b);
    case Op::div:
    case Op::rem:
    case Op::floor_div:
    case Op::mod: return divide(op, is_signed, a, b);
    case Op::minimum: return builder_.CreateBinaryIntrinsic(is_signed ? Intrinsic::smin : Intrinsic::umin, a, b);
    case Op::maximum: return builder_.CreateBinaryIntrinsic(is_signed ? Intrinsic::smax : Intrinsic::umax, a, b);
    case Op::bit_and: return builder_.CreateAnd(a, b);
    case Op::bit_or: return builder_.CreateOr(a, b);
    case Op::bit_xor: return builder_.CreateXor(a, b);
    case Op::shl:
    case Op::shr: return shift(op, is_signed, a, b);
    case Op::eq: return builder_.CreateICmpEQ(a, b);
    case Op::ne: return builder_.CreateICmpNE(a, b);
    case Op::lt: return is_signed ? builder_.CreateICmpSLT(a, b) : builder_.CreateICmpULT(a, b);
    case Op::le: return is_signed ? builder_.CreateICmpSLE(a, b) : builder_.CreateICmpULE(a, b);
    default: bug("the CPU device has no {} on integers", ir::info(op).name);
  }
}

Value* Arithmetic::add(Value* a, Value* b) {
  namespace pattern = llvm::PatternMatch;
  Value* terms = nullptr;
  llvm::Constant* inner = nullptr;
  if (llvm::isa<llvm::Constant>(b) &&
      pattern::match(a, pattern::m_Add(pattern::m_Value(terms), pattern::m_Constant(inner)))) {
    a = terms;
    b = builder_.CreateAdd(inner, b);
  }
  return pattern::match(b, pattern::m_Zero()) ? a : builder_.CreateAdd(a, b);
}

// The processor traps on x / 0 and INT_MIN / -1, so those cases divide by 1 and the result is corrected afterwards.
Value* Arithmetic::divide(Op op, bool is_signed, Value* a, Value* b) {
  Value* const zero = integer_like(a, 0);
  Value* const by_zero = builder_.CreateICmpEQ(b, zero);
  Value* const by_minus_one = is_signed ? builder_.CreateICmpEQ(b, integer_like(a, -1)) : by_zero;
  Value* const divisor = builder_.CreateSelect(builder_.CreateOr(by_zero, by_minus_one), integer_like(a, 1), b);
  Value* quotient = truncated_quotient(is_signed, a, divisor);
  Value* remainder = builder_.CreateSub(a, builder_.CreateMul(quotient, divisor));
  if (is_signed && (op == Op::floor_div || op == Op::mod)) {
    Value* const signs_differ = builder_.CreateICmpSLT(builder_.CreateXor(remainder, divisor), zero);
    Value* const rounds_down = builder_.CreateAnd(builder_.CreateICmpNE(remainder, zero), signs_differ);
    quotient = builder_.CreateAdd(quotient, builder_.CreateSExt(rounds_down, a->getType()));
    remainder = builder_.CreateAdd(remainder, builder_.CreateSelect(rounds_down, divisor, zero));
  }
  if (op == Op::rem || op == Op::mod) return remainder;
  return builder_.CreateSelect(by_zero, zero, builder_.CreateSelect(by_minus_one, builder_.CreateNeg(a), quotient));
}

// No vector unit divides integers. Where a float holds both exactly, their quotient cannot round up to a whole number,
// so it truncates to the right one. LLVM does better by itself with a narrow constant divisor, by multiplying.
Value* Arithmetic::truncated_quotient(bool is_signed, Value* a, Value* b) {
  const auto lane_by_lane = [&] { return is_signed ? builder_.CreateSDiv(a, b) : builder_.CreateUDiv(a, b); };
  const auto through_floats = [&](Value* x, Value* y, bool as_signed) {
    llvm::Type* const real = x->getType()->getWithNewType(
        x->getType()->getScalarSizeInBits() < 32 ? builder_.getFloatTy() : builder_.getDoubleTy());
    const auto widened = [&](Value* each) {
      return as_signed ? builder_.CreateSIToFP(each, real) : builder_.CreateUIToFP(each, real);
    };
    Value* const quotient = builder_.CreateFDiv(widened(x), widened(y));
    return as_signed ? builder_.CreateFPToSI(quotient, x->getType()) : builder_.CreateFPToUI(quotient, x->getType());
  };
  if (lanes_of(a) == 0) return lane_by_lane();
  const bool is_constant = llvm::isa<llvm::Constant>(b);
  if (a->getType()->getScalarSizeInBits() < 64) return is_constant ? lane_by_lane() : through_floats(a, b, is_signed);
  if (is_constant && llvm::PatternMatch::match(b, llvm::PatternMatch::m_Power2())) return lane_by_lane();

  // On x86, only AVX-512 converts vectors of 64-bit integers.
  const bool converts_wide = !target_.is_x86 || target_.vector_bits == 512;
  const std::int64_t limit = std::int64_t{1} << (converts_wide ? 52 : 30);
  const auto moved = [&](Value* each) { return is_signed ? builder_.CreateAdd(each, integer_like(a, limit)) : each; };
  Value* const are_small = builder_.CreateAndReduce(
      builder_.CreateICmpULT(builder_.CreateOr(moved(a), moved(b)), integer_like(a, 2 * limit)));
  llvm::Function* const function = builder_.GetInsertBlock()->getParent();
  const auto new_block = [&] { return llvm::BasicBlock::Create(builder_.getContext(), "", function); };
  const auto [small, large, after] = std::array{new_block(), new_block(), new_block()};
  builder_.CreateCondBr(are_small, small, large, llvm::MDBuilder(builder_.getContext()).createLikelyBranchWeights());
  builder_.SetInsertPoint(small);
  llvm::Type* const narrow = a->getType()->getWithNewBitWidth(converts_wide ? 64 : 32);
  Value* const quick = builder_.CreateSExt(
      through_floats(builder_.CreateTrunc(a, narrow), builder_.CreateTrunc(b, narrow), true), a->getType());
  builder_.CreateBr(after);
  builder_.SetInsertPoint(large);
  Value* const slow = lane_by_lane();
  builder_.CreateBr(after);
  builder_.SetInsertPoint(after);
  llvm::PHINode* const quotient = builder_.CreatePHI(a->getType(), 2);
  quotient->addIncoming(quick, small);
  quotient->addIncoming(slow, large);
  return quotient;
}

Value* Arithmetic::shift(Op op, bool is_signed, Value* a, Value* count) {
  Value* const last = integer_like(a, a->getType()->getScalarSizeInBits() - 1);
  Value* const in_range = builder_.CreateICmpULE(count, last);
  Value* const limited = builder_.CreateSelect(in_range, count, last);
  if (op == Op::shr && is_signed) return builder_.CreateAShr(a, limited);
  Value* const shifted = op == Op::shl ? builder_.CreateShl(a, limited) : builder_.CreateLShr(a, limited);
  return builder_.CreateSelect(in_range, shifted, integer_like(a, 0));
}

Value* Arithmetic::cast(Value* value, DType from, DType to) {
  llvm::Type* const type = value->getType()->getWithNewType(register_type(builder_.getContext(), to));
  if (to == DType::boolean)
    return is_float(from) ? builder_.CreateFCmpUNE(value, real_like(value, 0)) : builder_.CreateIsNotNull(value);
  if (is_float(from)) return is_float(to) ? builder_.CreateFPCast(value, type) : saturate(value, from, to);
  if (!is_float(to)) return builder_.CreateIntCast(value, type, is_signed_integer(from));
  return is_signed_integer(from) ? builder_.CreateSIToFP(value, type) : builder_.CreateUIToFP(value, type);
}

Value* Arithmetic::bitcast(Value* value, DType to) {
  return builder_.CreateBitCast(value, value->getType()->getWithNewType(register_type(builder_.getContext(), to)));
}

// Converts a float to an integer with saturation. LLVM's intrinsic for this would scalarise vectors.
Value* Arithmetic::saturate(Value* value, DType from, DType to) {
  const int bits = 8 * static_cast<int>(size_of(to));
  const double limit = std::ldexp(1.0, is_signed_integer(to) ? bits - 1 : bits);
  const double below_limit =
      from == DType::float32 ? std::nextafter(static_cast<float>(limit), 0.0F) : std::nextafter(limit, 0.0);
  Value* const low = real_like(value, is_signed_integer(to) ? -limit : 0);
  Value* const high = real_like(value, below_limit);

  Value* safe = is_signed_integer(to)
                    ? builder_.CreateSelect(builder_.CreateFCmpORD(value, value), value, real_like(value, 0))
                    : value;
  safe = builder_.CreateSelect(builder_.CreateFCmpOGT(safe, low), safe, low);
  safe = builder_.CreateSelect(builder_.CreateFCmpOLT(safe, high), safe, high);
  llvm::Type* const wide = value->getType()->getWithNewType(builder_.getIntNTy(std::max(bits, 32)));
  Value* const converted =
      is_signed_integer(to) || bits < 32 ? builder_.CreateFPToSI(safe, wide) : builder_.CreateFPToUI(safe, wide);
  Value* const result = builder_.CreateTrunc(converted, wide->getWithNewBitWidth(bits));
  if (limit - below_limit <= 1) return result;
  return builder_.CreateSelect(builder_.CreateFCmpOGT(value, high),
                               broadcast_like(constant(to, ir::highest(to)), value), result);
}

// With e the hardware's estimate, one Newton step gives -e/2 * (x*e*e - 3).
Value* Arithmetic::times_rsqrt(Value* factor, Value* x, Value* addend, bool handles_special) {
  const auto finish = [&](Value* a, Value* b) {
    return addend != nullptr ? fma(a, b, addend) : builder_.CreateFMul(a, b);
  };
  Value* const e = estimate_rsqrt(x, handles_special);
  Value* correction = fma(builder_.CreateFMul(x, e), e, real_like(x, -3));
  // The correction is near -2, or NaN where x is 0 or infinite. There e is exact, so any negative number will do.
  if (handles_special)
    correction =
        builder_.CreateSelect(builder_.CreateFCmpOLT(correction, real_like(x, -1)), correction, real_like(x, -1));
  return finish(builder_.CreateFMul(e, broadcast_like(builder_.CreateFMul(factor, real_like(factor, -0.5)), x)),
                correction);
}

// One Newton step gives -3/2 * e^3 * (x*e*e - 5/3).
Value* Arithmetic::times_rsqrt_cubed(Value* factor, Value* x, bool handles_special) {
  Value* const e = estimate_rsqrt(x, handles_special);
  Value* const e2 = builder_.CreateFMul(e, e);
  Value* correction = fma(x, e2, real_like(x, -5.0F / 3));
  Value* const bound = real_like(x, -0.5);
  if (handles_special) correction = builder_.CreateSelect(builder_.CreateFCmpOLT(correction, bound), correction, bound);
  Value* const scaled = broadcast_like(builder_.CreateFMul(factor, real_like(factor, -1.5)), x);
  return builder_.CreateFMul(builder_.CreateFMul(e, scaled), builder_.CreateFMul(e2, correction));
}

Value* Arithmetic::estimate_rsqrt(Value* x, bool handles_special) {
  if (!target_.is_x86) return on_floats(Op::rsqrt, std::array{x});
  const auto estimate = [&](Value* operand) {
    return by_registers(std::array{operand}, [&](llvm::ArrayRef<Value*> registers) {
      Value* const one = registers[0];
      if (target_.vector_bits == 512)
        return builder_.CreateIntrinsic(Intrinsic::x86_avx512_rsqrt14_ps_512, {},
                                        {one, one, builder_.getInt16(0xffff)});
      return builder_.CreateIntrinsic(
          target_.vector_bits == 256 ? Intrinsic::x86_avx_rsqrt_ps_256 : Intrinsic::x86_sse_rsqrt_ps, {}, {one});
    });
  };
  // The SSE and AVX instructions treat subnormals as zero, so `handles_special` scales them into the normal range
  // first.
  if (target_.vector_bits == 512 || !handles_special) return estimate(x);
  Value* const is_tiny = builder_.CreateFCmpOLT(x, real_like(x, std::numeric_limits<float>::min()));
  Value* const scale = builder_.CreateSelect(is_tiny, real_like(x, 0x1p12), real_like(x, 1));
  return builder_.CreateFMul(estimate(builder_.CreateFMul(builder_.CreateFMul(x, scale), scale)), scale);
}

// Applies a function of whole registers to scalars, or to vectors of any length.
Value* Arithmetic::by_registers(std::span<Value* const> operands,
                                llvm::function_ref<Value*(llvm::ArrayRef<Value*>)> on_register) {
  const unsigned width = target_.vector_bits / operands[0]->getType()->getScalarSizeInBits();
  const unsigned lanes = lanes_of(operands[0]);
  llvm::SmallVector<Value*> results;
  for (unsigned first = 0; first < std::max(lanes, 1U); first += width) {
    llvm::SmallVector<int> picks;
    for (unsigned lane = 0; lane < width && lanes > 0; ++lane)
      picks.push_back(static_cast<int>((first + lane) % lanes));
    llvm::SmallVector<Value*> registers;
    for (Value* const operand : operands) {
      registers.push_back(lanes == 0       ? builder_.CreateVectorSplat(width, operand)
                          : lanes == width ? operand
                                           : builder_.CreateShuffleVector(operand, picks));
    }
    results.push_back(on_register(registers));
  }
  if (lanes == 0) return builder_.CreateExtractElement(results[0], std::uint64_t{0});
  if (lanes < width) return builder_.CreateShuffleVector(results[0], llvm::createSequentialMask(0, lanes, 0));
  return results.size() == 1 ? results[0] : llvm::concatenateVectors(builder_, results);
}

// SLEEF's log1p overflows near the largest floats, so those are scaled down first.
Value* Arithmetic::log1p(Value* x) {
  Value* const is_huge = builder_.CreateFCmpOGT(x, real_like(x, 0x1p120));
  Value* const result = call_library(
      Op::log1p, std::array{builder_.CreateSelect(is_huge, builder_.CreateFMul(x, real_like(x, 0x1p-16)), x)});
  return builder_.CreateSelect(is_huge, builder_.CreateFAdd(result, real_like(x, 16 * std::numbers::ln2)), result);
}

Value* Arithmetic::call_library(Op op, std::span<Value* const> operands) {
  return by_registers(operands, [&](llvm::ArrayRef<Value*> registers) { return call_sleef(op, registers); });
}

// SLEEF's names are like Sleef_expf16_u10: the function, the type, the lanes, and the error in tenths of an ULP.
Value* Arithmetic::call_sleef(Op op, llvm::ArrayRef<Value*> registers) {
  llvm::Type* const type = registers[0]->getType();
  const std::string name =
      fmt::format("Sleef_{}{}{}_{}", ir::info(op).name, type->getScalarType()->isFloatTy() ? 'f' : 'd',
                  lanes_of(registers[0]), op == Op::hypot ? "u05" : "u10");
  const llvm::SmallVector<llvm::Type*> parameters(registers.size(), type);
  llvm::FunctionCallee callee = builder_.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(type, parameters, false));
  auto* const function = llvm::cast<llvm::Function>(callee.getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  return builder_.CreateCall(callee, registers);
}

}  // namespace weft::cpu
