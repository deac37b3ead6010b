#include "backends/cpu/codegen/block.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

#include "backends/cpu/codegen/arithmetic.hpp"
#include "backends/cpu/codegen/counted_loop.hpp"
#include "backends/cpu/codegen/memory.hpp"
#include "backends/cpu/codegen/speculation.hpp"
#include "compiler/cost_model.hpp"
#include "ir/guard.hpp"
#include "ir/reduction.hpp"
#include "ir/traverse.hpp"

namespace weft::cpu {
namespace {

using ir::Expr;
using ir::Op;
using llvm::Value;

// How a value varies within a block. A value that does not vary by lane is kept as a scalar.
struct Variation {
  bool by_row = false;
  bool by_lane = false;

  Variation operator|(Variation other) const { return {by_row || other.by_row, by_lane || other.by_lane}; }
};

// One vector of a block.
struct Place {
  int row;
  int vector;
};

// A node's values over a block. Places along which the node does not vary share one value.
struct Values {
  Variation variation;
  llvm::SmallVector<Value*, 8> by_place;
};

using Carried = std::vector<Values>;  // By slot.

Carried combine(Carried a, const Carried& b, llvm::function_ref<Value*(Value*, Value*)> function) {
  for (std::size_t which = 0; which < a.size(); ++which) {
    for (auto [x, y] : llvm::zip(a[which].by_place, b[which].by_place)) x = x != nullptr ? function(x, y) : nullptr;
  }
  return a;
}

class BlockEmitter {
 public:
  BlockEmitter(llvm::IRBuilder<>& builder, const FlatStage& flat, const Target& target,
               llvm::ArrayRef<Value*> arguments, const Block& block)
      : builder_(builder),
        flat_(flat),
        graph_(flat.graph),
        layout_(flat.signature.layout),
        arguments_(arguments),
        block_(block),
        cubes_rsqrt_(target.is_x86 && target.vector_bits == 512),
        arithmetic_(builder, target),
        memory_(builder, layout_.lanes, block.mask) {
    for (int row = 0; row < block.rows; ++row) {
      for (int vector = 0; vector < block.vectors; ++vector) places_.push_back({row, vector});
    }
  }

  void emit() {
    std::vector<Expr> roots;
    for (const FlatStage::Store& store : flat_.stores) {
      roots.insert(roots.end(), store.values.begin(), store.values.end());
      roots.push_back(graph_[store.place].operands[FlatStage::same_in_all_lanes]);
    }
    order_ = ir::schedule(graph_, roots);
    find_variations(ir::post_order(graph_, roots));
    emit_node_by_node(order_.top);
    layout_.summed_axis != Layout::none ? emit_sums() : emit_stores();
  }

 private:
  Variation variation_of(ir::AxisSet axes) const {
    const auto has = [&](int axis) { return axis != Layout::none && (axes & ir::axis_bit(axis)) != 0; };
    return {has(layout_.row_axis), has(layout_.lane_axis)};
  }

  // A loop's carried values are taken to vary with everything that the loop reads.
  void find_variations(const std::vector<Expr>& nodes) {
    for (const Expr expr : std::views::reverse(nodes)) {
      const ir::Node& node = graph_[expr];
      if (node.op != Op::loop) continue;
      Variation variation = variation_of(node.axes);
      for (const Expr outer : node.loops) variation = variation | carried_variation_.at(outer);
      carried_variation_[node.counter()] = variation;
    }
    for (const Expr expr : nodes) {
      const ir::Node& node = graph_[expr];
      Variation variation = variation_of(node.axes);
      if (node.op == Op::carried || node.op == Op::loop) variation = carried_variation_.at(node.counter());
      for (const Expr operand : node.operands) variation = variation | values_.at(operand).variation;
      for (const Expr operand : node.operands) ++uses_[operand];
      values_[expr] = blank(variation);
    }
  }

  Values blank(Variation variation) const { return {variation, llvm::SmallVector<Value*, 8>(places_.size())}; }

  Value*& at(Values& values, Place place) const {
    return values.by_place[(values.variation.by_row ? place.row * block_.vectors : 0) +
                           (values.variation.by_lane ? place.vector : 0)];
  }

  Value* get(Expr expr, Place place, bool as_vector = false) {
    Value* const value = at(values_.at(expr), place);
    return as_vector && !value->getType()->isVectorTy() ? builder_.CreateVectorSplat(layout_.lanes, value) : value;
  }

