#include "backends/fpga/design/assembler.hpp"

#include <algorithm>

#include "backends/fpga/codegen/legalise.hpp"
#include "backends/fpga/codegen/memory.hpp"
#include "backends/fpga/codegen/operators.hpp"
#include "ir/guard.hpp"
#include "ir/rewrite.hpp"

namespace weft::fpga {

using ir::Expr;
using ir::Op;

Value Assembler::product(std::span<const Expr> extents) const {
  Value count = number(1);
  for (const Expr extent : extents) count = count * extent;
  return count;
}

Value Assembler::variable(DType type) { return value(program_.declare({ir::Variable::Kind::computed, "", type})); }

Value Assembler::hold(Expr initial) {
  const Value held = variable(graph_[initial].type);
  assign(held, initial);
  return held;
}

Value Assembler::address_of(ir::ArrayId array) {
  if (!addresses_.contains(array)) addresses_.emplace(array, variable());
  return value(addresses_.at(array));
}

ir::ArrayId Assembler::declare(DType type, const ir::Shape& shape, std::optional<Expr> address) {
  const ir::ArrayId array = program_.define_map({graph_.number(type, 0)}, ir::Shape(shape))[0];
  if (address) addresses_.emplace(array, *address);
  return array;
}

Value Assembler::element(ir::ArrayId array, Value flat) {
  const Value address = address_of(array).as(DType::uint32) + flat.as(DType::uint32);
  return value(graph_.load(whole_memory, program_[array].type, {address}));
}

int Assembler::word_bits() const {
  int bits = 32;
  for (const auto& [array, address] : addresses_) bits = std::max(bits, width_of(program_[array].type));
  return bits;
}

void Assembler::assign_all(const Exprs& variables, const Exprs& values) {
  std::vector<RegisterId> targets;
  for (const Expr each : variables) targets.push_back(register_of(each));
  const std::size_t start = code_.instructions.size();
  const std::vector<RegisterId> results = evaluate(values);
  // One value can be computed straight into its variable, unless a loop's last jump comes after.
  if (results.size() == 1 && code_.instructions.size() > start && code_.instructions.back().opcode >= Opcode::move &&
      code_.instructions.back().target == results[0]) {
    code_.instructions.back().target = targets[0];
    return;
  }
  move_all(targets, results);
}

void Assembler::store_all(const Exprs& writes) {
  const std::vector<RegisterId> fields = evaluate(writes);
  for (std::size_t k = 0; k < fields.size(); k += 3) {
    const bool is_certain = graph_.as_integer(writes[k]) == 1;
    const std::size_t skip = is_certain ? 0 : jump_unless(fields[k]);
    code_.instructions.push_back({Opcode::store, 0, fields[k + 1], fields[k + 2]});
    if (!is_certain) land(skip);
  }
}

void Assembler::when(Expr condition, const Body& body, const Body& otherwise) {
  if (graph_[condition].op == Op::constant) {
    if (const Body& chosen = graph_[condition].payload != 0 ? body : otherwise) chosen();
    return;
  }
  const std::size_t skip = jump_unless(evaluate({condition})[0]);
  body();
  const std::size_t over = otherwise ? jump() : 0;
  land(skip);
  if (!otherwise) return;
  otherwise();
  land(over);
}

void Assembler::repeat_while(Expr condition, const Body& body) {
  const std::size_t head = code_.instructions.size();
  when(condition, [&] {
    body();
    jump_to(head);
  });
}

void Assembler::for_each(Value begin, Value end, const std::function<void(Value)>& body, Other step) {
  const Value position = hold(begin);
  repeat_while(position < (graph_[end].op == Op::constant ? end : hold(end)), [&] {
    body(position);
    assign(position, position + step);
  });
}

void Assembler::set_arguments(std::size_t first, const Exprs& values) {
  for (const RegisterId each : evaluate(values))
    code_.instructions.push_back({Opcode::set, static_cast<std::uint32_t>(first++), each});
  code_.arguments = std::max(code_.arguments, first);
}

Value Assembler::run(std::size_t unit) {
  const Value counts = variable(DType::uint64);
  code_.instructions.push_back({Opcode::run, register_of(counts), static_cast<RegisterId>(unit)});
  return counts;
}

void Assembler::ask(Request request, const Exprs& arguments, const Exprs& replies) {
  request.arguments = evaluate(arguments);
  for (const Expr reply : replies) request.replies.push_back(register_of(reply));
  code_.instructions.push_back({Opcode::ask, static_cast<std::uint32_t>(code_.requests.size())});
  code_.requests.push_back(std::move(request));
}

void Assembler::check(compiler::Check check) {
  const Exprs details = check.details;
  when(~value(check.condition), [&] { ask({request::Report{std::move(check)}}, details); });
}

std::size_t Assembler::jump() { return jump_unless(register_of(number(0))); }

std::size_t Assembler::jump_unless(RegisterId condition) {
  code_.instructions.push_back({Opcode::jump_unless, 0, condition});
  return code_.instructions.size() - 1;
}

std::vector<RegisterId> Assembler::evaluate(const Exprs& values) {
  const auto lower_load = [&](Expr old, std::span<const Expr> position) -> std::optional<Expr> {
    if (graph_[old].op != Op::load || graph_[old].array() == whole_memory) return std::nullopt;
    return load_from_memory(program_, graph_.remake(graph_[old], {position.begin(), position.end()}),
                            [&](ir::ArrayId array) { return address_of(array).expr; });
  };
  const Exprs roots = legalise(graph_, ir::rewrite(graph_, graph_, values, lower_load));
  used_temporaries_ = 0;
  values_.clear();
  const ir::Schedule schedule = ir::schedule(graph_, roots);
  evaluate_block(schedule, schedule.top);
  std::vector<RegisterId> results;
  for (const Expr root : roots) results.push_back(values_.at(root));
  return results;
}

void Assembler::evaluate_block(const ir::Schedule& schedule, const Exprs& nodes) {
  for (const Expr expr : nodes) {
    const ir::Node& node = graph_[expr];
    if (node.op == Op::constant || node.op == Op::variable) {
      values_[expr] = register_of(expr);
    } else if (node.op == Op::loop) {
      evaluate_loop(schedule, expr);
    } else if (node.op == Op::carried || node.op == Op::result) {
      values_[expr] = slots_.at(node.operands[0])[node.payload];
    } else if (node.op != Op::counter) {
      std::vector<RegisterId> operands;
      for (const Expr operand : node.operands) operands.push_back(values_.at(operand));
      values_[expr] = node.op == Op::load ? emit(Opcode::load, operands)
                                          : compute({node.op, graph_[node.operands.back()].type, node.type}, operands);
    }
  }
}

void Assembler::evaluate_loop(const ir::Schedule& schedule, Expr expr) {
  const ir::Node& loop = graph_[expr];
  const RegisterId counter = values_[loop.counter()] = emit(Opcode::move, {register_of(number(0))});
  std::vector<RegisterId> carried;
  for (const Expr initial : loop.initial()) carried.push_back(emit(Opcode::move, {values_.at(initial)}));
  slots_[loop.counter()] = slots_[expr] = carried;

  const std::size_t head = code_.instructions.size();
  const RegisterId count = values_.at(graph_[loop.counter()].operands[0]);
  std::vector exits{jump_unless(compute({Op::lt, DType::int64, DType::boolean}, {counter, count}))};
  if (ir::is_guarded(graph_, loop)) exits.push_back(jump_unless(carried[0]));
  evaluate_block(schedule, schedule.body(loop));
  std::vector<RegisterId> next;
  for (const Expr each : loop.next()) next.push_back(values_.at(each));
  carried.push_back(counter);
  next.push_back(compute({Op::add, DType::int64, DType::int64}, {counter, register_of(number(1))}));
  move_all(carried, next);
  jump_to(head);
  for (const std::size_t exit : exits) land(exit);
}

RegisterId Assembler::compute(const Operation& operation, const std::vector<RegisterId>& operands) {
  const auto [op, from, to] = operation;
  const bool keeps_bits =
      op == Op::cast && !is_float(from) && !is_float(to) &&
      (width_of(to) == width_of(from) || (width_of(to) > width_of(from) && !is_signed_integer(from)));
  if (keeps_bits || op == Op::bitcast) return operands[0];
  if (!is_float(to) && op == Op::div) return emit(Opcode::divide, operands);
  if (!is_float(to) && op == Op::mul) return compute({Op::cast, DType::uint64, to}, {emit(Opcode::multiply, operands)});
  if (!has_hardware({op, to})) {
    const RegisterId reply = temporary();
    code_.instructions.push_back({Opcode::ask, static_cast<std::uint32_t>(code_.requests.size())});
    code_.requests.push_back({request::Maths{operation}, operands, {reply}});
    return reply;
  }
  // Operations that treat each bit alike share their hardware at all widths.
  const bool is_bitwise = op == Op::select || (op >= Op::bit_and && op <= Op::bit_xor);
  const Operation shared = is_bitwise ? Operation{op, DType::uint64, DType::uint64} : operation;
  const std::size_t place = std::ranges::find(code_.operations, shared) - code_.operations.begin();
  if (place == code_.operations.size()) code_.operations.push_back(shared);
  return emit(static_cast<Opcode>(ir::slot(Opcode::first_operation) + place), operands);
}

RegisterId Assembler::emit(Opcode opcode, std::vector<RegisterId> operands) {
  operands.resize(3);
  code_.instructions.push_back({opcode, temporary(), operands[0], operands[1], operands[2]});
  return code_.instructions.back().target;
}

void Assembler::move_all(const std::vector<RegisterId>& to, std::vector<RegisterId> from) {
  for (std::size_t k = 0; k < to.size(); ++k) {
    if (std::count(to.begin(), to.begin() + static_cast<std::ptrdiff_t>(k), from[k]) > 0)
      from[k] = emit(Opcode::move, {from[k]});
  }
  for (std::size_t k = 0; k < to.size(); ++k) {
    if (to[k] != from[k]) code_.instructions.push_back({Opcode::move, to[k], from[k]});
  }
}

RegisterId Assembler::register_of(Expr leaf) {
  const ir::Node& node = graph_[leaf];
  if (node.op == Op::variable) {
    const auto [entry, is_new] = code_.variables.emplace(program_.variable_of(leaf), code_.registers);
    code_.registers += is_new ? 1 : 0;
    return entry->second;
  }
  const ir::Bits bits = lowest_bits(node.type, node.payload);
  const auto [entry, is_new] = constants_.emplace(bits, code_.registers);
  if (is_new) code_.constants.emplace(code_.registers++, bits);
  return entry->second;
}

RegisterId Assembler::temporary() {
  if (used_temporaries_ == temporaries_.size()) temporaries_.push_back(code_.registers++);
  return temporaries_[used_temporaries_++];
}

}  // namespace weft::fpga
