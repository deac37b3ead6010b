#include "runtime/balance/dispatcher.hpp"

#include "base/errors.hpp"

namespace weft::runtime {

Dispatcher::Dispatcher(std::shared_ptr<RemoteWorkers> remote, std::size_t program)
    : remote_workers_(std::move(remote)),
      round_(remote_workers_->open(program, {})),
      names_(remote_workers_->names()),
      loads_(names_.size()) {}

std::size_t Dispatcher::take_turn() {
  const std::lock_guard lock(mutex_);
  std::optional<std::size_t> best;
  for (std::size_t worker = 0; worker < loads_.size(); ++worker) {
    if (remote_workers_->is_ready(worker) && (!best || loads_[worker] < loads_[*best])) best = worker;
  }
  if (!best) fail("no worker is left that can run the program");
  ++loads_[*best].in_hand;
  return *best;
}

JobResults Dispatcher::run(std::vector<Argument> arguments) {
  const std::size_t worker = take_turn();
  JobResults results{round_->run(worker, {std::move(arguments)}, {}).results};
  for (const std::string& name : names_) results.shares.push_back({name, results.shares.size() == worker ? 1 : 0});
  const std::lock_guard lock(mutex_);
  --loads_[worker].in_hand;
  ++loads_[worker].done;
  return results;
}

}  // namespace weft::runtime
