#include "weft/job.hpp"

#include "api/handles.hpp"
#include "base/errors.hpp"
#include "runtime/streaming/pushed_run.hpp"

namespace weft {

Job::Job(const Program& program, JobOptions options) {
  if (!options.policy) refuse("a job needs a policy");
  if (options.devices.empty()) options.devices.emplace_back();
  std::vector<runtime::NamedDevice> members;
  for (const Device& device : options.devices) members.push_back(api::Handles::named(device));
  device_set_ = std::make_shared<runtime::DeviceSet>(api::Handles::of(program), members, std::move(options));
}

JobResults Job::run(const std::vector<Argument>& arguments, const Streams& streams) const {
  runtime::RunState state;
  return runtime::run(*device_set_, arguments, streams, device_set_->options().stop, state);
}

void Job::join(const Device& device) const { device_set_->join(api::Handles::named(device)); }
std::size_t Job::kernels() const { return device_set_->prepared().plan.kernels.size(); }
std::size_t Job::compiled() const { return device_set_->compiled(); }

Stream::Stream(const Job& job, std::vector<Argument> arguments, const std::map<std::string, Extents>& pushed,
               Streams streams)
    : run_(std::make_unique<runtime::PushedRun>(job.device_set_, std::move(arguments), pushed, std::move(streams))) {}

Stream::~Stream() = default;

void Stream::push(const std::string& port, const Buffer& elements) { run_->push(port, elements); }
JobResults Stream::finish() { return run_->finish(); }

}  // namespace weft
