#include "runtime/device_set.hpp"

#include <algorithm>

#include "compiler/planner.hpp"

namespace weft::runtime {
namespace {

// The host makes the updates, from values that the workers have computed in ranges, each by a schedule of its own.
compiler::Machine machine_for_ranges(const Device& device) {
  compiler::Machine machine = device.machine();
  machine.fuses_updates = false;
  machine.processor.reset();
  return machine;
}

}  // namespace

DeviceSet::DeviceSet(const ir::Program& program, const NamedDevice& first, JobOptions options)
    : options_(std::move(options)), prepared_(compiler::make_plan(program, machine_for_ranges(*first.device))) {
  const compiler::Plan& plan = prepared_.plan;
  for (const compiler::Kernel& kernel : plan.kernels) phases_.push_back(make_phase(plan.program, kernel));
  if (plan.nests.empty()) return;
  nests_alone_ = {.program = plan.program, .nests = plan.nests};
  nest_device_ = first.device;
  nest_code_ = nest_device_->compile(nests_alone_);
  compiled_ += nest_code_->compiled();
}

bool DeviceSet::goes_to_workers(std::size_t kernel) const {
  return !prepared_.plan.kernels[kernel].is_in_nest && !base_of(prepared_.plan.kernels[kernel]);
}

DeviceSet::DeviceSet(const ir::Program& program, const std::vector<NamedDevice>& devices, JobOptions options)
    : DeviceSet(program, devices.at(0), std::move(options)) {
  has_opencl_ = std::ranges::any_of(devices, [](const NamedDevice& named) { return named.device->runs_opencl_c(); });
  for (const NamedDevice& named : devices) join(named);
}

DeviceSet::DeviceSet(const ir::Program& program, const NamedDevice& host, std::shared_ptr<RemoteWorkers> remote,
                     JobOptions options)
    : DeviceSet(program, host, std::move(options)) {
  remote_workers_ = std::move(remote);
  add_remote_workers();
  for (std::size_t kernel = 0; kernel < phases_.size(); ++kernel) {
    if (!goes_to_workers(kernel)) continue;
    const RemoteWorkers::Loaded loaded =
        remote_workers_->load(phases_[kernel].program, phases_[kernel].split.join != Join::none);
    remote_[kernel] = loaded.program;
    compiled_ += std::min<std::size_t>(loaded.compiled, 1);
  }
}

void DeviceSet::add_remote_workers() {
  const std::vector<std::string> names = remote_workers_->names();
  const std::lock_guard lock(mutex_);
  while (workers_.size() < names.size())
    workers_.push_back(std::make_unique<Worker>(NamedDevice{names[workers_.size()]}, std::nullopt, workers_.size()));
}

std::unique_ptr<RemoteWorkers::Round> DeviceSet::open_round(std::size_t kernel, std::vector<Argument> common) {
  std::unique_ptr<RemoteWorkers::Round> round = remote_workers_->open(remote_.at(kernel), std::move(common));
  add_remote_workers();
  return round;
}

// A phase that runs whole usually goes to the first worker that can run it. The others compile it only if they get it.
void DeviceSet::join(const NamedDevice& named) {
  auto joining = std::make_unique<Worker>(named, named.device->memory());
  for (std::size_t kernel = 0; kernel < phases_.size(); ++kernel) {
    bool is_needed = goes_to_workers(kernel) && can_run(*joining, kernel);
    for (std::size_t k = 0; k < size() && phases_[kernel].split.join == Join::none; ++k)
      is_needed = is_needed && !can_run(worker(k), kernel);
    if (is_needed) plan_for(*joining, kernel);
  }
  const std::lock_guard lock(mutex_);
  workers_.push_back(std::move(joining));
}

std::size_t DeviceSet::size() const {
  const std::lock_guard lock(mutex_);
  return workers_.size();
}

Worker& DeviceSet::worker(std::size_t number) const {
  const std::lock_guard lock(mutex_);
  return *workers_[number];
}

// With no OpenCL device at all, compiling a Native kernel opens one, or tells why it cannot.
bool DeviceSet::can_run(const Worker& worker, std::size_t kernel) const {
  if (remote_workers_) return !worker.is_dropped && remote_workers_->is_ready(worker.remote_index);
  const bool is_native = std::holds_alternative<ir::Native>(prepared_.plan.kernels[kernel].collective);
  return !worker.is_dropped && (!is_native || !has_opencl_ || worker.named.device->runs_opencl_c());
}

const CompiledPlan& DeviceSet::plan_for(Worker& worker, std::size_t kernel) {
  if (const auto known = worker.plans.find(kernel); known != worker.plans.end()) return known->second;
  const auto& [name, device, may_use_opencl] = worker.named;
  compiler::Plan plan = compiler::make_plan(phases_[kernel].program, device->machine());
  const CompiledPlan& made = worker.plans.try_emplace(kernel, std::move(plan), device, may_use_opencl).first->second;
  compiled_ += std::min<std::size_t>(made.code().compiled(), 1);
  return made;
}

}  // namespace weft::runtime
