#include "services/cluster/rank.hpp"

#include <fmt/format.h>

#include "api/handles.hpp"
#include "base/shared_file.hpp"
#include "ir/serialise.hpp"
#include "services/cluster/processes.hpp"
#include "services/driver/devices.hpp"

namespace weft::cluster {
namespace {

bool can_use(const Probe& probe) {
  if (!probe.identity) return can_lock_ranges(probe.file);
  return !probe.identity->empty() && file_identity(probe.file) == *probe.identity;
}

}  // namespace

Rank::Rank(Network& network, Start start)
    : network_(network), start_(std::move(start)), policy_(driver::policy_named(start_.is_static ? "static" : "")) {
  JobOptions options{.memory = start_.memory, .stop = network.stop().get_token()};
  options.policy = [this](const Demand& demand) {
    const std::lock_guard lock(mutex_);
    return policy_(demand);
  };
  if (start_.path.empty()) {
    const std::vector<std::string> asked = driver::devices_named(start_.devices);
    const runtime::RankResources resources = runtime::share_host(network, asked, start_.threads);
    options.devices = driver::open_devices(runtime::own_devices(resources, asked), resources.threads);
    std::vector<runtime::NamedDevice> members;
    for (const Device& device : options.devices) members.push_back(api::Handles::named(device));
    cluster_.emplace(network, resources, members, options);
    std::vector<std::string> names;
    for (const Device& device : options.devices) names.push_back(device.name());
    name_ = fmt::format("rank {}: {}", network.rank(), fmt::join(names, ","));
    controller_.emplace(options);
    return;
  }
  const int threads = runtime::share_host(network, {}, start_.threads).threads;
  group_.emplace(Group::Setup{network.rank(), threads, {{"serves", "tasks"}}}, options.stop);
  options.devices = driver::open_devices({"cpu"}, threads);
  controller_.emplace(options, std::make_shared<Processes>(*group_));
  arrange(start_.text);
}

void Rank::arrange(const std::string& text) {
  const Configuration configuration = parse_configuration(text, start_.path);
  const GroupEntry& own = configuration.groups.at(network_.rank());
  name_ = fmt::format("group {}", own.id);
  group_->arrange(configuration);
  group_->await_workers();
  std::vector<double> weights;
  while (weights.size() < group_->size())
    weights.push_back(static_cast<double>(group_->entry(weights.size()).share.length()));
  const std::lock_guard lock(mutex_);
  policy_ = own.is_static() ? balance::by_shares(weights) : balance::by_throughput();
}

void Rank::serve() {
  while (true) {
    auto [reply_tag, order] = unpack<std::pair<std::int64_t, Order>>(network_.receive(0, orders));
    if (const auto* share = std::get_if<Share>(&order)) {
      take_common(*share);
    } else if (const auto* sharded = std::get_if<RunShards>(&order)) {
      run_shards(*sharded);
    } else {
      network_.send(0, reply_tag, reply_to(order));
    }
  }
}

Packet Rank::reply_to(Order& order) {
  if (const auto* load = std::get_if<Load>(&order)) return pack_outcome([&] { return controller_->load(*load); });
  if (const auto* probe = std::get_if<Probe>(&order)) return pack_outcome([&] { return can_use(*probe); });
  if (const auto* edit = std::get_if<Reconfigure>(&order))
    return pack_outcome([&] { return arrange(edit->text), std::monostate(); });
  auto& run = std::get<Run>(order);
  if (run.round != 0) std::ranges::copy(common_.at(run.round), std::back_inserter(run.task.arguments));
  return pack_outcome([&] { return controller_->run(run.program, std::move(run.task)); });
}

// A job has one sharded program, which it may run several times.
void Rank::run_shards(const RunShards& order) {
  network_.expect_few_packets(true);
  if (!sharded_) sharded_.emplace(ir::deserialise(order.text), cluster_.value(), !start_.is_static);
  sharded_->follow();
  network_.expect_few_packets(false);
}

void Rank::take_common(const Share& share) {
  std::erase_if(common_, [&](const auto& round) { return std::ranges::count(share.still_open, round.first) == 0; });
  common_[share.round] = unpack<std::vector<Argument>>(network_.receive(0, common));
}

}  // namespace weft::cluster
