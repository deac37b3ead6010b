#include "runtime/chunked_run.hpp"

#include <algorithm>
#include <deque>
#include <ranges>
#include <thread>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "runtime/ranges/launch.hpp"
#include "runtime/streaming/frontier.hpp"
#include "runtime/update.hpp"

namespace weft::runtime {
namespace {

using ir::ArrayId;

constexpr std::size_t max_launches_at_once = 4;
constexpr double least_shared_cost = 1 << 20;
constexpr std::size_t read_bytes = 4 << 20;
constexpr std::size_t relay_memory = 16 << 20;  // Shared by the spools between streamed kernels.
constexpr std::size_t least_relay_memory = 2 << 20;

template <class Map>
void expect_ports(const Map& streams, const std::vector<std::string>& ports, std::string_view kind) {
  for (const auto& [name, stream] : streams) {
    if (std::ranges::count(ports, name) == 0) refuse("{}", unknown_name(kind, name, ports));
  }
}

class ChunkedRun final : private Placement {
 public:
  ChunkedRun(DeviceSet& device_set, const Streams& streams, std::stop_token stop, RunState& state, bool has_ended)
      : plan_(device_set.prepared().plan),
        program_(plan_.program),
        streams_(streams),
        stop_(std::move(stop)),
        state_(state),
        has_ended_(has_ended),
        is_flowing_(state.prefix &&
                    (!has_ended || std::ranges::any_of(std::views::values(state.done), std::identity()))),
        memory_(device_set.options().memory),
        context_{device_set},
        outputs_(program_.outputs.size()) {
    observers = state.observers;
    if (state.checkpoint != nullptr) observers.hooks.push_back(&recorder_.emplace(*state.checkpoint, device_set));
  }

  void execute(std::vector<Argument> arguments) {
    bind(std::move(arguments));
    std::vector<ir::Bits> registers;
    warnings_ = Executor(context_.device_set.prepared(), *this, arrays_, registers, stop_).run();
    std::ranges::move(context_.warnings, std::back_inserter(state_.warnings));
  }

  void discard_relayed() {
    for (const auto& [array, spool] : state_.relays) {
      const std::span<const std::int64_t> row = arrays_.extents_of(array).subspan(1);
      spool->discard(state_.unneeded[array] * element_count(program_[array].type, row) * size_of(program_[array].type));
    }
  }

  JobResults results() {
    JobResults results;
    for (std::size_t port = 0; port < outputs_.size(); ++port)
      results.outputs.emplace_back(program_.outputs[port].name, deliver(port));
    results.warnings = state_.warnings;
    std::ranges::move(warnings_, std::back_inserter(results.warnings));
    state_.shares.resize(context_.device_set.size());
    for (const std::int64_t items : state_.shares)
      results.shares.push_back({context_.device_set.worker(results.shares.size()).named.name, items});
    return results;
  }

 private:
  struct Launch {
    Launch(LaunchContext& context, std::size_t number) : kernel(number), ranges(context, number) {}

    std::size_t kernel;
    RangeLaunch ranges;
    Work::Terms terms{};
  };

  void bind(std::vector<Argument> arguments) {
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    for (const ArrayId array : ir::inputs_of(program_)) {
      inputs.push_back(std::get<ir::Input>(program_.definition_of(array).operation).name);
      if (const auto source = streams_.sources.find(inputs.back()); source != streams_.sources.end())
        context_.unread[array] = &source->second;
      if (const auto place = state_.places.inputs.find(inputs.back()); place != state_.places.inputs.end())
        context_.placed[array] = place->second;
    }
    for (const ir::Output& output : program_.outputs) outputs.push_back(output.name);
    expect_ports(streams_.sources, inputs, "input");
    expect_ports(streams_.sinks, outputs, "output");
    arguments_ = std::move(arguments);
    for (const Argument& argument : arguments_) {
      if (streams_.sinks.contains(argument.name))
        refuse("the output '{}' is given both memory and a sink", argument.name);
    }
    for (const auto& [name, source] : streams_.sources)
      arguments_.emplace_back(name, placeholder(source.type, source.extents));

    const Binder& binder = context_.device_set.prepared().binder;
    binder.bind(arguments_, context_.frame, ports_);
    std::erase_if(ports_.inputs, [](const Buffer* input) { return input->data() == placeholder({}, {}).data(); });
    for (const ArrayId array : binder.given()) {
      if (arrays_.bytes_in(array) > 0) continue;
      context_.unread.erase(array);
      context_.placed.erase(array);
      arrays_.provide_memory(array);
    }
  }