  // In this order the rows of a stencil use a shared load back to back, which keeps its live range short.
  void emit_node_by_node(const std::vector<Expr>& nodes) {
    for (const Expr expr : nodes) {
      if (graph_[expr].op == Op::loop) {
        emit_loop(expr, graph_[expr]);
      } else {
        for (const Place place : places_) emit_once(expr, place);
      }
    }
  }

  // Inside a loop, places go in pairs: enough chains of work to hide latency, with few enough temporaries to stay in
  // registers beside what the loop carries.
  void emit_in_pairs(const std::vector<Expr>& nodes) {
    for (std::size_t first = 0; first < places_.size(); first += 2) {
      for (const Expr expr : nodes) {
        for (const Place place : llvm::ArrayRef(places_).drop_front(first).take_front(2)) emit_once(expr, place);
      }
    }
  }

  void emit_once(Expr expr, Place place) {
    Values& values = values_.at(expr);
    if (at(values, place) == nullptr) at(values, place) = compute(expr, place, values.variation.by_lane);
  }

  void emit_loop(Expr expr, const ir::Node& loop) {
    const std::vector<Expr>& body = order_.body(loop);
    Value* const count = get(graph_[loop.counter()].operands[0], {});
    const bool may_speculate = layout_.speculated_iterations > 0 && is_innermost(loop) && !ir::is_guarded(graph_, loop);
    const Speculation speculation = may_speculate ? find_speculation(graph_, loop, body) : Speculation();
    const Carried initial = carried_from(loop, loop.initial());
    slots_[expr] = speculation.nan_checks.empty() ? iterate(loop, builder_.getInt64(0), count, initial)
                                                  : iterate_speculatively(loop, count, initial, speculation);
  }

  bool is_innermost(const ir::Node& loop) const {
    return std::ranges::none_of(order_.body(loop), [&](Expr each) { return graph_[each].op == Op::loop; });
  }

  Carried carried_from(const ir::Node& loop, std::span<const Expr> exprs) {
    const Variation variation = carried_variation_.at(loop.counter());
    Carried carried(exprs.size(), blank(variation));
    for (std::size_t which = 0; which < exprs.size(); ++which) {
      for (const Place place : places_) at(carried[which], place) = get(exprs[which], place, variation.by_lane);
    }
    return carried;
  }

  // Runs `step` in a counted loop, passing the values from each iteration to the next.
  Carried repeat(Value* begin, Value* end, std::int64_t stride, const Carried& initial,
                 llvm::function_ref<Carried(Value* counter, const Carried&)> step, bool is_guarded = false) {
    const auto goes_on = [&](const Carried& carried) {
      return is_guarded ? in_any_lane(carried[0].by_place) : nullptr;
    };
    CountedLoop loop(builder_, begin, end, stride, goes_on(initial));
    const Carried current = combine(initial, initial, [&](Value* value, Value*) { return loop.carry(value); });
    const Carried next = step(loop.counter(), current);
    loop.close(goes_on(next));
    return combine(current, next,
                   [&](Value* phi, Value* value) { return loop.finish(llvm::cast<llvm::PHINode>(phi), value); });
  }

  Carried iterate(const ir::Node& loop, Value* begin, Value* end, const Carried& initial) {
    return repeat(
        begin, end, 1, initial,
        [&](Value* counter, const Carried& current) {
          const std::vector<Expr>& body = order_.body(loop);
          for (const Expr expr : body) values_.at(expr) = blank(values_.at(expr).variation);
          at(values_.at(loop.counter()), {}) = counter;
          slots_[loop.counter()] = current;
          is_innermost(loop) ? emit_in_pairs(body) : emit_node_by_node(body);
          return carried_from(loop, loop.next());
        },
        ir::is_guarded(graph_, loop));
  }

  // Runs the fast version in stretches of iterations, and repeats a stretch with full checks if its speculation failed.
  Carried iterate_speculatively(const ir::Node& loop, Value* count, const Carried& initial,
                                const Speculation& speculation) {
    const std::int64_t stretch = layout_.speculated_iterations;
    return repeat(builder_.getInt64(0), count, stretch, initial, [&](Value* begin, const Carried& before) {
      Value* const end = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smin,
                                                        builder_.CreateAdd(begin, builder_.getInt64(stretch)), count);
      speculation_ = speculation;
      const Carried speculated = iterate(loop, begin, end, before);
      speculation_ = {};
      Value* const retries = builder_.CreateZExt(builder_.CreateOr(has_special(speculated, speculation.nan_checks),
                                                                   meets_excluded(speculation, begin, stretch)),
                                                 builder_.getInt64Ty());
      return repeat(builder_.getInt64(0), retries, 1, speculated,
                    [&](Value*, const Carried&) { return iterate(loop, begin, end, before); });
    });
  }

