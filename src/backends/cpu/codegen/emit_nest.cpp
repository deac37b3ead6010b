// Variables and the addresses of buffers live in stack slots, which LLVM turns into registers. Each buffer has a type
// of its own for alias analysis, which is how LLVM learns that no two overlap.
#include "backends/cpu/codegen/emit_nest.hpp"

#include <llvm/IR/MDBuilder.h>

#include <map>
#include <unordered_map>

#include "backends/cpu/codegen/arithmetic.hpp"
#include "backends/cpu/codegen/counted_loop.hpp"
#include "ir/guard.hpp"
#include "ir/reduction.hpp"
#include "ir/traverse.hpp"

namespace weft::cpu {
namespace {

namespace nest = compiler::nest;
using ir::Expr;
using ir::Op;
using llvm::Value;

// A buffer of a constant size up to this is on the stack.
constexpr std::int64_t max_stack_elements = 64;

class NestEmitter {
 public:
  NestEmitter(llvm::Function* function, const ir::Program& program, const compiler::LoopNest& source,
              const Target& target)
      : function_(function),
        program_(program),
        graph_(program.graph),
        nest_(source),
        entry_(new_block()),
        builder_(new_block()),
        arithmetic_(builder_, target) {}

  NestSignature emit() {
    llvm::BasicBlock* const start = builder_.GetInsertBlock();
    emit_loop(nest_.loop, argument(NestSignature::begin, word()), argument(NestSignature::end, word()),
              argument(NestSignature::stopped, address()));
    builder_.CreateRetVoid();

    // Only now is it known what the nest takes from outside.
    std::size_t place = NestSignature::fixed_count;
    for (const ir::ArrayId array : signature_.arrays)
      entry_.CreateStore(argument(place++, address()), buffers_.at(array).address);
    for (const ir::VariableId variable : signature_.variables) {
      llvm::Type* const type = variables_.at(variable)->getAllocatedType();
      Value* const bits = entry_.CreateTrunc(argument(place++, word()), entry_.getIntNTy(type->getScalarSizeInBits()));
      entry_.CreateStore(entry_.CreateBitCast(bits, type), variables_.at(variable));
    }
    for (llvm::AllocaInst* reducer : reducers_) entry_.CreateStore(argument(place++, address()), reducer);
    entry_.CreateBr(start);
    return std::move(signature_);
  }

 private:
  struct Buffer {
    llvm::AllocaInst* address;
    llvm::MDNode* alias_type;
  };
  using Values = std::unordered_map<Expr, Value*>;

  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(function_->getContext(), "", function_); }
  llvm::Type* word() { return entry_.getInt64Ty(); }
  llvm::PointerType* address() { return entry_.getPtrTy(); }
  llvm::Type* in_register(DType type) { return register_type(function_->getContext(), type); }
  llvm::Type* in_memory(DType type) { return type == DType::boolean ? entry_.getInt8Ty() : in_register(type); }

  Value* argument(std::size_t place, llvm::Type* type) {
    return entry_.CreateLoad(type, entry_.CreateConstGEP1_64(word(), function_->getArg(0), place));
  }

  // What is read before the nest has set it comes from the frame. The same goes for a buffer.
  llvm::AllocaInst* variable(ir::VariableId id, bool is_read) {
    const auto [entry, is_new] = variables_.try_emplace(id);
    if (is_new) entry->second = entry_.CreateAlloca(in_register(program_.variables[slot(id)].type));
    if (is_new && is_read) signature_.variables.push_back(id);
    return entry->second;
  }

  const Buffer& buffer(ir::ArrayId array, bool is_reserved = false) {
    const auto [entry, is_new] = buffers_.try_emplace(array);
    if (!is_new) return entry->second;
    llvm::MDBuilder metadata(function_->getContext());
    llvm::MDNode* const type =
        metadata.createTBAAScalarTypeNode(std::to_string(buffers_.size()), metadata.createTBAARoot("weft"));
    if (!is_reserved) signature_.arrays.push_back(array);
    return entry->second = {entry_.CreateAlloca(address()), metadata.createTBAAStructTagNode(type, type, 0)};
  }

  Value* start_of(ir::ArrayId array) { return builder_.CreateLoad(address(), buffer(array).address); }
  Value* address_of(const ir::Node& load, Value* offset) {
    return builder_.CreateInBoundsGEP(in_memory(load.type), start_of(load.array()), offset);
  }

  template <class Access>
  Access* tagged(Access* access, ir::ArrayId array) {
    access->setMetadata(llvm::LLVMContext::MD_tbaa, buffer(array).alias_type);
    return access;
  }

  std::vector<Value*> evaluate(std::span<const Expr> roots) {
    const ir::Schedule order = ir::schedule(graph_, roots);
    Values values;
    compute(order.top, order, values);
    std::vector<Value*> results;
    for (const Expr root : roots) results.push_back(values.at(root));
    return results;
  }
  Value* evaluate(Expr root) { return evaluate({&root, 1})[0]; }

