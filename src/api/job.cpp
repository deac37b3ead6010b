#include "weft/job.hpp"

#include "api/handles.hpp"
#include "base/errors.hpp"
#include "chunks/flow.hpp"

namespace weft {

Job::Job(const Program& program, JobOptions options) {
  if (!options.policy) refuse("a job needs a policy");
  if (options.devices.empty()) options.devices.emplace_back();
  std::vector<chunks::Member> members;
  for (const Device& device : options.devices) members.push_back(api::Handles::member_for(device));
  team_ = std::make_shared<chunks::Team>(api::Handles::of(program), members, std::move(options));
}

JobResults Job::run(const std::vector<Argument>& arguments, const Streams& streams) const {
  chunks::Ledger ledger;
  return chunks::run(*team_, arguments, streams, team_->options().stop, ledger);
}

void Job::join(const Device& device) const { team_->join(api::Handles::member_for(device)); }
std::size_t Job::kernels() const { return team_->script().plan.kernels.size(); }
std::size_t Job::compiled() const { return team_->compiled(); }

Stream::Stream(const Job& job, std::vector<Argument> arguments, const std::map<std::string, Extents>& pushed,
               Streams streams)
    : flow_(std::make_unique<chunks::Flow>(job.team_, std::move(arguments), pushed, std::move(streams))) {}

Stream::~Stream() = default;

void Stream::push(const std::string& port, const Buffer& elements) { flow_->push(port, elements); }
JobResults Stream::finish() { return flow_->finish(); }

}  // namespace weft