  Value* has_special(const Carried& carried, const std::vector<std::size_t>& slots) {
    llvm::SmallVector<Value*> found;
    for (const std::size_t which : slots) {
      for (Value* const value : carried[which].by_place) {
        if (value == nullptr) continue;
        found.push_back(builder_.CreateFCmpUEQ(builder_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, value),
                                               llvm::ConstantFP::getInfinity(value->getType())));
      }
    }
    return in_any_lane(found);
  }

  Value* meets_excluded(const Speculation& speculation, Value* begin, std::int64_t length) {
    Value* found = builder_.getFalse();
    for (const Expr excluded : speculation.excluded) {
      llvm::SmallVector<Value*> within;
      for (const Place place : places_) {
        Value* const value = get(excluded, place);
        Value* const first = builder_.CreateTrunc(begin, value->getType()->getScalarType());
        within.push_back(builder_.CreateICmpULT(builder_.CreateSub(value, arithmetic_.broadcast_like(first, value)),
                                                llvm::ConstantInt::get(value->getType(), length)));
      }
      found = builder_.CreateOr(found, in_any_lane(within));
    }
    return found;
  }

  // The conditions are all vectors or all scalars. Null entries are skipped.
  Value* in_any_lane(llvm::ArrayRef<Value*> conditions) {
    Value* any = nullptr;
    for (Value* const condition : conditions) {
      if (condition != nullptr) any = any != nullptr ? builder_.CreateOr(any, condition) : condition;
    }
    if (!any->getType()->isVectorTy()) return any;
    return builder_.CreateOrReduce(block_.mask != nullptr ? builder_.CreateAnd(any, block_.mask) : any);
  }

  Value* compute(Expr expr, Place place, bool as_vector) {
    if (const auto shortcut = speculation_.shortcuts.find(expr); shortcut != speculation_.shortcuts.end()) {
      return get(shortcut->second, place, as_vector);
    }
    const ir::Node& node = graph_[expr];
    switch (node.op) {
      case Op::constant: return arithmetic_.constant(node.type, node.payload);
      case Op::variable: return argument(node);
      case Op::index: return index(static_cast<int>(node.payload), place);
      case Op::load: return load(node, place);
      case Op::carried:
      case Op::result: return at(slots_.at(node.operands[0])[node.payload], place);
      case Op::bitcast: return arithmetic_.bitcast(get(node.operands[0], place), node.type);
      case Op::cast: return arithmetic_.cast(get(node.operands[0], place), graph_[node.operands[0]].type, node.type);
      default: break;
    }
    if (Value* const product = fused_rsqrt(expr, place, as_vector)) return product;
    llvm::SmallVector<Value*, 3> operands;
    for (const Expr operand : node.operands) operands.push_back(get(operand, place, as_vector));
    return arithmetic_.apply(node.op, graph_[node.operands.back()].type, operands);
  }

  // A float32 rsqrt, alone or with the one product that uses it. Null for anything else.
  Value* fused_rsqrt(Expr expr, Place place, bool as_vector) {
    const ir::Node& node = graph_[expr];
    if (node.type != DType::float32) return nullptr;
    const auto times = [&](Value* factor, Expr root) {
      Value* const addend = node.op == Op::fma ? get(node.operands[2], place, as_vector) : nullptr;
      return arithmetic_.times_rsqrt(factor, get(graph_[root].operands[0], place, as_vector), addend,
                                     !speculation_.unchecked_rsqrts.contains(root));
    };
    if (node.op == Op::rsqrt) return times(arithmetic_.constant(DType::float32, ir::to_bits(1.0F)), expr);
    if (const auto cube = cubes_rsqrt_ ? as_cube(node) : std::nullopt) {
      Value* const factor =
          cube->factor ? get(*cube->factor, place) : arithmetic_.constant(DType::float32, ir::to_bits(1.0F));
      return arithmetic_.times_rsqrt_cubed(factor, get(graph_[cube->root].operands[0], place, as_vector),
                                           !speculation_.unchecked_rsqrts.contains(cube->root));
    }
    if (node.op != Op::mul && node.op != Op::fma) return nullptr;
    for (const std::size_t side : {1, 0}) {
      const Expr root = node.operands[side];
      // An rsqrt that varies less than the product is not fused, since it can be computed fewer times.
      if (graph_[root].op == Op::rsqrt && uses_.at(root) == 1 && graph_[root].axes == node.axes &&
          graph_[root].loops == node.loops) {
        return times(get(node.operands[1 - side], place), root);
      }
    }
    return nullptr;
  }