  void compute(const std::vector<Expr>& block, const ir::Schedule& order, Values& values) {
    for (const Expr expr : block) {
      const ir::Node& node = graph_[expr];
      if (node.op == Op::loop) {
        results_[expr] = compute_loop(node, order, values);
      } else if (node.op != Op::counter && node.op != Op::carried) {
        values[expr] = node.op == Op::result ? results_.at(node.operands[0])[node.payload] : value_of(node, values);
      }
    }
  }

  Value* value_of(const ir::Node& node, const Values& values) {
    std::vector<Value*> operands;
    for (const Expr operand : node.operands) operands.push_back(values.at(operand));
    switch (node.op) {
      case Op::constant: return arithmetic_.constant(node.type, node.payload);
      case Op::variable:
        return builder_.CreateLoad(in_register(node.type), variable(static_cast<ir::VariableId>(node.payload), true));
      case Op::load: {
        Value* const stored =
            tagged(builder_.CreateLoad(in_memory(node.type), address_of(node, operands[0])), node.array());
        return node.type == DType::boolean ? builder_.CreateIsNotNull(stored) : stored;
      }
      case Op::cast: return arithmetic_.cast(operands[0], graph_[node.operands[0]].type, node.type);
      case Op::bitcast: return arithmetic_.bitcast(operands[0], node.type);
      default: return arithmetic_.apply(node.op, graph_[node.operands.back()].type, operands);
    }
  }

  std::vector<Value*> compute_loop(const ir::Node& node, const ir::Schedule& order, Values& values) {
    const bool is_guarded = ir::is_guarded(graph_, node);
    CountedLoop loop(builder_, builder_.getInt64(0), values.at(graph_[node.counter()].operands[0]), 1,
                     is_guarded ? values.at(node.initial()[0]) : nullptr);
    std::vector<llvm::PHINode*> carried;
    for (const Expr initial : node.initial()) carried.push_back(loop.carry(values.at(initial)));
    values[node.counter()] = loop.counter();
    for (const Expr expr : order.body(node)) {
      if (graph_[expr].op == Op::carried) values[expr] = carried[graph_[expr].payload];
    }
    compute(order.body(node), order, values);
    loop.close(is_guarded ? values.at(node.next()[0]) : nullptr);
    std::vector<Value*> results;
    for (std::size_t k = 0; k < carried.size(); ++k)
      results.push_back(loop.finish(carried[k], values.at(node.next()[k])));
    return results;
  }

  void emit(const nest::Statements& statements) {
    for (const nest::Statement& statement : statements)
      std::visit([&](const auto& action) { emit(action); }, statement.action);
  }

  void emit(const ir::Let& let) {
    Value* const value = evaluate(let.value);
    builder_.CreateStore(value, variable(let.variable, false));
  }

  void emit(const nest::Store& store) {
    std::vector<Expr> roots = store.values;
    for (const Expr place : store.places) roots.push_back(graph_[place].operands[0]);
    const std::vector<Value*> values = evaluate(roots);
    for (std::size_t k = 0; k < store.places.size(); ++k) {
      const ir::Node& place = graph_[store.places[k]];
      Value* const stored = builder_.CreateZExt(values[k], in_memory(place.type));
      tagged(builder_.CreateStore(stored, address_of(place, values[store.places.size() + k])), place.array());
    }
  }

  void emit(const nest::For& loop) { emit_loop(loop, builder_.getInt64(0), evaluate(loop.count), nullptr); }

  static bool has_loop(const nest::Statements& statements) {
    return std::ranges::any_of(statements, [](const nest::Statement& statement) {
      const auto* const loop = std::get_if<nest::For>(&statement.action);
      const auto* const choice = std::get_if<nest::If>(&statement.action);
      return (loop != nullptr && !loop->is_over_row) ||
             (choice != nullptr && std::ranges::any_of(choice->arms, has_loop));
    });
  }

  bool may_run_long(const nest::For& loop) const { return graph_.as_integer(loop.stop) != 0 || has_loop(loop.body); }

  void emit_poll() {
    llvm::LoadInst* const flag =
        builder_.CreateAlignedLoad(builder_.getInt8Ty(), argument(NestSignature::cancelled, address()), llvm::Align(1));
    flag->setAtomic(llvm::AtomicOrdering::Monotonic);
    emit_rarely(builder_.CreateIsNotNull(flag), [&] { builder_.CreateRetVoid(); });
  }

  void emit_loop(const nest::For& source, Value* begin, Value* end, Value* stopped) {
    CountedLoop loop(builder_, begin, end, 1);
    builder_.CreateStore(loop.counter(), variable(source.index, false));
    emit(source.body);
    if (stopped == nullptr && may_run_long(source)) emit_poll();
    if (graph_.as_integer(source.stop) == 0) {
      loop.close();
      if (source.is_over_row) loop.prefer_masked_vectors();
      return;
    }
    Value* const stops = evaluate(source.stop);
    if (stopped != nullptr) builder_.CreateStore(builder_.CreateZExt(stops, word()), stopped);
    loop.close(builder_.CreateNot(stops));
  }

