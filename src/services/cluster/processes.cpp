#include "services/cluster/processes.hpp"

#include <future>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/timed.hpp"
#include "ir/serialise.hpp"

namespace weft::cluster {

class Processes::OpenRound final : public Round {
 public:
  OpenRound(Processes& remote, std::size_t program, std::vector<Argument> common)
      : processes_(remote), program_(program), common_(std::move(common)) {}

  runtime::TaskResult run(std::size_t worker, runtime::Task task, std::span<const Argument> outputs) override {
    task.arguments.insert(task.arguments.end(), common_.begin(), common_.end());
    WorkerState& line = processes_.state_of(worker);
    const std::lock_guard lock(line.turn);
    if (!line.loaded.contains(program_)) processes_.send_program(worker, program_);
    runtime::TaskResult done;
    done.results = timed(done.seconds, [&] {
      return unpack_outcome<runtime::TaskResult>(processes_.ask(worker, Run{program_, 0, std::move(task)})).results;
    });
    runtime::move_into(outputs, done.results);
    return done;
  }

 private:
  Processes& processes_;
  std::size_t program_;
  std::vector<Argument> common_;
};

std::vector<std::string> Processes::names() const {
  std::vector<std::string> names;
  while (names.size() < group_.size()) names.push_back(group_.name(names.size()));
  return names;
}

Processes::WorkerState& Processes::state_of(std::size_t worker) {
  const std::lock_guard lock(mutex_);
  return workers_[worker];
}

Packet Processes::ask(std::size_t worker, const Order& order) {
  return group_.ask(worker, modules::Letter::of(modules::task, pack(order)));
}

runtime::RemoteWorkers::Loaded Processes::send_program(std::size_t worker, std::size_t program) {
  const auto loaded =
      unpack_outcome<Loaded>(ask(worker, Load{program, programs_[program], true}), group_.name(worker) + ": ");
  state_of(worker).loaded.insert(program);
  return loaded;
}

// A worker that dies while loading is dropped with a warning, but an error from a live worker is thrown.
runtime::RemoteWorkers::Loaded Processes::load(const ir::Program& program, bool is_shared) {
  Loaded all{programs_.size()};
  programs_.push_back(ir::serialise(program));
  std::map<std::size_t, std::future<Loaded>> replies;
  for (std::size_t worker = 0; worker < group_.size() && (is_shared || replies.empty()); ++worker) {
    if (is_ready(worker))
      replies[worker] = std::async(std::launch::async, &Processes::send_program, this, worker, all.program);
  }
  for (auto& [worker, reply] : replies) {
    try {
      const Loaded loaded = reply.get();
      all = {all.program, loaded.kernels, std::max(all.compiled, loaded.compiled)};
    } catch (const RunError& error) {
      if (is_ready(worker)) throw;
      print_warning(fmt::format("{}, and is left out", error.what()));
    }
  }
  return all;
}

std::unique_ptr<runtime::RemoteWorkers::Round> Processes::open(std::size_t program, std::vector<Argument> common) {
  return std::make_unique<OpenRound>(*this, program, std::move(common));
}

}  // namespace weft::cluster
