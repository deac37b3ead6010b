#include "runtime/executor.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

#include "base/errors.hpp"
#include "runtime/checkpoint/recorder.hpp"

namespace weft::runtime {
namespace {

using compiler::Step;

// A nest is called for about so long at a time, if the run can be stopped or has a checkpoint.
constexpr std::chrono::milliseconds nest_slice{10};

void prepare_host_code(PreparedPlan& prepared, std::span<const Step> steps) {
  for (const Step& step : steps) {
    if (const std::vector<ir::Expr> values = compiler::expressions_of(step); !values.empty())
      prepared.host_code.try_emplace(&step, prepared.plan.program.graph, values);
    for (const compiler::Block& block : blocks_of(step)) prepare_host_code(prepared, block.steps);
  }
}

}  // namespace

PreparedPlan::PreparedPlan(compiler::Plan from) : plan(std::move(from)), binder(plan.program) {
  prepare_host_code(*this, plan.steps);
}

std::vector<std::string> Executor::run() {
  run(prepared_.plan.steps);
  return std::move(warnings_);
}

void Executor::run(std::span<const Step> steps) {
  while (!steps.empty()) {
    if (stop_.stop_requested()) throw Cancelled();
    const auto* const launch = std::get_if<compiler::Launch>(&steps.front().action);
    std::size_t count = 1;
    if (launch != nullptr && !base_of(prepared_.plan.kernels[launch->kernel])) {
      count = placement_.launch(steps);
    } else if (!placement_.defers(steps.front())) {
      run_on_host(steps.front());
    }
    for (const Step& step : steps.first(count)) arrays_.release(step.last_uses);
    steps = steps.subspan(count);
  }
}

void Executor::run(const compiler::Block& block, std::span<const ir::ArrayId> results) {
  arrays_.release(block.unused);
  run(block.steps);
  arrays_.hand_over(results, block.yields);
}

void Executor::run_on_host(const Step& step) {
  // An interpreted block's steps fetch their own operands, since a kernel may read them range by range.
  const auto* const as_loop = std::get_if<compiler::Loop>(&step.action);
  if (blocks_of(step).empty() || (as_loop != nullptr && as_loop->nest)) placement_.make_readable(step.reads);
  const auto values = [&] { return prepared_.host_code.at(&step).run(arrays_.frame(), {}, registers_); };
  std::visit(ir::Overloaded{[&](const compiler::Launch& launch) {
                              const compiler::Kernel& kernel = prepared_.plan.kernels[launch.kernel];
                              arrays_.hand_over(kernel.results, std::array{compiler::sources_of(kernel)[0]});
                              placement_.update(launch.kernel);
                            },
                            [&](const compiler::Copy& copy) { arrays_.copy(copy.to, copy.from); },
                            [&](const compiler::Append& append) { arrays_.append(append.onto, append.rows); },
                            [&](const ir::Let& let) { arrays_.frame().variables[slot(let.variable)] = values()[0]; },
                            [&](const compiler::Check& check) {
                              if (const std::span<const ir::Bits> all = values(); all[0] == 0)
                                report(check, all.subspan(1));
                            },
                            [&](const compiler::Loop& loop) { run_loop(loop); },
                            [&](const compiler::Branch& branch) {
                              run(branch.arms[evaluate(branch.condition) != 0 ? 0 : 1], branch.results);
                            }},
             step.action);
}

void Executor::run_loop(const compiler::Loop& loop) {
  arrays_.hand_over(loop.carried, loop.initial);
  for (const ir::ArrayId array : loop.joined) arrays_.start_with_no_rows(array);
  const std::int64_t count = std::max<std::int64_t>(evaluate(loop.count), 0);
  Recorder* const recorder = std::exchange(recorder_, nullptr);
  std::int64_t left = recorder != nullptr ? recorder->enter_loop(loop, count, warnings_) : count;

  for (std::int64_t slice = recorder != nullptr || stop_.stop_possible() ? 1 : left; left > 0;) {
    if (stop_.stop_requested()) throw Cancelled();
    const std::int64_t index = count - left;
    if (loop.nest) {
      const auto started = std::chrono::steady_clock::now();
      slice = std::min(slice, left);
      const bool stops = placement_.nest_code().run_nest(*loop.nest, arrays_.frame(), index, index + slice,
                                                         std::bind_front(&Executor::report, this));
      left = stops ? 0 : left - slice;
      if (std::chrono::steady_clock::now() - started < nest_slice) slice += std::min(slice, left);
    } else {
      arrays_.frame().variables[slot(loop.index)] = ir::to_bits(index);
      run(loop.body, loop.carried);
      left = evaluate(loop.stop) != 0 ? 0 : left - 1;
    }
    if (recorder != nullptr) recorder->advance(left, warnings_);
  }
  recorder_ = recorder;
  arrays_.hand_over(loop.results, loop.carried);
}

void Executor::report(const compiler::Check& check, std::span<const ir::Bits> details) {
  std::string message = check.message;
  std::size_t at = 0;
  for (std::size_t k = 0; k < details.size() && (at = message.find("{}", at)) != std::string::npos; ++k)
    message.replace(at, 2, ir::format_scalar(prepared_.plan.program.graph[check.details[k]].type, details[k]));
  if (check.severity == ir::Severity::refusal) throw InputError(message, check.location);
  if (check.severity == ir::Severity::failure) throw RunError(message, check.location);
  if (std::ranges::count(warnings_, message) == 0) warnings_.push_back(std::move(message));
}

std::int64_t Executor::evaluate(ir::Expr size) const {
  return ir::evaluate_size(prepared_.plan.program.graph, size, arrays_.frame());
}

}  // namespace weft::runtime
