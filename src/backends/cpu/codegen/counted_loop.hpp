// A loop in LLVM IR.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weft::cpu {

/// `for (counter = begin; counter < end; counter += step)`. Whatever is built between the constructor and `close` is
/// the body.
class CountedLoop {
 public:
  /// Here and in `close`, `goes_on` is a further condition for the next iteration, if it is not null.
  CountedLoop(llvm::IRBuilder<>& builder, llvm::Value* begin, llvm::Value* end, std::int64_t step,
              llvm::Value* goes_on = nullptr)
      : builder_(builder),
        end_(end),
        step_(step),
        before_(builder.GetInsertBlock()),
        body_(new_block()),
        after_(new_block()) {
    branch(begin, goes_on);
    builder_.SetInsertPoint(body_);
    counter_ = carry(begin);
  }

  llvm::Value* counter() const { return counter_; }

  /// A value that passes from one iteration to the next. Make all of them before the body.
  llvm::PHINode* carry(llvm::Value* initial) {
    llvm::PHINode* const carried = builder_.CreatePHI(initial->getType(), 2);
    carried->addIncoming(initial, before_);
    return carried;
  }

  void close(llvm::Value* goes_on = nullptr) {
    last_ = builder_.GetInsertBlock();
    llvm::Value* const next = builder_.CreateNSWAdd(counter_, builder_.getInt64(step_));
    counter_->addIncoming(next, last_);
    branch(next, goes_on);
    after_->moveAfter(last_);
    builder_.SetInsertPoint(after_);
  }

  /// Call right after `close`. Sets the carried value's next value, and returns its value after the loop.
  llvm::Value* finish(llvm::PHINode* carried, llvm::Value* next) {
    carried->addIncoming(next, last_);
    llvm::PHINode* const result = carry(carried->getIncomingValueForBlock(before_));
    result->addIncoming(next, last_);
    return result;
  }

  /// After `close`: asks LLVM, if it vectorises the loop, to mask the last iteration and leave no scalar remainder.
  void prefer_masked_vectors() {
    llvm::LLVMContext& context = builder_.getContext();
    const auto hint = [&](const char* name, llvm::Constant* value) {
      return llvm::MDNode::get(context, {llvm::MDString::get(context, name), llvm::ConstantAsMetadata::get(value)});
    };
    llvm::MDNode* const hints =
        llvm::MDNode::getDistinct(context, {nullptr, hint("llvm.loop.vectorize.predicate.enable", builder_.getTrue()),
                                            hint("llvm.loop.interleave.count", builder_.getInt32(1))});
    hints->replaceOperandWith(0, hints);  // LLVM knows a loop's hints by this reference to themselves.
    last_->getTerminator()->setMetadata(llvm::LLVMContext::MD_loop, hints);
  }

 private:
  void branch(llvm::Value* counter, llvm::Value* goes_on) {
    llvm::Value* const in_range = builder_.CreateICmpSLT(counter, end_);
    builder_.CreateCondBr(goes_on != nullptr ? builder_.CreateAnd(in_range, goes_on) : in_range, body_, after_);
  }

  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(builder_.getContext(), "", before_->getParent()); }

  llvm::IRBuilder<>& builder_;
  llvm::Value* end_;
  std::int64_t step_;
  llvm::BasicBlock* before_;
  llvm::BasicBlock* body_;
  llvm::BasicBlock* after_;
  llvm::BasicBlock* last_ = nullptr;
  llvm::PHINode* counter_ = nullptr;
};

}  // namespace weft::cpu
