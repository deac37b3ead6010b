#include "chunks/team.hpp"

#include <algorithm>

#include "compile/planner.hpp"

namespace weft::chunks {

Team::Team(const ir::Program& program, const Member& first, JobOptions options)
    : options_(std::move(options)), machine_(first.device->machine()), script_(compiler::make_plan(program, machine_)) {
  for (const compiler::Kernel& kernel : script_.plan.kernels)
    phases_.push_back(make_phase(script_.plan.program, kernel));
}

Team::Team(const ir::Program& program, const std::vector<Member>& members, JobOptions options)
    : Team(program, members.at(0), std::move(options)) {
  has_opencl_ = std::ranges::any_of(members, [](const Member& member) { return member.device->runs_opencl_c(); });
  for (const Member& member : members) join(member);
}

Team::Team(const ir::Program& program, const Member& host, std::shared_ptr<Crew> crew, JobOptions options)
    : Team(program, host, std::move(options)) {
  crew_ = std::move(crew);
  workers_.push_back(std::make_unique<Worker>(Member{crew_->names().at(0), host.device, host.may_borrow}));
  enrol_crew();
  for (std::size_t kernel = 0; kernel < phases_.size(); ++kernel) {
    if (depends_on_order(script_.plan.program, script_.plan.kernels[kernel])) {
      executor(*workers_[0], kernel);
      continue;
    }
    const Crew::Loaded loaded = crew_->load(phases_[kernel].program, phases_[kernel].split.join != Join::none);
    remote_[kernel] = loaded.program;
    compiled_ += std::min<std::size_t>(loaded.compiled, 1);
  }
}

void Team::enrol_crew() {
  const std::vector<std::string> names = crew_->names();
  const std::lock_guard lock(mutex_);
  while (workers_.size() < names.size())
    workers_.push_back(std::make_unique<Worker>(Member{names[workers_.size()]}, std::nullopt, workers_.size()));
}

std::unique_ptr<Crew::Round> Team::open_round(std::size_t kernel, std::vector<Argument> common) {
  std::unique_ptr<Crew::Round> round = crew_->open(remote_.at(kernel), std::move(common));
  enrol_crew();
  return round;
}

// What runs whole goes to the first worker that can run it, as a rule, so the others compile that only when they get
// it.
void Team::join(const Member& member) {
  auto joining = std::make_unique<Worker>(member, member.device->memory());
  for (std::size_t kernel = 0; kernel < phases_.size(); ++kernel) {
    bool is_needed = can_run(*joining, kernel);
    for (std::size_t k = 0; k < size() && phases_[kernel].split.join == Join::none; ++k)
      is_needed = is_needed && !can_run(worker(k), kernel);
    if (is_needed) executor(*joining, kernel);
  }
  const std::lock_guard lock(mutex_);
  workers_.push_back(std::move(joining));
}

std::size_t Team::size() const {
  const std::lock_guard lock(mutex_);
  return workers_.size();
}

Worker& Team::worker(std::size_t number) const {
  const std::lock_guard lock(mutex_);
  return *workers_[number];
}

// With no OpenCL device at all, compiling a Native kernel borrows one or tells why not.
bool Team::can_run(const Worker& worker, std::size_t kernel) const {
  if (crew_)
    return is_remote(kernel) ? !worker.is_dropped && crew_->is_ready(worker.place_in_crew) : worker.place_in_crew == 0;
  const bool is_native = std::holds_alternative<ir::Native>(script_.plan.kernels[kernel].collective);
  return !worker.is_dropped && (!is_native || !has_opencl_ || worker.member.device->runs_opencl_c());
}

const runtime::Executor& Team::executor(Worker& worker, std::size_t kernel) {
  if (const auto known = worker.executors.find(kernel); known != worker.executors.end()) return known->second;
  const auto& [name, device, may_borrow] = worker.member;
  const ir::Program& program = script_.plan.program;
  const compiler::Kernel& planned = script_.plan.kernels[kernel];
  compiler::Plan plan = depends_on_order(program, planned) && device->machine() == machine_
                            ? isolate(program, planned, phases_[kernel])
                            : compiler::make_plan(phases_[kernel].program, device->machine());
  const runtime::Executor& made =
      worker.executors.try_emplace(kernel, std::move(plan), device, may_borrow).first->second;
  compiled_ += std::min<std::size_t>(made.code().compiled(), 1);
  return made;
}

}  // namespace weft::chunks