  struct Cube {
    Expr root;
    std::optional<Expr> factor;
  };

  // Matches rsqrt(x)^3 times at most one other factor, as in the inverse square law.
  std::optional<Cube> as_cube(const ir::Node& product) const {
    if (product.op != Op::mul) return std::nullopt;
    std::vector<Expr> factors = product.operands;
    for (std::size_t k = 0; k < factors.size() && factors.size() < 4;) {
      const ir::Node& node = graph_[factors[k]];
      if (node.op == Op::mul && node.axes == product.axes && node.loops == product.loops) {
        factors[k] = node.operands[0];
        factors.push_back(node.operands[1]);
      } else {
        ++k;
      }
    }
    const auto root = std::ranges::find_if(factors, [&](Expr each) {
      return graph_[each].op == Op::rsqrt && graph_[each].axes == product.axes &&
             std::ranges::count(factors, each) == 3;
    });
    if (root == factors.end()) return std::nullopt;
    const auto other = std::ranges::find_if(factors, [&](Expr each) { return each != *root; });
    return Cube{*root, other != factors.end() ? std::optional(*other) : std::nullopt};
  }

  Value* argument(const ir::Node& variable) {
    llvm::Type* const type = register_type(builder_.getContext(), variable.type);
    Value* const bits =
        builder_.CreateTrunc(arguments_[variable.payload], builder_.getIntNTy(type->getPrimitiveSizeInBits()));
    return arithmetic_.bitcast(bits, variable.type);
  }

  Value* index(int axis, Place place) {
    if (axis == layout_.row_axis) return arithmetic_.add(block_.index[axis], builder_.getInt64(place.row));
    if (axis != layout_.lane_axis) return block_.index[axis];
    Value* const first =
        builder_.CreateAdd(block_.index[axis], builder_.getInt64(std::int64_t{place.vector} * layout_.lanes));
    return builder_.CreateAdd(builder_.CreateVectorSplat(layout_.lanes, first), memory_.ramp(builder_.getInt64Ty(), 1));
  }

  // The constant distance between the elements of neighbouring lanes, if they have one.
  std::optional<std::int64_t> lane_stride(const ir::Node& load) const {
    const ir::Node& part = graph_[load.operands[FlatStage::by_lane]];
    if (part.op == Op::constant) return 0;
    if (part.op == Op::index) return 1;
    if (part.op == Op::mul && graph_[part.operands[0]].op == Op::index) return graph_.as_integer(part.operands[1]);
    return std::nullopt;
  }

  // Whether an offset is linear in the lane axis's index, as that down a column is. It is looked into only so deep.
  bool is_linear(Expr offset, int depth = 4) const {
    const ir::Node& node = graph_[offset];
    const auto varies = [&](Expr expr) { return values_.at(expr).variation.by_lane; };
    if (!varies(offset) || node.op == Op::index) return true;
    const bool keeps_it_linear = node.op == Op::add || node.op == Op::sub ||
                                 (node.op == Op::mul && std::ranges::count_if(node.operands, varies) == 1);
    return keeps_it_linear && depth > 0 &&
           std::ranges::all_of(node.operands, [&](Expr each) { return is_linear(each, depth - 1); });
  }

