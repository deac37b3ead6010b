#include "services/cluster/ranks.hpp"

#include <algorithm>

#include "base/shared_file.hpp"
#include "ir/serialise.hpp"
#include "services/driver/devices.hpp"

namespace weft::cluster {

template <class Reply>
Reply Ranks::ask(int rank, const Order& order) {
  const std::int64_t reply_tag = network_.new_reply_tag();
  network_.send(rank, orders, pack(reply_tag, order)).wait();
  return unpack_outcome<Reply>(network_.receive(rank, reply_tag), setup_.names[rank] + ": ");
}

template <class Reply>
std::vector<Reply> Ranks::ask_all(const Order& order, const std::function<Reply()>& own) {
  const std::int64_t reply_tag = network_.new_reply_tag();
  for (int rank = 1; rank < network_.size(); ++rank) network_.send(rank, orders, pack(reply_tag, order));
  std::vector<Reply> replies{own()};
  for (int rank = 1; rank < network_.size(); ++rank)
    replies.push_back(unpack_outcome<Reply>(network_.receive(rank, reply_tag), setup_.names[rank] + ": "));
  return replies;
}

class Ranks::OpenRound final : public Round {
 public:
  OpenRound(Ranks& ranks, std::size_t program, std::vector<Argument> common)
      : ranks_(ranks), program_(program), common_(std::move(common)) {
    if (common_.empty()) return;
    Network& network = ranks.network_;
    number_ = network.new_reply_tag();
    const std::lock_guard lock(ranks.mutex_);
    const Packet order = pack(number_, Order(Share{number_, {ranks.open_.begin(), ranks.open_.end()}}));
    for (int rank = 1; rank < network.size(); ++rank) network.send(rank, orders, order);
    sent_ = network.announce(Tag::common, pack(common_));
    ranks.open_.insert(number_);
  }

  ~OpenRound() override {
    for (const std::future<void>& each : sent_) each.wait();
    const std::lock_guard lock(ranks_.mutex_);
    ranks_.open_.erase(number_);
  }

  // Rank 0 does the file I/O for a rank that cannot access the files itself.
  runtime::TaskResult run(std::size_t worker, runtime::Task task, std::span<const Argument> outputs) override {
    if (worker == 0) {
      task.arguments.insert(task.arguments.end(), common_.begin(), common_.end());
      return ranks_.own_.controller().run(program_, std::move(task), outputs);
    }
    const auto rank = static_cast<int>(worker);
    std::vector<runtime::Task::Write> writes;
    const auto can_read = [&](const runtime::Task::Read& read) { return ranks_.can_use(rank, read.file, Use::read); };
    const auto can_write = [&](const runtime::Task::Write& write) {
      return write.place.has_locks && ranks_.can_use(rank, write.place.file, Use::write);
    };
    if (!std::ranges::all_of(task.reads, can_read)) runtime::read_inputs(task);
    if (!std::ranges::all_of(task.writes, can_write)) writes.swap(task.writes);
    auto done = ranks_.ask<runtime::TaskResult>(rank, Run{program_, number_, std::move(task)});
    runtime::write_outputs(writes, done.results);
    runtime::move_into(outputs, done.results);
    return done;
  }

 private:
  Ranks& ranks_;
  std::size_t program_;
  std::vector<Argument> common_;
  std::int64_t number_ = 0;
  std::vector<std::future<void>> sent_;
};

Ranks::Ranks(Network& network, Rank& own, Setup setup)
    : network_(network),
      own_(own),
      setup_(std::move(setup)),
      policy_(driver::policy_named(setup_.is_static ? "static" : "")) {
  if (setup_.application != nullptr) take_shares();
}

void Ranks::take_shares() {
  const Configuration& configuration = setup_.application->current();
  std::vector<double> weights;
  const std::lock_guard lock(mutex_);
  idle_.clear();
  for (const GroupEntry& group : configuration.groups) {
    if (!group.computes()) idle_.insert(weights.size());
    weights.push_back(static_cast<double>(group.share.length()));
  }
  policy_ = configuration.total() > 0 ? balance::by_shares(weights) : balance::by_throughput();
}

void Ranks::summon(const ir::Program& program) {
  network_.announce(orders, pack(std::int64_t{0}, Order(RunShards{ir::serialise(program)})));
  network_.expect_few_packets(true);
}

bool Ranks::is_ready(std::size_t worker) const {
  const std::lock_guard lock(mutex_);
  return !idle_.contains(worker);
}

runtime::RemoteWorkers::Loaded Ranks::load(const ir::Program& program, bool is_shared) {
  const Load order{programs_++, ir::serialise(program), is_shared};
  Loaded all{order.program};
  for (const Loaded& each :
       ask_all<Loaded>(order, [&] { return own_.controller().load({order.program, order.text, true}); }))
    all = {order.program, std::max(all.kernels, each.kernels), std::max(all.compiled, each.compiled)};
  return all;
}

std::unique_ptr<runtime::RemoteWorkers::Round> Ranks::open(std::size_t program, std::vector<Argument> common) {
  if (setup_.application != nullptr && setup_.application->reload()) {
    const Reconfigure order{setup_.application->text()};
    ask_all<std::monostate>(order, [&] { return own_.arrange(order.text), std::monostate(); });
    take_shares();
  }
  return std::make_unique<OpenRound>(*this, program, std::move(common));
}

bool Ranks::can_use(int rank, const std::string& file, Use use) {
  if (!setup_.shares_files) return false;
  if (const std::lock_guard lock(mutex_); usable_.contains({rank, file})) return usable_.at({rank, file});
  const bool answer =
      ask<bool>(rank, Probe{file, use == Use::read ? std::optional(file_identity(file)) : std::nullopt});
  const std::lock_guard lock(mutex_);
  return usable_[{rank, file}] = answer;
}

}  // namespace weft::cluster
