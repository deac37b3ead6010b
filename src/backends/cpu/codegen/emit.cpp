// A box is covered in sweeps of ever narrower blocks: whole ones first, and at last the lanes left over, masked.
#include "backends/cpu/codegen/emit.hpp"

#include <algorithm>

#include "backends/cpu/codegen/block.hpp"
#include "backends/cpu/codegen/counted_loop.hpp"
#include "backends/cpu/codegen/memory.hpp"

namespace weft::cpu {
namespace {

using llvm::Value;

struct Sweep {
  int rows;
  int vectors;
  bool masked;
  Value* begin;  // Along the lane axis.
  Value* end;
  Value* first_row = nullptr;  // If they are not the box's own.
  Value* end_row = nullptr;
};

class FunctionEmitter {
 public:
  FunctionEmitter(llvm::Function* function, const FlatStage& flat, const Target& target)
      : builder_(llvm::BasicBlock::Create(function->getContext(), "", function)),
        flat_(flat),
        layout_(flat.signature.layout),
        target_(target) {
    for (std::size_t place = 0; place < flat.signature.size; ++place) {
      const bool is_address = std::ranges::binary_search(flat.signature.operands, place);
      llvm::Type* const type = is_address ? static_cast<llvm::Type*>(builder_.getPtrTy()) : builder_.getInt64Ty();
      arguments_.push_back(
          builder_.CreateLoad(type, builder_.CreateConstGEP1_64(builder_.getInt64Ty(), function->getArg(0), place)));
    }
  }

  void emit() {
    if (layout_.lane_axis == Layout::none) {
      emit_block(builder_, flat_, target_, arguments_, {1, 1, nullptr, {}});
    } else if (layout_.summed_axis != Layout::none) {
      emit_summing_sweeps();
    } else {
      emit_sweeps();
    }
    builder_.CreateRetVoid();
  }

 private:
  Value* begin(int axis) const { return arguments_[Signature::begin(axis)]; }
  Value* end(int axis) const { return arguments_[Signature::end(axis)]; }
  Value* length(int axis) { return builder_.CreateSub(end(axis), begin(axis)); }

  void emit_sweeps() {
    Value* done = begin(layout_.lane_axis);
    const auto sweep_to = [&](Value* stop, int rows, int vectors, bool masked) {
      if (rows > 1)
        stop = builder_.CreateSelect(builder_.CreateICmpSLT(length(layout_.row_axis), builder_.getInt64(rows)), done,
                                     stop);
      emit_sweep({rows, vectors, masked, done, stop});
      done = stop;
    };
    const auto sweep_whole = [&](int rows, int vectors) {
      Value* const left = builder_.CreateSub(end(layout_.lane_axis), done);
      const std::int64_t block = std::int64_t{layout_.lanes} * vectors;
      Value* whole = builder_.CreateAnd(left, -block);
      if (layout_.repeats_lanes) {
        Value* const is_much_left =
            builder_.CreateICmpSGT(builder_.CreateSub(left, whole), builder_.getInt64(block / 4));
        whole = builder_.CreateSelect(builder_.CreateAnd(is_much_left, builder_.CreateIsNotNull(whole)), left, whole);
      }
      sweep_to(builder_.CreateAdd(done, whole), rows, vectors, false);
    };
    if (!flat_.is_small) sweep_whole(layout_.rows, layout_.vectors);
    if (layout_.tail_rows > layout_.rows && layout_.vectors > 2) sweep_whole(2, layout_.vectors / 2);
    if (layout_.tail_rows > 1) sweep_to(end(layout_.lane_axis), layout_.tail_rows, 1, true);
    sweep_to(end(layout_.lane_axis), 1, 1, true);
  }

  // Each element must be added once, and each total must get its elements in order.
  void emit_summing_sweeps() {
    const auto end_of_blocks = [&](int axis, std::int64_t block) {
      return builder_.CreateAdd(begin(axis), builder_.CreateAnd(length(axis), -block));
    };
    const int lane_axis = layout_.lane_axis;
    Value* const split = end_of_blocks(lane_axis, std::int64_t{layout_.lanes} * layout_.vectors);
    const auto sweep_rows = [&](int rows, Value* first_row, Value* end_row) {
      emit_sweep({rows, layout_.vectors, false, begin(lane_axis), split, first_row, end_row});
      emit_sweep({rows, 1, true, split, end(lane_axis), first_row, end_row});
    };
    if (layout_.rows == 1) return sweep_rows(1, nullptr, nullptr);
    Value* const leftover = end_of_blocks(layout_.row_axis, layout_.rows);
    sweep_rows(layout_.rows, begin(layout_.row_axis), leftover);
    sweep_rows(1, leftover, end(layout_.row_axis));
  }

  void emit_sweep(const Sweep& sweep) {
    std::vector<CountedLoop> loops;
    // A loop of one iteration or none, which skips the outer loops of an empty sweep.
    loops.emplace_back(builder_, builder_.getInt64(0),
                       builder_.CreateZExt(builder_.CreateICmpSLT(sweep.begin, sweep.end), builder_.getInt64Ty()), 1);
    Block block{sweep.rows, sweep.vectors, nullptr, std::vector<Value*>(flat_.rank)};
    for (int axis = 0; axis < layout_.lane_axis; ++axis) {
      if ((layout_.unrolled & ir::axis_bit(axis)) != 0) continue;
      const int step = axis == layout_.row_axis ? sweep.rows : 1;
      const bool has_own_rows = axis == layout_.row_axis && sweep.first_row != nullptr;
      block.index[axis] = loops
                              .emplace_back(builder_, has_own_rows ? sweep.first_row : begin(axis),
                                            has_own_rows ? sweep.end_row : end(axis), step)
                              .counter();
      // The last block of rows moves back to fit, and computes some again.
      if (step > 1 && !has_own_rows)
        block.index[axis] = smaller(block.index[axis], builder_.CreateSub(end(axis), builder_.getInt64(step)));
    }
    const int length = layout_.lanes * sweep.vectors;
    Value* first = loops.emplace_back(builder_, sweep.begin, sweep.end, length).counter();
    if (layout_.repeats_lanes && !sweep.masked)
      first = smaller(first, builder_.CreateSub(sweep.end, builder_.getInt64(length)));
    block.index[layout_.lane_axis] = first;
    if (sweep.masked) block.mask = first_lanes(builder_.CreateSub(sweep.end, first));
    emit_block(builder_, flat_, target_, arguments_, block);
    for (; !loops.empty(); loops.pop_back()) loops.back().close();
  }

  Value* smaller(Value* a, Value* b) { return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b); }

  Value* first_lanes(Value* count) {
    llvm::Type* const type = builder_.getIntNTy(target_.vector_bits / layout_.lanes);
    Value* const narrow = builder_.CreateTrunc(smaller(count, builder_.getInt64(layout_.lanes)), type);
    return builder_.CreateICmpSLT(Memory(builder_, layout_.lanes, nullptr).ramp(type, 1),
                                  builder_.CreateVectorSplat(layout_.lanes, narrow));
  }

  llvm::IRBuilder<> builder_;
  const FlatStage& flat_;
  const Layout& layout_;
  const Target& target_;
  std::vector<Value*> arguments_;
};

}  // namespace

void emit_stage(llvm::Function* function, const FlatStage& flat, const Target& target) {
  FunctionEmitter(function, flat, target).emit();
}

}  // namespace weft::cpu