  void read_whole(ArrayId array) {
    const auto source = context_.unread.extract(array);
    if (!source) return;
    context_.placed.erase(array);
    arrays_.provide_memory(array);
    const std::span all(context_.frame[array].data, arrays_.bytes_in(array));
    for (std::size_t at = 0; at < all.size(); at += read_bytes) {
      if (stop_.stop_requested()) throw Cancelled();
      source.mapped()->read(at, all.subspan(at, std::min(read_bytes, all.size() - at)));
    }
  }

  void make_readable(std::span<const ArrayId> arrays) override {
    for (const ArrayId array : arrays) read_whole(array);
  }

  // Updates run on the host, which has the whole array. Sending it to a worker and back would cost more.
  void update(std::size_t kernel) override { update_in_place(program_, plan_.kernels[kernel], context_.frame); }
  const Code& nest_code() const override { return context_.device_set.nest_code(); }

  void download(std::byte* to, ArrayId array) override {
    std::copy_n(context_.frame[array].data, arrays_.bytes_in(array), to);
  }
  void upload(ArrayId array, const std::byte* from) override {
    std::copy_n(from, arrays_.bytes_in(array), context_.frame[array].data);
  }

  bool defers(const compiler::Step& step) const override {
    return !has_ended_ && state_.prefix && state_.prefix->deferred.contains(&step);
  }

  // How many of the first steps are launches that do not need each other.
  std::size_t count_independent(std::span<const compiler::Step> steps) const {
    std::set<ArrayId> made;
    std::size_t count = 0;
    for (const compiler::Step& step : steps) {
      const auto* next = std::get_if<compiler::Launch>(&step.action);
      if (next == nullptr || base_of(plan_.kernels[next->kernel]) ||
          count == std::min(context_.device_set.size(), max_launches_at_once) ||
          std::ranges::any_of(step.reads, [&](ArrayId array) { return made.contains(array); }))
        break;
      made.insert(plan_.kernels[next->kernel].results.begin(), plan_.kernels[next->kernel].results.end());
      ++count;
    }
    return count;
  }

  std::size_t launch(std::span<const compiler::Step> steps) override {
    const std::size_t count = count_independent(steps);
    std::deque<Launch> launches;
    for (const compiler::Step& step : steps.first(count)) {
      const std::size_t kernel = std::get<compiler::Launch>(step.action).kernel;
      for (const ArrayId result : plan_.kernels[kernel].results) place_result(result, kernel);
      for (const ArrayId array : launches.emplace_back(context_, kernel).ranges.needed_whole()) {
        if (!is_in_prefix(kernel) || !state_.prefix->flows(array)) read_whole(array);
      }
    }
    for (std::size_t place = 0; Launch & each : launches) {
      if (recorder_)
        each.ranges.record_on(recorder_->section_for(each.kernel, each.ranges.chunker().cost(), context_.frame));
      each.terms = each.ranges.prepare(range_of(each), memory_, count, worker_alone(each, place++));
      state_.workers.try_emplace(each.kernel);
    }
    work_through(launches);
    for (Launch& each : launches) {
      each.ranges.tidy();
      record(each);
    }
    return count;
  }

  // Unsplit heavy kernels get a worker each. A light kernel stays on worker 0 unless it splits and gives an output.
  std::optional<std::size_t> worker_alone(const Launch& launch, std::size_t place) const {
    const compiler::Kernel& kernel = plan_.kernels[launch.kernel];
    const bool is_heavy = launch.ranges.chunker().cost() >= least_shared_cost;
    if (context_.device_set.phase(launch.kernel).split.join == Join::none) return is_heavy ? place : 0;
    const bool gives_output =
        std::ranges::any_of(kernel.results, [&](ArrayId result) { return port_of(result).has_value(); });
    return is_heavy || gives_output ? std::nullopt : std::optional<std::size_t>(0);
  }

