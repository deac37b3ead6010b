#include "runtime/shards/sharded_program.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "compiler/explain.hpp"
#include "compiler/planner.hpp"
#include "ir/serialise.hpp"
#include "runtime/estimate.hpp"
#include "runtime/shards/explain.hpp"
#include "runtime/shards/rank_hooks.hpp"
#include "runtime/shards/shard_files.hpp"

namespace weft::runtime {
namespace {

using ir::ArrayId;

// Each rank plans its part of a kernel again, for its own device.
constexpr compiler::Machine machine_for_shards{
    .nests = compiler::Nests::host, .multiplies_matrices = true, .fuses_updates = true};

Block block_over(const Buffer& elements, DType type, std::span<const std::int64_t> extents) {
  return {type, whole_box(extents), {stored(elements).data, [](std::byte*) {}}};
}

}  // namespace

// An input's shard is the run's own, so that its memory can be used again. That of the caller is copied when written.
ShardedPlan::ShardedPlan(ir::Program program) {
  for (ir::Definition& definition : program.definitions) {
    if (auto* const input = std::get_if<ir::Input>(&definition.operation)) input->is_donated = true;
  }
  compiler::Plan made = compiler::make_plan(std::move(program), machine_for_shards);
  kernels = make_shard_kernels(made);
  prepared_ = std::make_unique<PreparedPlan>(std::move(made));
}

class ShardedProgram::Run final : private Placement {
 public:
  Run(ShardedProgram& owner, std::stop_token stop)
      : owner_(owner),
        cluster_(owner.cluster_),
        prepared_(owner.plan_.prepared()),
        program_(prepared_.plan.program),
        stop_(std::move(stop)),
        inputs_(ir::inputs_of(program_)) {
    cluster_.world.throw_if_stopped();
    cluster_.ranks().while_waiting = [this] {
      cluster_.world.throw_if_stopped();
      if (stop_.stop_requested()) throw Cancelled();
    };
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() override {
    cluster_.device.abandon();
    owner_.compiled_ += cluster_.device.totals().compiled - before_.compiled;
    owner_.compile_seconds_ += cluster_.device.totals().compile_seconds - before_.compile_seconds;
    cluster_.ranks().while_waiting = [&world = cluster_.world] { world.throw_if_stopped(); };
  }

  Results run_alike(std::span<const Argument> arguments, const Observers& of_run) {
    bind({arguments.begin(), arguments.end()});
    if (const std::optional<std::string> difference = on_this_rank([&] { return find_difference(); }))
      refuse("{} is not the same on all ranks, which must make the same calls", *difference);
    on_this_rank([&] {
      for (std::size_t port = 0; port < inputs_.size(); ++port) borrow(inputs_[port], *ports_.inputs[port]);
    });
    Results results{.warnings = execute(of_run)};
    on_this_rank([&] {
      // An output may lie where an input does, from which another output has yet to be read.
      for (const ir::Output& output : program_.outputs) arrays_.make_unique(arrays_[output.array]);
      for (const ir::Output& output : program_.outputs) {
        const Buffer& all = results.outputs.emplace_back(output.name, buffer_for(results.outputs.size())).second;
        all_gather_into(block_over(all, program_[output.array].type, arrays_.extents_of(output.array)), cluster_,
                        arrays_[output.array]);
      }
    });
    return results;
  }

  JobResults lead(std::vector<Argument> arguments, const Streams& streams, const FileLocations& places,
                  const Observers& of_run) {
    for (const auto& [name, source] : streams.sources)
      arguments.emplace_back(name, placeholder(source.type, source.extents));
    Invitation invitation;
    on_this_rank([&] {
      bind(std::move(arguments));
      for (const Argument& argument : owner_.latest_.value_or(arguments_)) {
        const auto* const input = std::get_if<Buffer>(&argument.value);
        input != nullptr ? invitation.inputs.push_back({argument.name, input->dtype(), input->extents()})
                         : invitation.parameters.push_back(argument);
      }
      for (const auto& [name, sink] : streams.sinks) invitation.streamed.push_back(name);
      from_first_rank(cluster_.ranks(), invitation);
      for (std::size_t port = 0; port < inputs_.size(); ++port) {
        const auto source = streams.sources.find(name_of_input(port));
        ArrayReader reader =
            source != streams.sources.end() ? ArrayReader{source->second} : reader_of(*ports_.inputs[port]);
        if (const auto place = places.inputs.find(name_of_input(port)); place != places.inputs.end())
          reader.place = place->second;
        read_input(port, &reader);
      }
    });
    JobResults results;
    results.warnings = execute(of_run);
    on_this_rank([&] {
      for (const ir::Output& output : program_.outputs)
        results.outputs.emplace_back(output.name, deliver(results.outputs.size(), streams, places));
    });
    for (const std::int64_t items : launcher_.items()) results.shares.push_back({"", items});
    return results;
  }

  void follow() {
    const Invitation invitation = from_first_rank(cluster_.ranks(), Invitation());
    std::vector<Argument> arguments = invitation.parameters;
    for (const auto& [name, type, extents] : invitation.inputs)
      arguments.emplace_back(name, placeholder(type, extents));
    on_this_rank([&] {
      bind(std::move(arguments));
      for (std::size_t port = 0; port < inputs_.size(); ++port) read_input(port, nullptr);
    });
    execute({});
    on_this_rank([&] {
      for (const ir::Output& output : program_.outputs) {
        const Shard& shard = arrays_[output.array];
        std::ranges::count(invitation.streamed, output.name) > 0
            ? write_shards(cluster_, shard, nullptr)
            : void(gather_on_first(cluster_, shard, whole_box(shard.layout->extents)));
      }
    });
  }

 private:
  // What the other ranks need to know of rank 0's arguments.
  struct Invitation {
    struct Port {
      std::string name;
      DType type;
      Extents extents;

      static auto fields(auto& self) { return std::tie(self.name, self.type, self.extents); }
    };

    std::vector<Argument> parameters;
    std::vector<Port> inputs;
    std::vector<std::string> streamed;  // Outputs.

    static auto fields(auto& self) { return std::tie(self.parameters, self.inputs, self.streamed); }
  };

  // For what can fail on one rank alone, which would leave the others waiting.
  template <class Action>
  std::invoke_result_t<Action> on_this_rank(const Action& action) {
    try {
      return action();
    } catch (const std::exception& error) {
      raise_alarm(error);
      throw;
    }
  }

  void raise_alarm(const std::exception& error) {
    if (std::exchange(has_raised_alarm_, true) || cluster_.world.stop().stop_requested()) return;
    Failure failure = Failure::of(error);
    if (cluster_.rank > 0) failure.message = fmt::format("rank {}: {}", cluster_.rank, failure.message);
    cluster_.world.raise_alarm(failure);
  }

  const std::string& name_of_input(std::size_t port) const {
    return std::get<ir::Input>(program_.definition_of(inputs_[port]).operation).name;
  }

  void bind(std::vector<Argument> arguments) {
    arguments_ = std::move(arguments);
    prepared_.binder.bind(arguments_, frame_, ports_);
    std::vector<Argument>& sizes = owner_.latest_.emplace();
    std::ranges::copy_if(arguments_, std::back_inserter(sizes),
                         [](const Argument& argument) { return std::holds_alternative<Scalar>(argument.value); });
    for (std::size_t port = 0; const Buffer* const input : ports_.inputs)
      sizes.emplace_back(name_of_input(port++), placeholder(input->dtype(), input->extents()));
  }

  // The first thing in which this call differs between ranks. A patchwork of their arrays would be a wrong result.
  std::optional<std::string> find_difference() const {
    struct Hash {
      std::size_t value;
      bool is_shared = true;
    };
    const auto first_unshared = [&](std::vector<Hash> hashes) {
      all_reduce_each(cluster_.ranks(), cluster_.ranks().everyone(), std::span(hashes),
                      [](Hash a, Hash b) { return Hash{a.value, a.is_shared && b.is_shared && a.value == b.value}; });
      return static_cast<std::size_t>(std::ranges::find(hashes, false, &Hash::is_shared) - hashes.begin());
    };
    const std::hash<std::string> hash;
    if (first_unshared({{hash(owner_.fingerprint_)}}) == 0) return "the program";
    std::vector<Hash> hashes;
    for (const Buffer* const input : ports_.inputs)
      hashes.push_back({hash(pack(input->extents(), fingerprint(*input)).head)});
    for (const ir::Bits value : frame_.variables) hashes.push_back({value});
    const std::size_t first = first_unshared(hashes);
    if (first == hashes.size()) return std::nullopt;
    return fmt::format("'{}'",
                       first < inputs_.size() ? name_of_input(first) : program_.variables[first - inputs_.size()].name);
  }

  // A second reference to the memory keeps it from being written.
  void borrow(ArrayId array, const Buffer& elements) {
    const Block whole = borrowed_.emplace_back(block_over(elements, program_[array].type, arrays_.extents_of(array)));
    const Extents extents = runtime::extents_of(whole.box);
    LocalDevice& device = cluster_.device;
    const SharedLayout layout =
        device.is_on_host() ? replicated(extents) : launcher_.sharder().resting_layout(array, extents);
    const std::optional<Box> own = layout->of(cluster_.rank);
    if (!own) return arrays_.put(array, {layout});
    if (*own == whole.box && whole.bytes() > 0) return arrays_.put(array, {layout, device.to_device(whole)});
    const Block part = device.allocate_on_host(whole.type, *own);
    copy_box(part, whole, *own);
    arrays_.put(array, {layout, device.to_device(part)});
  }

  void read_input(std::size_t port, const ArrayReader* reader) {
    const ArrayId array = inputs_[port];
    const Extents extents(arrays_.extents_of(array).begin(), arrays_.extents_of(array).end());
    arrays_.put(
        array, read_shards(cluster_, program_[array].type, launcher_.sharder().resting_layout(array, extents), reader));
  }

  std::vector<std::string> execute(const Observers& of_run) {
    try {
      for (const ArrayId array : prepared_.binder.given().subspan(inputs_.size()))
        borrow(array, std::get<ir::Constant>(program_.definition_of(array).operation).elements);
      if (owner_.balances_) rebalancer_.emplace(cluster_, owner_.partitioner_, estimate(prepared_, arguments_).bytes);
      RankHooks hooks(cluster_, arrays_, launcher_, rebalancer_ ? &*rebalancer_ : nullptr, of_run.hooks);
      Guard guard(*this, hooks);
      observers = {of_run.printer, of_run.profile, {&guard}};
      std::vector<ir::Bits> registers;
      std::vector<std::string> warnings = Executor(prepared_, *this, arrays_, registers, stop_).run();
      finish();
      std::ranges::move(cluster_.device.take_warnings(), std::back_inserter(warnings));
      return warnings;
    } catch (const InputError&) {
      throw;  // Every rank has met it, unless the alarm is raised already.
    } catch (const CheckFailure&) {
      throw;
    } catch (const std::exception& error) {
      raise_alarm(error);
      throw;
    }
  }

  // The hooks of rank 0 may refuse a file.
  struct Guard final : LoopHook {
    Guard(Run& of, LoopHook& hook) : run(of), inner(hook) {}

    std::int64_t enter(LoopState& state) override {
      return run.on_this_rank([&] { return inner.enter(state); });
    }
    std::int64_t visit(const LoopState& state) override {
      return run.on_this_rank([&] { return inner.visit(state); });
    }

    Run& run;
    LoopHook& inner;
  };

  Buffer buffer_for(std::size_t port) const {
    const ir::Output& output = program_.outputs[port];
    const auto [type, extents] = as_port(output, program_[output.array].type, arrays_.extents_of(output.array));
    if (ports_.outputs[port] == nullptr) return {type, {extents.begin(), extents.end()}};
    ports_.takes_in_place(port, output.name, extents);
    return *ports_.outputs[port];
  }

  Buffer deliver(std::size_t port, const Streams& streams, const FileLocations& places) {
    const ir::Output& output = program_.outputs[port];
    const Shard& shard = arrays_[output.array];
    const auto sink = streams.sinks.find(output.name);
    if (sink == streams.sinks.end()) {
      const Block all = gather_on_first(cluster_, shard, whole_box(shard.layout->extents));
      const Buffer result = buffer_for(port);
      std::copy_n(all.memory.get(), all.bytes(), result.mutable_data());
      return result;
    }
    ArrayWriter writer{[&](const Buffer& rows) {
      const auto [type, extents] = as_port(output, rows.dtype(), rows.extents());
      sink->second(Buffer::view(type, {extents.begin(), extents.end()}, rows.data()));
    }};
    if (const auto reserve = places.outputs.find(output.name); reserve != places.outputs.end()) {
      writer.reserve = [&, reserve](DType of_parts, const Extents& all) {
        const auto [type, extents] = as_port(output, of_parts, all);
        return reserve->second(type, {extents.begin(), extents.end()});
      };
    }
    write_shards(cluster_, shard, &writer);
    return {};
  }

  std::size_t launch(std::span<const compiler::Step> steps) override {
    update(std::get<compiler::Launch>(steps.front().action).kernel);
    return 1;
  }

  // With no loop to measure, the ranks' speeds are found on a little of the first long kernel.
  void update(std::size_t number) override {
    on_this_rank([&] {
      ShardKernel& kernel = owner_.plan_.kernels[number];
      if (rebalancer_ && !rebalancer_->has_measured()) {
        if (const std::optional<Effort> effort = launcher_.sample(kernel)) rebalancer_->consider(*effort);
      }
      launcher_.launch(kernel);
    });
  }

  void make_readable(std::span<const ArrayId> /*arrays*/) override {}
  void finish() override { cluster_.device.finish(); }
  const Code& nest_code() const override { bug("a sharded plan has a loop nest for its device"); }

  void download(std::byte* to, ArrayId array) override {
    all_gather_into({program_[array].type, whole_box(arrays_.extents_of(array)), {to, [](std::byte*) {}}}, cluster_,
                    arrays_[array]);
  }

  void upload(ArrayId array, const std::byte* from) override {
    const std::span<const std::int64_t> extents = arrays_.extents_of(array);
    Shard shard{cluster_.traits.is_uniform ? replicated(extents) : on_first_rank(extents, cluster_.traits.ranks),
                {program_[array].type}};
    if (const std::optional<Box> own = shard.layout->of(cluster_.rank)) {
      const Block copy = cluster_.device.allocate_on_host(shard.block.type, *own);
      std::copy_n(from, copy.bytes(), copy.memory.get());
      shard.block = cluster_.device.to_device(copy);
    }
    arrays_[array] = std::move(shard);
  }

  ShardedProgram& owner_;
  Cluster& cluster_;
  const PreparedPlan& prepared_;
  const ir::Program& program_;
  std::stop_token stop_;
  std::vector<ArrayId> inputs_;
  std::vector<Argument> arguments_;
  Ports ports_;
  std::vector<Block> borrowed_;
  ir::Frame frame_;
  ShardStore arrays_{program_, frame_, cluster_};
  Launcher launcher_{cluster_, owner_.partitioner_, arrays_};
  std::optional<Rebalancer> rebalancer_;
  LocalDevice::Totals before_ = cluster_.device.totals();
  bool has_raised_alarm_ = false;
};

ShardedProgram::ShardedProgram(const ir::Program& program, Cluster& cluster, bool balances)
    : cluster_(cluster),
      program_(program),
      fingerprint_(fingerprint(ir::serialise(program))),
      plan_(program),
      partitioner_(cluster.traits.ranks, bar_for_two_axes(plan_.plan())),
      balances_(balances) {}

std::string ShardedProgram::explain(const std::vector<Argument>* arguments) const {
  const std::lock_guard lock(cluster_.world.turn);
  if (arguments == nullptr && latest_) arguments = &*latest_;
  return arguments != nullptr ? runtime::explain(program_, cluster_.traits, *arguments) : compiler::print(plan_.plan());
}

Results ShardedProgram::run(std::span<const Argument> arguments, const std::stop_token& stop,
                            const Observers& observers) {
  const std::lock_guard lock(cluster_.world.turn);
  Results results = Run(*this, stop).run_alike(arguments, observers);
  cluster_.device.trim();
  return results;
}

JobResults ShardedProgram::lead(std::vector<Argument> arguments, const Streams& streams, const FileLocations& places,
                                const Observers& observers) {
  return Run(*this, cluster_.world.stop().get_token()).lead(std::move(arguments), streams, places, observers);
}

void ShardedProgram::follow() {
  try {
    Run(*this, cluster_.world.stop().get_token()).follow();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): rank 0 has met the same error, or has been told of it.
  }
}

}  // namespace weft::runtime
