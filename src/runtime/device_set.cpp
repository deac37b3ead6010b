#include "runtime/device_set.hpp"

#include <algorithm>

#include "compiler/planner.hpp"

namespace weft::runtime {

DeviceSet::DeviceSet(const ir::Program& program, const NamedDevice& first, JobOptions options)
    : options_(std::move(options)),
      machine_(first.device->machine()),
      prepared_(compiler::make_plan(program, machine_)) {
  for (const compiler::Kernel& kernel : prepared_.plan.kernels)
    phases_.push_back(make_phase(prepared_.plan.program, kernel));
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
  workers_.push_back(
      std::make_unique<Worker>(NamedDevice{remote_workers_->names().at(0), host.device, host.may_use_opencl}));
  add_remote_workers();
  for (std::size_t kernel = 0; kernel < phases_.size(); ++kernel) {
    if (depends_on_order(prepared_.plan.program, prepared_.plan.kernels[kernel])) {
      executor(*workers_[0], kernel);
      continue;
    }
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

// What runs whole goes to the first worker that can run it, as a rule, so the others compile that only when they get
// it.
void DeviceSet::join(const NamedDevice& named) {
  auto joining = std::make_unique<Worker>(named, named.device->memory());
  for (std::size_t kernel = 0; kernel < phases_.size(); ++kernel) {
    bool is_needed = can_run(*joining, kernel);
    for (std::size_t k = 0; k < size() && phases_[kernel].split.join == Join::none; ++k)
      is_needed = is_needed && !can_run(worker(k), kernel);
    if (is_needed) executor(*joining, kernel);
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

// With no OpenCL device at all, compiling a Native kernel borrows one or tells why not.
bool DeviceSet::can_run(const Worker& worker, std::size_t kernel) const {
  if (remote_workers_)
    return is_remote(kernel) ? !worker.is_dropped && remote_workers_->is_ready(worker.remote_index)
                             : worker.remote_index == 0;
  const bool is_native = std::holds_alternative<ir::Native>(prepared_.plan.kernels[kernel].collective);
  return !worker.is_dropped && (!is_native || !has_opencl_ || worker.named.device->runs_opencl_c());
}

const Executor& DeviceSet::executor(Worker& worker, std::size_t kernel) {
  if (const auto known = worker.executors.find(kernel); known != worker.executors.end()) return known->second;
  const auto& [name, device, may_use_opencl] = worker.named;
  const ir::Program& program = prepared_.plan.program;
  const compiler::Kernel& planned = prepared_.plan.kernels[kernel];
  compiler::Plan plan = depends_on_order(program, planned) && device->machine() == machine_
                            ? isolate(program, planned, phases_[kernel])
                            : compiler::make_plan(phases_[kernel].program, device->machine());
  const Executor& made = worker.executors.try_emplace(kernel, std::move(plan), device, may_use_opencl).first->second;
  compiled_ += std::min<std::size_t>(made.code().compiled(), 1);
  return made;
}

}  // namespace weft::runtime
