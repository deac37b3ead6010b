#include "runtime/compiled_plan.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/errors.hpp"
#include "compiler/schedule/find_bands.hpp"
#include "runtime/autonomous.hpp"
#include "runtime/loader.hpp"
#include "runtime/opencl_fallback.hpp"

namespace weft::runtime {

// The resources of a run, kept for later runs to reuse.
struct CompiledPlan::Workspace {
  Workspace(const Device& device, const Code& code)
      : autonomous(dynamic_cast<const AutonomousCode*>(&code)), queue(code.open_queue()), memory(*queue) {
    ports.device_memory = device.own_memory();
    if (!queue->uses_host_memory()) frame.fetch = std::bind_front(&Queue::download, queue.get());
  }

  const AutonomousCode* autonomous;
  std::unique_ptr<Queue> queue;
  MemoryPool memory;
  ir::Frame frame;
  Ports ports;
  std::vector<ir::Bits> registers;
};

class CompiledPlan::WholeRun final : private Placement {
 public:
  WholeRun(const CompiledPlan& compiled, Workspace& workspace, MemoryPool& memory)
      : compiled_(compiled),
        program_(compiled.plan().program),
        space_(workspace),
        arrays_(program_, workspace.frame, memory) {}

  Results operator()(std::span<const Argument> arguments, const std::stop_token& stop, const Observers& of_run) {
    observers = of_run;
    compiled_.prepared_.binder.bind(arguments, space_.frame, space_.ports);
    if (space_.ports.are_on_device) space_.ports.device_memory->wait_for_others();
    for (std::size_t port = 0; const ir::ArrayId array : compiled_.prepared_.binder.given()) {
      place_given(array, port < space_.ports.inputs.size() && is_addressable(*space_.ports.inputs[port]));
      ++port;
    }
    results_.outputs.reserve(program_.outputs.size());
    for (const ir::Output& output : program_.outputs) results_.outputs.emplace_back(output.name, Buffer());
    results_.warnings = run_steps(stop);
    deliver();
    space_.queue->finish();
    space_.memory.give_back_all();
    return std::move(results_);
  }

  void operator()(const ResidentArguments& arguments) {
    resident_outputs_ = arguments.outputs;
    compiled_.prepared_.binder.bind(arguments.variables, arguments.inputs, space_.frame);
    run_steps({});
    for (std::size_t port = 0; const ir::Output& output : program_.outputs) {
      std::byte* const wanted = resident_outputs_[port++];
      if (const std::byte* const computed = space_.frame[output.array].data; computed != wanted)
        space_.queue->copy(wanted, 0, computed, arrays_.bytes_in(output.array));
    }
  }

 private:
  std::vector<std::string> run_steps(const std::stop_token& stop) {
    return space_.autonomous != nullptr ? space_.autonomous->run_plan(arrays_, stop, observers)
                                        : Executor(compiled_.prepared_, *this, arrays_, space_.registers, stop).run();
  }

  std::size_t launch(std::span<const compiler::Step> steps) override {
    const compiler::Band* const band = band_from(compiled_.plan(), steps.front());
    if (band != nullptr && launch_in_bands(*band, steps.first(band->kernels))) return band->kernels;
    make_readable(steps.front().reads);
    const std::size_t kernel = std::get<compiler::Launch>(steps.front().action).kernel;
    for (const ir::ArrayId result : compiled_.plan().kernels[kernel].results)
      place_result(result, overwritable_by(steps.front(), kernel));
    const auto fallback = compiled_.fallbacks_.find(kernel);
    if (fallback == compiled_.fallbacks_.end()) {
      space_.queue->launch(kernel, space_.frame);
    } else {
      space_.queue->finish();
      fallback->second->launch(space_.frame);
    }
    return 1;
  }