  // Runs the launches concurrently. The first to fail stops the others.
  void work_through(std::deque<Launch>& launches) {
    std::stop_source stop;
    const std::stop_callback from_outside(stop_, [&] { stop.request_stop(); });
    std::exception_ptr error;
    const auto work_on = [&](Launch& each) {
      try {
        dispatch(each.ranges, each.terms, context_.device_set.options().policy, stop.get_token(),
                 state_.workers.at(each.kernel));
      } catch (...) {
        const std::lock_guard lock(context_.mutex);
        if (!error) error = std::current_exception();
        stop.request_stop();
      }
    };
    {
      std::vector<std::jthread> others;
      for (std::size_t k = 1; k < launches.size(); ++k) others.emplace_back(work_on, std::ref(launches[k]));
      work_on(launches[0]);
    }
    if (error) std::rethrow_exception(error);
  }

  bool is_in_prefix(std::size_t kernel) const { return is_flowing_ && state_.prefix->kernels.contains(kernel); }

  Range range_of(const Launch& launch) const {
    const Chunker& chunker = launch.ranges.chunker();
    if (const RowSubset* row_subset = state_.row_subset;
        row_subset != nullptr && row_subset->rowwise.contains(launch.kernel))
      return {std::min(row_subset->rows.begin, chunker.items()), std::min(row_subset->rows.end, chunker.items())};
    if (!is_in_prefix(launch.kernel)) return {0, chunker.items()};
    const std::int64_t done = state_.done[launch.kernel];
    if (chunker.items() < done) fail("the output has become shorter as the input went on, after some was delivered");
    return {done, has_ended_ ? chunker.items() : frontier_.computable_end(launch.kernel, chunker)};
  }

  void record(const Launch& launch) {
    const bool goes_on = is_in_prefix(launch.kernel);
    if (goes_on) state_.done[launch.kernel] = launch.terms.range.end;
    if (goes_on && !has_ended_) frontier_.find_unneeded(launch.kernel);
    if (goes_on && launch.kernel != *state_.prefix->kernels.begin()) return;
    const double cost = goes_on ? std::numeric_limits<double>::infinity() : launch.ranges.chunker().cost();
    if (state_.row_subset != nullptr && !state_.row_subset->rowwise.contains(launch.kernel))
      state_.row_subset->cost_of_rest += cost;
    if (cost < state_.heaviest) return;
    if (!goes_on || cost > state_.heaviest) state_.shares.clear();
    state_.heaviest = cost;
    const std::vector<Demand::Worker>& workers = state_.workers.at(launch.kernel);
    state_.shares.resize(std::max(workers.size(), state_.shares.size()));
    for (std::size_t k = 0; k < workers.size(); ++k) state_.shares[k] += workers[k].taken;
  }

  std::optional<std::size_t> port_of(ArrayId array) const {
    const auto output = std::ranges::find(program_.outputs, array, &ir::Output::array);
    return output != program_.outputs.end() ? std::optional(output - program_.outputs.begin()) : std::nullopt;
  }

  void pass_on(const ir::Output& output, const Buffer& rows) const {
    const auto [type, extents] = as_port(output, rows.dtype(), rows.extents());
    streams_.sinks.at(output.name)(Buffer::view(type, {extents.begin(), extents.end()}, rows.data()));
  }

  // Streams an array through a spool: its producer writes to it as a sink, and consumers read it as a source.
  void relay(ArrayId array, std::optional<std::size_t> port) {
    std::unique_ptr<Spool>& spool = state_.relays[array];
    const std::size_t limit = context_.device_set.options().memory;
    const std::size_t memory = std::max(relay_memory / state_.prefix->relayed.size(), least_relay_memory);
    if (!spool)
      spool = std::make_unique<Spool>(limit > 0 ? std::min(memory, limit / 8 / state_.prefix->relayed.size()) : memory);
    context_.passed_on[array] = [this, port, &spool](const Buffer& rows) {
      spool->append({rows.data(), rows.byte_size()});
      if (port) pass_on(program_.outputs[*port], rows);
    };
    context_.unread[array] =
        &(relayed_[array] = {program_[array].type, {}, std::bind_front(&Spool::read, spool.get())});
  }

