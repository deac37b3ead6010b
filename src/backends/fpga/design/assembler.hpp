// Writing the sequencer's code as statements on the IR's expressions. A variable of the program is a register, and each
// statement evaluates its expressions afresh.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "backends/fpga/design/code.hpp"
#include "backends/fpga/design/value.hpp"
#include "ir/traverse.hpp"

namespace weft::fpga {

class Assembler {
 public:
  using Body = std::function<void()>;
  using Exprs = std::vector<ir::Expr>;

  Assembler(ir::Program& program, SequencerCode& code) : program_(program), graph_(program.graph), code_(code) {}

  ir::Program& program() const { return program_; }
  Value value(ir::Expr expr) const { return {&graph_, expr}; }
  Value number(std::int64_t whole) const { return value(graph_.integer(whole)); }
  Value truth(bool holds) const { return value(graph_.constant(DType::boolean, holds ? 1 : 0)); }
  Value index(std::size_t axis) const { return value(graph_.index(axis)); }
  Value product(std::span<const ir::Expr> extents) const;

  /// A new variable, with no value yet, or with this one.
  Value variable(DType type = DType::int64);
  Value hold(ir::Expr initial);

  /// Where the array starts: a variable, unless the array is a view.
  Value address_of(ir::ArrayId array);
  bool is_addressed(ir::ArrayId array) const { return addresses_.contains(array); }
  /// A new array, which needs memory. With an address it is a view of the memory there.
  ir::ArrayId declare(DType type, const ir::Shape& shape, std::optional<ir::Expr> address = {});
  /// Element number `flat` of the array, in row-major order. It is for statements, and not for stages.
  Value element(ir::ArrayId array, Value flat);
  /// The bits that the widest element of any array takes.
  int word_bits() const;

  void assign(ir::Expr variable, ir::Expr value) { assign_all({variable}, {value}); }
  /// All values are computed before any is assigned.
  void assign_all(const Exprs& variables, const Exprs& values);
  void store(ir::ArrayId array, Value flat, ir::Expr value) {
    store_all({truth(true), address_of(array) + flat, value});
  }
  /// Each write is an enable, an address and a value.
  void store_all(const Exprs& writes);

  void when(ir::Expr condition, const Body& body, const Body& otherwise = {});
  void repeat_while(ir::Expr condition, const Body& body);
  /// The bounds are evaluated once.
  void for_each(Value begin, Value end, const std::function<void(Value)>& body, Other step = 1);

  /// Sets the arguments from number `first` on.
  void set_arguments(std::size_t first, const Exprs& values);
  /// Gives a variable with what `Opcode::run` gives.
  Value run(std::size_t unit);
  /// The replies are variables.
  void ask(Request request, const Exprs& arguments = {}, const Exprs& replies = {});
  /// Reports the message, with the details for its "{}", where the condition is false.
  void check(compiler::Check check);

  /// A jump whose target is set later, and the place for one.
  std::size_t jump();
  void land(std::size_t jump) { code_.instructions[jump].target = code_.instructions.size(); }
  void jump_to(std::size_t instruction) { code_.instructions[jump()].target = instruction; }

 private:
  std::vector<RegisterId> evaluate(const Exprs& values);
  void evaluate_block(const ir::Schedule& schedule, const Exprs& nodes);
  void evaluate_loop(const ir::Schedule& schedule, ir::Expr expr);
  RegisterId compute(const Operation& operation, const std::vector<RegisterId>& operands);
  RegisterId emit(Opcode opcode, std::vector<RegisterId> operands);
  void move_all(const std::vector<RegisterId>& to, std::vector<RegisterId> from);
  std::size_t jump_unless(RegisterId condition);
  RegisterId register_of(ir::Expr leaf);
  RegisterId temporary();

  ir::Program& program_;
  ir::Graph& graph_;
  SequencerCode& code_;
  std::map<ir::ArrayId, ir::Expr> addresses_;
  std::map<ir::Bits, RegisterId> constants_;
  std::vector<RegisterId> temporaries_;

  // Of the statement in hand.
  std::size_t used_temporaries_ = 0;
  std::unordered_map<ir::Expr, RegisterId> values_;
  std::unordered_map<ir::Expr, std::vector<RegisterId>> slots_;  // Carried values, by counter and by loop.
};

}  // namespace weft::fpga