  // Gives whether bands suit the sizes. If not, nothing is launched.
  bool launch_in_bands(const compiler::Band& band, std::span<const compiler::Step> steps) {
    const auto for_each_result = [&](const auto& visit) {
      for (const compiler::Step& step : steps)
        std::ranges::for_each(compiled_.plan().kernels[std::get<compiler::Launch>(step.action).kernel].results, visit);
    };
    for_each_result([&](ir::ArrayId array) { arrays_.measure(array); });
    if (rows_per_band(program_, band, space_.frame) == 0) return false;
    for_each_result([&](ir::ArrayId array) {
      space_.frame.arrays[slot(array)].data = nullptr;
      if (std::ranges::count(band.contracted, array) == 0) place_result(array);
    });
    space_.queue->launch_in_bands(steps, space_.frame);
    return true;
  }

  void update(std::size_t kernel) override { space_.queue->launch(kernel, space_.frame); }
  void finish() override { space_.queue->finish(); }
  double time(const std::function<void()>& work) override {
    return space_.queue->has_clock() ? space_.queue->time(work) : Placement::time(work);
  }
  const Code& nest_code() const override { return compiled_.code(); }

  void download(std::byte* to, ir::ArrayId array) override {
    space_.queue->download(to, space_.frame[array].data, 0, arrays_.bytes_in(array));
  }

  // The memory may have been another array's, which earlier work still reads.
  void upload(ir::ArrayId array, const std::byte* from) override {
    space_.queue->finish();
    space_.queue->upload(space_.frame[array].data, from, arrays_.bytes_in(array));
    space_.queue->finish();
  }

  // Whether kernels can use the buffer where it is.
  bool is_addressable(const Buffer& buffer) const {
    return DeviceMemory::of(buffer) != nullptr || space_.queue->uses_host_memory();
  }

  // The device's copy is made just before the first step that reads it, while the steps before that are running.
  void place_given(ir::ArrayId array, bool is_there) {
    const bool has_elements = std::ranges::count(arrays_.extents_of(array), 0) == 0;
    if (has_elements && (is_there || space_.queue->uses_host_memory())) return;
    if (has_elements) uploads_.emplace(array, space_.frame[array].data);
    arrays_.provide_memory(array);
  }

  void make_readable(std::span<const ir::ArrayId> arrays) override {
    if (uploads_.empty()) return;
    for (const ir::ArrayId array : arrays) {
      if (const auto pending = uploads_.extract(array))
        space_.queue->upload(space_.frame[array].data, pending.mapped(), arrays_.bytes_in(array));
    }
  }

  // Only the last step may write over an input, so that an error leaves the inputs whole.
  std::span<const ir::ArrayId> overwritable_by(const compiler::Step& step, std::size_t kernel) const {
    const compiler::Plan& plan = compiled_.plan();
    if (&step != &plan.steps.back() || plan.schedule.kernels.empty()) return {};
    return plan.schedule.kernels[kernel].overwritable;
  }

  void place_result(ir::ArrayId array, std::span<const ir::ArrayId> overwritable = {}) {
    arrays_.measure(array);
    const auto output = std::ranges::find(program_.outputs, array, &ir::Output::array);
    if (output != program_.outputs.end() && !resident_outputs_.empty()) {
      if (std::byte* const given = resident_outputs_[output - program_.outputs.begin()]; !is_an_input(given)) {
        space_.frame.arrays[slot(array)].data = given;
        return;
      }
    } else if (output != program_.outputs.end()) {
      const Buffer& buffer = choose_buffer(output - program_.outputs.begin(), overwritable);
      space_.frame.arrays[slot(array)].data = DeviceMemory::handle_of(buffer);
      if (buffer.size() > 0 && is_addressable(buffer)) return;
    }
    arrays_.provide_memory(array);
  }

  bool is_an_input(const std::byte* data) const {
    return std::ranges::any_of(compiled_.prepared_.binder.given(),
                               [&](ir::ArrayId input) { return space_.frame[input].data == data; });
  }

  const Buffer& choose_buffer(std::size_t port, std::span<const ir::ArrayId> overwritable = {}) {
    const Buffer* const given = space_.ports.outputs[port];
    const auto is_given = [&](ir::ArrayId array) {
      return space_.frame[array].data == DeviceMemory::handle_of(*given);
    };
    const bool overwrites = given != nullptr && std::ranges::any_of(overwritable, is_given);
    const ir::Output& output = program_.outputs[port];
    const auto [type, extents] = as_port(output, program_[output.array].type, arrays_.extents_of(output.array));
    Buffer& result = results_.outputs[port].second;
    if (space_.ports.takes_in_place(port, output.name, extents, overwrites)) return result = *given;
    Extents own(extents.begin(), extents.end());
    return result = space_.ports.are_on_device ? space_.ports.device_memory->make(type, std::move(own))
                                               : Buffer(type, std::move(own));
  }

