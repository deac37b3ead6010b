#include "runtime/executor.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/timed.hpp"
#include "ir/guard.hpp"
#include "runtime/autonomous.hpp"
#include "runtime/lapack.hpp"
#include "runtime/loop_hook.hpp"
#include "runtime/profile.hpp"

namespace weft::runtime {
namespace {

using compiler::Step;

// A nest is called for about so long at a time, if the run can be stopped.
constexpr std::chrono::milliseconds nest_slice{10};

void prepare_host_code(PreparedPlan& prepared, std::span<const Step> steps) {
  for (const Step& step : steps) {
    if (const std::vector<ir::Expr> values = compiler::expressions_of(step); !values.empty())
      prepared.host_code.try_emplace(&step, prepared.plan.program.graph, values);
    for (const compiler::Block& block : blocks_of(step)) prepare_host_code(prepared, block.steps);
  }
}

// For the placements whose arrays are whole, on the host or on one device.
class WholeArrays final : public LoopArrays {
 public:
  WholeArrays(Placement& placement, ArrayStore& store) : placement_(placement), store_(store) {}

  const ir::Program& program() const override { return store_.program(); }
  Extents extents_of(ir::ArrayId array) const override {
    return {store_.extents_of(array).begin(), store_.extents_of(array).end()};
  }

  Buffer contents_of(ir::ArrayId array) override {
    const Buffer elements = on_host(array);
    if (store_.frame().fetch && elements.size() > 0) placement_.download(elements.mutable_data(), array);
    return elements;
  }

  void write(ir::ArrayId array, const ArrayWriter& writer) override { writer.sink(contents_of(array)); }

  void read(ir::ArrayId array, const ArrayReader& reader) override {
    store_.renew(array, reader.source.extents);
    const Buffer elements = on_host(array);
    reader.source.read(0, {elements.mutable_data(), elements.byte_size()});
    if (store_.frame().fetch && elements.size() > 0) placement_.upload(array, elements.data());
  }

  std::uint64_t checksum(ir::ArrayId array) override {
    return checksum_of(contents_of(array), whole_box(extents_of(array)), extents_of(array));
  }

 private:
  // The array's own memory, or else room for a copy.
  Buffer on_host(ir::ArrayId array) const {
    const DType type = program()[array].type;
    if (store_.frame().fetch) return {type, extents_of(array)};
    return Buffer::view(type, extents_of(array), static_cast<void*>(store_.frame()[array].data));
  }

  Placement& placement_;
  ArrayStore& store_;
};

}  // namespace

double Placement::time(const std::function<void()>& work) {
  double seconds = 0;
  timed(seconds, [&] {
    work();
    finish();
  });
  return seconds;
}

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
    const std::size_t count = placement_.observers.profile != nullptr ? run_timed(steps) : run_first(steps);
    for (const Step& step : steps.first(count)) arrays_.release(step.last_uses);
    steps = steps.subspan(count);
  }
}

// These two give the number of steps that they have run.
std::size_t Executor::run_first(std::span<const Step> steps) {
  const auto* const launch = std::get_if<compiler::Launch>(&steps.front().action);
  if (launch != nullptr && !base_of(prepared_.plan.kernels[launch->kernel])) return placement_.launch(steps);
  if (!placement_.defers(steps.front())) run_on_host(steps.front());
  return 1;
}

std::size_t Executor::run_timed(std::span<const Step> steps) {
  const Step& step = steps.front();
  const compiler::Band* const band = band_from(prepared_.plan, step);
  std::size_t count = 0;
  const double seconds = placement_.time([&] { count = run_first(steps.first(band != nullptr ? band->kernels : 1)); });
  const auto* const loop = std::get_if<compiler::Loop>(&step.action);
  if (blocks_of(step).empty() || (loop != nullptr && loop->nest))
    placement_.observers.profile->record(prepared_.plan, steps.first(count), arrays_.frame(), seconds);
  return count;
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
  // The host reads a nest's arrays, and those of an expression, in place.
  if (!step.reads.empty() && (as_loop != nullptr ? as_loop->nest.has_value() : prepared_.host_code.contains(&step)))
    placement_.finish();
  const auto values = [&] { return prepared_.host_code.at(&step).run(arrays_.frame(), {}, registers_); };
  std::visit(ir::Overloaded{[&](const compiler::Launch& launch) {
                              const compiler::Kernel& kernel = prepared_.plan.kernels[launch.kernel];
                              arrays_.hand_over(kernel.results, std::array{compiler::sources_of(kernel)[0]});
                              placement_.update(launch.kernel);
                            },
                            [&](const compiler::Copy& copy) { arrays_.copy(copy.to, copy.from); },
                            [&](const compiler::Append& append) { arrays_.append(append.onto, append.rows); },
                            [&](const compiler::Factorise& factorise) { run_lapack(factorise); },
                            [&](const ir::Let& let) { arrays_.frame().variables[slot(let.variable)] = values()[0]; },
                            [&](const compiler::Check& check) {
                              if (const std::span<const ir::Bits> all = values(); all[0] == 0)
                                report(check, all.subspan(1));
                            },
                            [&](const compiler::Loop& /*loop*/) { run_loop(step); },
                            [&](const compiler::Branch& branch) {
                              run(branch.arms[evaluate(branch.condition) != 0 ? 0 : 1], branch.results);
                            }},
             step.action);
}