  // Whether an offset is that of the first lane or of the last, as in `x[i / 256]`: it varies by lane through one
  // quotient alone, which it leaves in `quotient`. It is looked into only so deep.
  bool has_two_values(Expr offset, std::optional<Expr>& quotient, int depth = 6) const {
    const ir::Node& node = graph_[offset];
    if (!values_.at(offset).variation.by_lane) return true;
    if (node.op == Op::floor_div && counts_lanes(node.operands[0]) &&
        graph_.as_integer(node.operands[1]).value_or(0) >= layout_.lanes)
      return std::exchange(quotient, offset).value_or(offset) == offset;
    const bool is_arithmetic = node.op == Op::add || node.op == Op::sub || node.op == Op::mul ||
                               node.op == Op::minimum || node.op == Op::maximum;
    return is_arithmetic && depth > 0 &&
           std::ranges::all_of(node.operands, [&](Expr each) { return has_two_values(each, quotient, depth - 1); });
  }

  // Whether it is the lane axis's index, or that and something that all lanes share.
  bool counts_lanes(Expr value) const {
    const ir::Node& node = graph_[value];
    const auto varies = [&](Expr expr) { return values_.at(expr).variation.by_lane; };
    if (node.op == Op::index) return varies(value);
    return (node.op == Op::add || node.op == Op::sub) && std::ranges::count_if(node.operands, varies) == 1 &&
           graph_[*std::ranges::find_if(node.operands, varies)].op == Op::index;
  }

  // A linear offset at one position of the lane axis.
  Value* in_one_lane(Expr offset, Place place, Value* position) {
    const ir::Node& node = graph_[offset];
    if (!values_.at(offset).variation.by_lane) return get(offset, place);
    if (node.op == Op::index) return position;
    return arithmetic_.apply(
        node.op, DType::int64,
        std::array{in_one_lane(node.operands[0], place, position), in_one_lane(node.operands[1], place, position)});
  }

  // The address of lane 0. The constant offset is added last, so that it folds into the addressing mode.
  Value* address(const ir::Node& load, Place place, std::int64_t stride) {
    Value* pointer = arguments_[flat_.signature.operands[slot(load.array())]];
    pointer = memory_.advance(load.type, pointer, get(load.operands[FlatStage::same_in_all_lanes], place));
    if (stride != 0) {
      Value* const first = block_.index[layout_.lane_axis];
      pointer = memory_.advance(load.type, pointer,
                                stride == 1 ? first : builder_.CreateMul(first, builder_.getInt64(stride)));
    }
    const ir::Bits offset =
        graph_[load.operands[FlatStage::constant]].payload + ir::to_bits(stride) * place.vector * layout_.lanes;
    return memory_.advance(load.type, pointer, builder_.getInt64(offset));
  }

  Value* load(const ir::Node& node, Place place) {
    const std::optional<std::int64_t> stride = lane_stride(node);
    Value* const pointer = address(node, place, stride.value_or(0));
    const bool begins_cache_line =
        std::size_t{1} * place.vector * layout_.lanes * size_of(node.type) % compiler::cost::cache_line == 0;
    if (layout_.prefetch_bytes > 0 && stride == 1 && node.loops.empty() && begins_cache_line)
      memory_.prefetch(pointer, layout_.prefetch_bytes);
    if (stride.value_or(0) != 0) return memory_.load_strided(node.type, pointer, stride.value_or(0));
    const Expr by_lane = node.operands[FlatStage::by_lane];
    if (block_.mask == nullptr && values_.at(by_lane).variation.by_lane && is_linear(by_lane)) {
      const auto offset_at = [&](Value* position) { return in_one_lane(by_lane, place, position); };
      Value* const first = builder_.CreateAdd(block_.index[layout_.lane_axis],
                                              builder_.getInt64(std::int64_t{place.vector} * layout_.lanes));
      return memory_.load_spaced(node.type, memory_.advance(node.type, pointer, offset_at(first)),
                                 builder_.CreateSub(offset_at(builder_.getInt64(1)), offset_at(builder_.getInt64(0))));
    }
    Value* const offsets = get(by_lane, place);
    if (!offsets->getType()->isVectorTy())
      return memory_.load_scalar(node.type, memory_.advance(node.type, pointer, offsets));
    std::optional<Expr> quotient;
    return block_.mask == nullptr && has_two_values(by_lane, quotient) ? memory_.load_ends(node.type, pointer, offsets)
                                                                       : memory_.gather(node.type, pointer, offsets);
  }