  // Copies out the outputs that were not computed in place: those that overlap an input, that come from a loop, a
  // branch or an update, or that are in the device's own memory.
  void deliver() {
    for (std::size_t port = 0; port < results_.outputs.size(); ++port) {
      Buffer& result = results_.outputs[port].second;
      if (DeviceMemory::handle_of(result) == nullptr) choose_buffer(port);
      const Buffer& wanted = space_.ports.outputs[port] != nullptr ? *space_.ports.outputs[port] : result;
      const std::byte* const computed = space_.frame[program_.outputs[port].array].data;
      std::byte* const to = DeviceMemory::handle_of(wanted);
      if (wanted.size() > 0 && computed != to) {
        DeviceMemory::of(wanted) != nullptr ? space_.queue->copy(to, 0, computed, wanted.byte_size())
                                            : space_.queue->download(to, computed, 0, wanted.byte_size());
      }
      if (to != DeviceMemory::handle_of(result)) replaced_.push_back(std::exchange(result, wanted));
    }
  }

  const CompiledPlan& compiled_;
  const ir::Program& program_;
  Workspace& space_;
  PooledStore arrays_;
  std::map<ir::ArrayId, const std::byte*> uploads_;  // Inputs and constants not yet uploaded.
  std::span<std::byte* const> resident_outputs_;
  std::vector<Buffer> replaced_;  // They must last until they have been copied.
  Results results_;
};

CompiledPlan::CompiledPlan(compiler::Plan plan, std::shared_ptr<Device> device, bool may_use_opencl)
    : device_(std::move(device)), prepared_(std::move(plan)) {
  if (!device_->runs_opencl_c()) prepare_fallbacks(may_use_opencl);
  code_ = device_->compile(prepared_.plan);
}

void CompiledPlan::prepare_fallbacks(bool may_use_opencl) {
  std::shared_ptr<Device> opencl;
  for (std::size_t kernel = 0; kernel < plan().kernels.size(); ++kernel) {
    const auto* native = std::get_if<ir::Native>(&plan().kernels[kernel].collective);
    if (native == nullptr) continue;
    if (!may_use_opencl)
      refuse("{}, so it runs only as written, on opencl or cuda; name one of those, or no device", native->reason);
    try {
      if (!opencl) opencl = open_device("opencl", {});
    } catch (const Error& error) {
      refuse("{}, so it runs only as written, on OpenCL; but {}", native->reason, error.what());
    }
    fallbacks_.emplace(kernel, std::make_unique<OpenClFallback>(plan().program, plan().kernels[kernel], opencl));
  }
}

CompiledPlan::~CompiledPlan() = default;

template <class Run>
void CompiledPlan::with_workspace(const Run& run) const {
  std::unique_ptr<Workspace> workspace;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    workspace = std::move(idle_.back());
    idle_.pop_back();
  }
  try {
    if (!workspace) workspace = std::make_unique<Workspace>(*device_, *code_);
    run(*workspace);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(workspace));
  } catch (const std::bad_alloc&) {
    fail("out of memory while running the program");
  }
}

Results CompiledPlan::run(std::span<const Argument> arguments, const std::stop_token& stop,
                          const Observers& observers) const {
  Results results;
  with_workspace([&](Workspace& space) { results = WholeRun(*this, space, space.memory)(arguments, stop, observers); });
  return results;
}

void CompiledPlan::run(const ResidentArguments& arguments, MemoryPool& scratch, Backlog* backlog) const {
  with_workspace([&](Workspace& space) {
    if (backlog != nullptr) space.queue->join(*backlog);
    WholeRun(*this, space, scratch)(arguments);
    if (backlog == nullptr) space.queue->finish();
  });
  scratch.give_back_all();
}

void CompiledPlan::release_memory() const {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

}  // namespace weft::runtime