  void place_result(ArrayId array, std::size_t kernel) {
    arrays_.measure(array);
    const std::optional<std::size_t> port = port_of(array);
    if (is_in_prefix(kernel) && state_.prefix->relayed.contains(array) && arrays_.bytes_in(array) > 0)
      return relay(array, port);
    if (!port || arrays_.bytes_in(array) == 0) return arrays_.provide_memory(array);
    const ir::Output& output = program_.outputs[*port];
    if (streams_.sinks.contains(output.name)) {
      const bool is_wanted_now = has_ended_ || is_in_prefix(kernel);
      if (!is_wanted_now || !leaves_in_order(plan_, array, context_.device_set.phase(kernel).split))
        return arrays_.provide_memory(array);
      if (const auto make = state_.places.outputs.find(output.name); make != state_.places.outputs.end()) {
        const auto [type, extents] = as_port(output, program_[array].type, arrays_.extents_of(array));
        context_.placed[array] = make->second(type, {extents.begin(), extents.end()});
      } else {
        context_.passed_on[array] = [this, &output](const Buffer& rows) { pass_on(output, rows); };
      }
    } else if (has_ended_) {
      context_.frame.arrays[slot(array)].data = buffer_for(*port).mutable_data();
    } else {
      arrays_.provide_memory(array);
    }
  }

  const Buffer& buffer_for(std::size_t port) {
    const ir::Output& output = program_.outputs[port];
    const auto [type, extents] = as_port(output, program_[output.array].type, arrays_.extents_of(output.array));
    if (!outputs_[port]) {
      outputs_[port] = ports_.takes_in_place(port, output.name, extents)
                           ? *ports_.outputs[port]
                           : memory_.make_output(output.name, type, {extents.begin(), extents.end()});
    }
    return *outputs_[port];
  }

  Buffer deliver(std::size_t port) {
    const ir::Output& output = program_.outputs[port];
    const std::span<const std::int64_t> extents = arrays_.extents_of(output.array);
    const std::byte* const computed = context_.frame[output.array].data;
    if (streams_.sinks.contains(output.name)) {
      if (!context_.passed_on.contains(output.array) && !context_.placed.contains(output.array))
        pass_on(output, Buffer::view(program_[output.array].type, {extents.begin(), extents.end()}, computed));
      return {};
    }
    const Buffer& own = buffer_for(port);
    const Buffer& wanted = ports_.outputs[port] != nullptr ? *ports_.outputs[port] : own;
    if (wanted.data() != computed) std::copy_n(computed, wanted.byte_size(), wanted.mutable_data());
    return wanted;
  }

  const compiler::Plan& plan_;
  const ir::Program& program_;
  const Streams& streams_;
  std::stop_token stop_;
  RunState& state_;
  bool has_ended_;
  bool is_flowing_;  // If nothing was done before the inputs ended, it is an ordinary run.

  std::vector<Argument> arguments_;
  std::map<ArrayId, Source> relayed_;
  Ports ports_;
  HostMemory memory_;
  MemoryPool pool_{memory_};
  LaunchContext context_;
  Frontier frontier_{context_.device_set, context_.frame, state_};
  PooledStore arrays_{program_, context_.frame, pool_};
  std::vector<std::string> warnings_;
  std::optional<RangeRecorder> recorder_;
  std::vector<std::optional<Buffer>> outputs_;
};

}  // namespace

JobResults run(DeviceSet& device_set, const std::vector<Argument>& arguments, const Streams& streams,
               const std::stop_token& stop, RunState& state) {
  ChunkedRun run(device_set, streams, stop, state, true);
  run.execute(arguments);
  return run.results();
}

void run_prefix(DeviceSet& device_set, const std::vector<Argument>& arguments, const Streams& streams,
                const std::stop_token& stop, RunState& state) {
  state.unneeded.clear();
  ChunkedRun run(device_set, streams, stop, state, false);
  run.execute(arguments);
  run.discard_relayed();
}

Buffer placeholder(DType type, Extents extents) {
  static constexpr std::max_align_t nothing{};
  return Buffer::view(type, std::move(extents), &nothing);
}

}  // namespace weft::runtime