void Executor::run_lapack(const compiler::Factorise& step) {
  const auto on_host = [&](ir::ArrayId array) {
    const std::span<const std::int64_t> extents = arrays_.extents_of(array);
    return Buffer(DType::float64, {extents.begin(), extents.end()});
  };
  const Buffer source = on_host(step.source);
  if (source.size() > 0) placement_.download(source.mutable_data(), step.source);
  std::vector<Buffer> results;
  for (const ir::ArrayId result : step.results) {
    arrays_.measure(result);
    arrays_.provide_memory(result);
    results.push_back(on_host(result));
  }
  factorise(step.kind, source, results);
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (results[k].size() > 0) placement_.upload(step.results[k], results[k].data());
  }
}

void Executor::run_loop(const Step& step) {
  const auto& loop = std::get<compiler::Loop>(step.action);
  arrays_.hand_over(loop.carried, loop.initial);
  for (const ir::ArrayId array : loop.joined) arrays_.start_with_no_rows(array);
  const bool is_nested = std::exchange(is_in_loop_, true);
  const std::span<LoopHook* const> hooks = is_nested ? std::span<LoopHook* const>() : placement_.observers.hooks;
  WholeArrays arrays(placement_, arrays_);
  LoopState state{loop, arrays, warnings_, std::max<std::int64_t>(evaluate(loop.count), 0)};
  const std::int64_t earlier = iterations_;
  if (!hooks.empty()) placement_.finish();
  for (std::int64_t most = enter_all(hooks, state); !state.has_ended(); most = visit_all(hooks, state)) {
    const std::int64_t end = state.done + std::min(most, state.count - state.done);
    if (loop.nest) {
      run_nest(placement_.nest_code(), *loop.nest, arrays_.frame(), state, end);
    } else if (loop.host_nest) {
      run_host_nest(step, state, end, earlier);
    } else {
      while (state.done < end && !state.has_stopped) run_iteration(state);
    }
    if (!hooks.empty()) placement_.finish();
  }
  is_in_loop_ = is_nested;
  arrays_.hand_over(loop.results, loop.carried);
}

void Executor::run_iteration(LoopState& state) {
  if (stop_.stop_requested()) throw Cancelled();
  arrays_.frame().variables[slot(state.loop.index)] = ir::to_bits(state.done);
  run(state.loop.body, state.loop.carried);
  state.has_stopped = evaluate(state.loop.stop) != 0;
  ++state.done;
  ++iterations_;
}

// A nest does not tell in which iteration it has stopped, so `done` may then be too high.
void Executor::run_nest(const Code& code, std::size_t nest, const ir::Frame& frame, LoopState& state,
                        std::int64_t end) {
  constexpr std::int64_t most_counted = std::int64_t{1} << 32;
  iterations_ += std::min(end - state.done, most_counted);
  for (std::int64_t slice = stop_.stop_possible() ? 1 : ir::endless; state.done < end && !state.has_stopped;) {
    if (stop_.stop_requested()) throw Cancelled();
    const auto started = std::chrono::steady_clock::now();
    slice = std::min(slice, end - state.done);
    state.has_stopped =
        code.run_nest(nest, frame, state.done, state.done + slice, stop_, std::bind_front(&Executor::report, this));
    state.done += slice;
    if (std::chrono::steady_clock::now() - started < nest_slice) slice += std::min(slice, end - state.done);
  }
}

// Those that a loop uses, if they are in a device's own memory.
std::vector<ir::ArrayId> Executor::arrays_to_move(const Step& step) const {
  if (!arrays_.frame().fetch) return {};
  const auto& loop = std::get<compiler::Loop>(step.action);
  std::vector<ir::ArrayId> arrays = loop.carried;
  for (const ir::ArrayId array : step.reads) {
    if (std::ranges::count(loop.initial, array) == 0) arrays.push_back(array);
  }
  return arrays;
}

// `earlier` is the count of all iterations when the loop began, so those of inner loops count towards its length.
void Executor::run_host_nest(const Step& step, LoopState& state, std::int64_t end, std::int64_t earlier) {
  const compiler::Loop& loop = state.loop;
  const std::vector<ir::ArrayId> moved = arrays_to_move(step);
  std::size_t bytes = 0;
  for (const ir::ArrayId array : moved) bytes += arrays_.bytes_in(array);
  const std::int64_t few = iterations_before_host_nest(bytes);
  const bool is_surely_long = state.count > few && prepared_.plan.program.graph.as_integer(loop.stop) == 0;
  const auto goes_on = [&] { return state.done < end && !state.has_stopped; };
  while (goes_on() && !is_surely_long && iterations_ - earlier < few) run_iteration(state);
  if (!goes_on()) return;

  placement_.make_readable(step.reads);
  ir::Frame frame = arrays_.frame();
  std::vector<std::shared_ptr<std::byte>> copies;
  for (const ir::ArrayId array : moved) {
    copies.push_back(allocate(arrays_.room_for(array)));
    if (arrays_.bytes_in(array) > 0) placement_.download(copies.back().get(), array);
    frame.arrays[slot(array)].data = copies.back().get();
  }
  run_nest(prepared_.host_nests.code(loop.host_nest.value_or(0)), 0, frame, state, end);
  for (const ir::ArrayId array : loop.carried) {
    if (!moved.empty() && arrays_.bytes_in(array) > 0) placement_.upload(array, frame[array].data);
  }
}

void Executor::report(const compiler::Check& check, std::span<const ir::Bits> details) {
  report_check(prepared_.plan.program.graph, check, details, placement_.observers.printer, warnings_);
}

std::int64_t Executor::evaluate(ir::Expr size) const {
  return ir::evaluate_size(prepared_.plan.program.graph, size, arrays_.frame());
}

}  // namespace weft::runtime