  void emit_if(Value* condition, const std::function<void(std::size_t arm)>& emit_arm,
               llvm::MDNode* weights = nullptr) {
    const std::array arms{new_block(), new_block()};
    llvm::BasicBlock* const after = new_block();
    builder_.CreateCondBr(condition, arms[0], arms[1], weights);
    for (const std::size_t arm : {0, 1}) {
      builder_.SetInsertPoint(arms.at(arm));
      emit_arm(arm);
      if (builder_.GetInsertBlock()->getTerminator() == nullptr) builder_.CreateBr(after);
    }
    builder_.SetInsertPoint(after);
  }

  void emit_rarely(Value* condition, const std::function<void()>& body) {
    emit_if(
        condition,
        [&](std::size_t arm) {
          if (arm == 0) body();
        },
        llvm::MDBuilder(function_->getContext()).createUnlikelyBranchWeights());
  }

  void emit(const nest::If& choice) {
    emit_if(evaluate(choice.condition), [&](std::size_t arm) { emit(choice.arms.at(arm)); });
  }

  Value* call(Value* callee, llvm::Type* result, const std::vector<Value*>& arguments) {
    std::vector<llvm::Type*> types;
    for (const Value* each : arguments) types.push_back(each->getType());
    llvm::CallInst* const made = builder_.CreateCall(llvm::FunctionType::get(result, types, false), callee, arguments);
    made->setOnlyAccessesInaccessibleMemOrArgMem();
    made->setDoesNotThrow();
    return made;
  }

  Value* call_host(NestSignature::Fixed which, llvm::Type* result, std::size_t number, Value* detail) {
    return call(argument(which, address()), result,
                {argument(NestSignature::host, address()), builder_.getInt64(number), detail});
  }

  void emit(const nest::Reserve& reserve) {
    const DType type = program_[reserve.buffer].type;
    llvm::AllocaInst* const held = buffer(reserve.buffer, true).address;
    if (const auto count = graph_.as_integer(reserve.count); count && *count <= max_stack_elements) {
      builder_.CreateStore(entry_.CreateAlloca(llvm::ArrayType::get(in_memory(type), *count)), held);
      return;
    }
    llvm::AllocaInst* const capacity = entry_.CreateAlloca(word());
    entry_.CreateStore(entry_.getInt64(0), capacity);
    Value* const count = evaluate(reserve.count);
    emit_rarely(builder_.CreateICmpUGT(count, builder_.CreateLoad(word(), capacity)), [&] {
      Value* const memory = call_host(NestSignature::reserve, address(), signature_.buffers.size(), count);
      emit_rarely(builder_.CreateIsNull(memory), [&] { builder_.CreateRetVoid(); });
      builder_.CreateStore(memory, held);
      builder_.CreateStore(count, capacity);
    });
    signature_.buffers.push_back(type);
  }

  void emit(const nest::Reduce& reduce) {
    const DType type = graph_[reduce.row].type;
    const auto address_at = [&](Expr load) { return address_of(graph_[load], evaluate(graph_[load].operands[0])); };
    signature_.reducers.push_back({reduce.kind, type, reduce.factors.has_value()});
    call(builder_.CreateLoad(address(), reducers_.emplace_back(entry_.CreateAlloca(address()))), builder_.getVoidTy(),
         {address_at(reduce.row), address_at(reduce.factors.value_or(reduce.row)), evaluate(reduce.length),
          builder_.getInt64(ir::identity_of(reduce.kind, type)), address_at(reduce.place)});
  }

  void emit(const nest::Report& report) {
    const compiler::Check& check = nest_.checks[report.check];
    emit_rarely(builder_.CreateNot(evaluate(check.condition)), [&] {
      Value* const details = entry_.CreateAlloca(llvm::ArrayType::get(word(), check.details.size()));
      for (std::size_t k = 0; Value* const value : evaluate(check.details)) {
        Value* const bits = builder_.CreateBitCast(value, builder_.getIntNTy(value->getType()->getScalarSizeInBits()));
        builder_.CreateStore(builder_.CreateIntCast(bits, word(), is_signed_integer(graph_[check.details[k]].type)),
                             builder_.CreateConstGEP1_64(word(), details, k));
        ++k;
      }
      call_host(NestSignature::report, builder_.getVoidTy(), report.check, details);
      if (ir::stops_run(check.severity)) builder_.CreateRetVoid();
    });
  }

  llvm::Function* function_;
  const ir::Program& program_;
  const ir::Graph& graph_;
  const compiler::LoopNest& nest_;
  llvm::IRBuilder<> entry_;  // For stack slots and arguments.
  llvm::IRBuilder<> builder_;
  Arithmetic arithmetic_;
  NestSignature signature_;
  std::map<ir::VariableId, llvm::AllocaInst*> variables_;
  std::map<ir::ArrayId, Buffer> buffers_;
  std::vector<llvm::AllocaInst*> reducers_;
  std::unordered_map<Expr, std::vector<Value*>> results_;  // Of the loops in expressions.
};

}  // namespace

NestSignature emit_nest(llvm::Function* function, const ir::Program& program, const compiler::LoopNest& nest,
                        const Target& target) {
  return NestEmitter(function, program, nest, target).emit();
}

}  // namespace weft::cpu