  // The places that go to one vector of totals are added to it in their order.
  void emit_sums() {
    const FlatStage::Store& store = flat_.stores[0];
    const ir::Node& target = graph_[store.place];
    const bool is_along_lanes = layout_.summed_axis == layout_.lane_axis;
    const int vectors_of_totals = static_cast<int>(ir::row_lanes) / layout_.lanes;
    std::map<std::pair<int, int>, llvm::SmallVector<Value*>> terms;
    for (const auto [row, vector] : places_) {
      terms[is_along_lanes ? std::pair(row, vector % vectors_of_totals) : std::pair(0, vector)].push_back(
          get(store.values[0], {row, vector}, true));
    }
    for (const auto& [where, values] : terms) {
      const Place place{where.first, where.second};
      Value* const pointer = address(target, place, is_along_lanes ? 0 : 1);
      memory_.add_to(is_along_lanes ? memory_.advance(target.type, pointer, lane_in_totals(place.vector)) : pointer,
                     values);
    }
  }

  Value* lane_in_totals(int vector) {
    Value* const first = block_.index[layout_.lane_axis];
    Value* const leaf = builder_.CreateUDiv(first, builder_.getInt64(ir::row_leaf));
    Value* const lane = builder_.CreateURem(first, builder_.getInt64(ir::row_lanes));
    return builder_.CreateAdd(builder_.CreateAdd(builder_.CreateMul(leaf, builder_.getInt64(ir::row_lanes)), lane),
                              builder_.getInt64(std::int64_t{vector} * layout_.lanes));
  }

  struct PendingStore {
    DType type;
    Value* pointer;
    llvm::SmallVector<Value*> values;
  };

  void emit_stores() {
    constexpr std::size_t min_streamed_bytes = 32;
    std::vector<PendingStore> stores;
    bool may_stream = flat_.may_stream && block_.mask == nullptr;
    Value* misalignment = builder_.CreateXor(arguments_[Signature::streaming], 1);
    for (const FlatStage::Store& store : flat_.stores) {
      const ir::Node& target = graph_[store.place];
      const std::size_t bytes = layout_.lanes * size_of(target.type);
      may_stream = may_stream && bytes >= min_streamed_bytes;
      for (const Place place : places_) {
        PendingStore& pending =
            stores.emplace_back(PendingStore{target.type, address(target, place, lane_stride(target).value_or(0))});
        for (const Expr value : store.values)
          pending.values.push_back(get(value, place, layout_.lane_axis != Layout::none));
        // If the first two rows are aligned, so is the row stride, and with it every row.
        if (place.vector > 0 || place.row > 1) continue;
        misalignment = builder_.CreateOr(
            misalignment,
            builder_.CreateAnd(builder_.CreatePtrToInt(pending.pointer, builder_.getInt64Ty()), bytes - 1));
      }
    }
    const auto store_all = [&](bool streaming) {
      for (const PendingStore& store : stores) memory_.store(store.type, store.pointer, store.values, streaming);
    };
    if (!may_stream) return store_all(false);

    const auto new_block = [&] {
      return llvm::BasicBlock::Create(builder_.getContext(), "", builder_.GetInsertBlock()->getParent());
    };
    const std::array branches{new_block(), new_block()};
    llvm::BasicBlock* const after = new_block();
    builder_.CreateCondBr(builder_.CreateIsNotNull(misalignment), branches[0], branches[1]);
    for (llvm::BasicBlock* const branch : branches) {
      builder_.SetInsertPoint(branch);
      store_all(branch == branches[1]);
      builder_.CreateBr(after);
    }
    builder_.SetInsertPoint(after);
  }

  llvm::IRBuilder<>& builder_;
  const FlatStage& flat_;
  const ir::Graph& graph_;
  const Layout& layout_;
  llvm::ArrayRef<Value*> arguments_;
  const Block& block_;
  bool cubes_rsqrt_;  // Only AVX-512's estimate is accurate enough to be cubed.
  Arithmetic arithmetic_;
  Memory memory_;
  std::vector<Place> places_;
  ir::Schedule order_;
  std::unordered_map<Expr, Variation> carried_variation_;  // By counter.
  std::unordered_map<Expr, Values> values_;
  Speculation speculation_;  // While a speculative loop is being emitted.
  std::unordered_map<Expr, int> uses_;
  std::unordered_map<Expr, Carried> slots_;  // Carried values, by counter and by loop.
};

}  // namespace

void emit_block(llvm::IRBuilder<>& builder, const FlatStage& flat, const Target& target,
                llvm::ArrayRef<Value*> arguments, const Block& block) {
  BlockEmitter(builder, flat, target, arguments, block).emit();
}

}  // namespace weft::cpu
