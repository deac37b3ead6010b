#include "driver/rota.hpp"

#include "base/errors.hpp"

namespace weft::driver {

Rota::Rota(std::shared_ptr<chunks::Crew> crew, std::size_t program)
    : crew_(std::move(crew)), round_(crew_->open(program, {})), names_(crew_->names()), loads_(names_.size()) {}

std::size_t Rota::take_turn() {
  const std::lock_guard lock(mutex_);
  std::optional<std::size_t> best;
  for (std::size_t worker = 0; worker < loads_.size(); ++worker) {
    if (crew_->is_ready(worker) && (!best || loads_[worker] < loads_[*best])) best = worker;
  }
  if (!best) fail("no worker is left that can run the program");
  ++loads_[*best].in_hand;
  return *best;
}

JobResults Rota::run(std::vector<Argument> arguments) {
  const std::size_t worker = take_turn();
  JobResults results{round_->run(worker, {std::move(arguments)}, {}).results};
  for (const std::string& name : names_) results.shares.push_back({name, results.shares.size() == worker ? 1 : 0});
  const std::lock_guard lock(mutex_);
  --loads_[worker].in_hand;
  ++loads_[worker].done;
  return results;
}

}  // namespace weft::driver
