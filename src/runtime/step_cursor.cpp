#include "runtime/step_cursor.hpp"

#include <algorithm>
#include <utility>

#include <ranges>
#include "base/errors.hpp"
#include "base/memory.hpp"
#include "compiler/lifetimes.hpp"

namespace weft::runtime {

PreparedPlan::PreparedPlan(compiler::Plan from) : plan(std::move(from)), binder(plan.program) {
  for (std::size_t step = 0; step < plan.steps.size(); ++step) {
    if (const auto* on_host = std::get_if<ir::Definition>(&plan.steps[step].action))
      host_code.try_emplace(step, plan.program.graph, ir::expressions_of(on_host->operation));
  }
}

void StepCursor::perform() {
  const compiler::Step& step = ahead().front();
  const auto& definition = std::get<ir::Definition>(step.action);
  const std::span<const ir::Bits> values = prepared_.host_code.at(position_).run(frame_, {}, registers_);
  std::visit(ir::Overloaded{[&](const ir::Let& let) { frame_.variables[slot(let.variable)] = values[0]; },
                            [&](const ir::Check& each) { check(each, values); },
                            [&](const ir::Carry& carry) { start_carrying(carry.initial, definition.results[0]); },
                            [&](const ir::Append& each) { append(each); },
                            [&](const ir::Repeat&) { start_loop(ir::from_bits<std::int64_t>(values[0])); },
                            [&](const ir::Again& again) { end_iteration(again, values[0] != 0); },
                            [](const auto&) { bug("the host is asked to compute an array"); }},
             definition.operation);
  for (const ir::ArrayId array : step.last_uses) pool_.give_back(frame_[array].data);
  ++position_;
}

void StepCursor::pass() {
  for (const ir::ArrayId array : prepared_.plan.steps[position_++].last_uses) pool_.give_back(frame_[array].data);
}

void StepCursor::resume_loop(std::int64_t iterations_left) {
  const compiler::Step& step = ahead().front();
  start_loop(iterations_left);
  for (const ir::ArrayId array : step.last_uses) pool_.give_back(frame_[array].data);
  ++position_;
}

// Only an array that is appended to can have become longer.
void StepCursor::replace(ir::ArrayId carried, const Buffer& elements) {
  ir::StoredArray& array = frame_.arrays[slot(carried)];
  if (elements.rank() > 0 && elements.extents()[0] != array.extents[0]) {
    array.extents[0] = elements.extents()[0];
    frame_.variables.at(program_.graph[program_[carried].shape[0]].payload) = ir::to_bits(array.extents[0]);
  }
  if (elements.byte_size() != bytes_in(carried)) bug("a carried array is replaced by one of another size");
  array.data = pool_.grow(array.data, 0, elements.byte_size());
  pool_.memory().copy(array.data, 0, elements.data(), elements.byte_size());
}

void StepCursor::measure(ir::ArrayId array) {
  frame_.arrays[slot(array)].extents = ir::evaluate_shape(program_.graph, program_[array].shape, frame_);
}

std::span<const std::int64_t> StepCursor::extents_of(ir::ArrayId array) const {
  return std::span(frame_[array].extents).first(program_[array].shape.size());
}

std::size_t StepCursor::bytes_in(ir::ArrayId array) const {
  return element_count(program_[array].type, extents_of(array)) * size_of(program_[array].type);
}

// An empty array gets room for the axes after its last empty one (see StoredArray).
void StepCursor::provide_memory(ir::ArrayId array) {
  const std::span<const std::int64_t> extents = extents_of(array);
  const std::size_t after = std::ranges::find(std::views::reverse(extents), 0) - extents.rbegin();
  const DType type = program_[array].type;
  frame_.arrays[slot(array)].data = pool_.take(element_count(type, extents.last(after)) * size_of(type));
}

void StepCursor::start_carrying(ir::ArrayId initial, ir::ArrayId carried) {
  measure(carried);
  provide_memory(carried);
  pool_.memory().copy(frame_[carried].data, 0, frame_[initial].data, bytes_in(carried));
}

void StepCursor::append(const ir::Append& append) {
  ir::StoredArray& onto = frame_.arrays[slot(append.onto)];
  const ir::StoredArray& rows = frame_[append.rows];
  const std::size_t used = bytes_in(append.onto);
  onto.data = pool_.grow(onto.data, used, used + bytes_in(append.rows));
  pool_.memory().copy(onto.data, used, rows.data, bytes_in(append.rows));
  onto.extents[0] += rows.extents[0];
  frame_.variables[program_.graph[program_[append.onto].shape[0]].payload] = ir::to_bits(onto.extents[0]);
}

void StepCursor::start_loop(std::int64_t count) {
  if (count > 0) return loops_.push_back({position_, count});
  for (int depth = 1; depth > 0;) depth += compiler::loop_depth_change(prepared_.plan.steps[++position_]);
}

void StepCursor::end_iteration(const ir::Again& again, bool stops) {
  for (std::size_t k = 0; k < again.carried.size(); ++k)
    pool_.give_back(std::exchange(frame_.arrays[slot(again.carried[k])].data, frame_[again.next[k]].data));
  if (--loops_.back().iterations_left == 0 || stops) return loops_.pop_back();
  position_ = loops_.back().start;
}

void StepCursor::check(const ir::Check& check, std::span<const ir::Bits> values) {
  if (values[0] != 0) return;
  std::string message = check.message;
  std::size_t at = 0;
  for (std::size_t k = 0; k < check.details.size() && (at = message.find("{}", at)) != std::string::npos; ++k) {
    message.replace(at, 2, ir::format_scalar(program_.graph[check.details[k]].type, values[k + 1]));
  }
  if (check.severity == ir::Severity::refusal) throw InputError(message);
  if (check.severity == ir::Severity::failure) throw RunError(message);
  if (std::ranges::count(warnings, message) == 0) warnings.push_back(std::move(message));
}

}  // namespace weft::runtime
