#include "runtime/ranks/resources.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "base/cores.hpp"
#include "base/environment.hpp"
#include "runtime/loader.hpp"

namespace weft::runtime {
namespace {

bool is_gpu(const std::string& name) { return name.starts_with("cuda") || name.starts_with("opencl"); }

// A scheduler may give each rank another GPU and number it 0 for all, so the drivers are asked which it is. That loads
// them, and is done only for the kinds that are wanted.
RankBinding binding_here(std::span<const std::string> asked) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::set<std::string> kinds;
  for (const std::string& name : asked) {
    if (is_gpu(name)) kinds.insert(name.substr(0, name.find(':')));
  }
  std::string gpus;
  for (const std::string& kind : kinds) gpus += hardware_of(kind);
  return {host.data(), allowed_cores(), gpus.empty() ? environment("CUDA_VISIBLE_DEVICES").value_or("") : gpus};
}

std::vector<RankBinding> all_bindings(World& world, const RankBinding& own) {
  if (world.size() == 1) return {own};
  const std::string text = pack(own).head;
  const std::vector<std::size_t> sizes = all_gather_one(world.communicator(), text.size());
  std::string all(std::reduce(sizes.begin(), sizes.end()), '\0');
  all.replace(std::reduce(sizes.begin(), sizes.begin() + world.rank()), text.size(), text);
  world.communicator().all_gather(reinterpret_cast<std::byte*>(all.data()), sizes);
  const Packet packet{all};
  Unpacker unpacker(packet);
  std::vector<RankBinding> bindings(sizes.size());
  for (RankBinding& binding : bindings) binding = unpacker.next<RankBinding>();
  return bindings;
}

}  // namespace

RankResources share_host(World& world, std::span<const std::string> asked, int most_threads) {
  RankResources own = assign_resources(all_bindings(world, binding_here(asked)))[world.rank()];
  if (most_threads > 0) own.threads = std::min(own.threads, most_threads);
  return own;
}

std::vector<std::string> own_devices(const RankResources& resources, std::span<const std::string> asked) {
  const bool may_divide = resources.sharers > 1 && std::ranges::any_of(asked, is_gpu);
  return devices_at(resources, asked, may_divide ? installed_devices(Drivers::may_start) : std::vector<std::string>());
}

std::vector<RankResources> assign_resources(std::span<const RankBinding> ranks) {
  std::vector<RankResources> resources(ranks.size());
  std::map<std::pair<std::string, int>, std::vector<RankResources*>> by_core;
  std::map<std::pair<std::string, std::string>, int> by_gpus;
  std::map<std::string, int> by_host;
  for (std::size_t k = 0; k < ranks.size(); ++k) {
    ++by_host[ranks[k].host];
    for (const int core : ranks[k].cores) by_core[{ranks[k].host, core}].push_back(&resources[k]);
    resources[k].place = by_gpus[{ranks[k].host, ranks[k].visible_gpus}]++;
  }
  for (const auto& [core, users] : by_core) ++std::ranges::min(users, {}, &RankResources::threads)->threads;
  for (std::size_t k = 0; k < ranks.size(); ++k) {
    resources[k].threads = std::max(resources[k].threads, 1);
    resources[k].sharers = by_gpus.at({ranks[k].host, ranks[k].visible_gpus});
    resources[k].ranks_on_host = by_host.at(ranks[k].host);
  }
  return resources;
}

std::vector<std::string> devices_at(const RankResources& resources, std::span<const std::string> asked,
                                    std::span<const std::string> installed) {
  std::vector<std::string> gpus;
  for (const std::string& name : asked) {
    if (!is_gpu(name)) continue;
    const std::size_t before = gpus.size();
    for (const std::string& each : installed) {
      if (each.starts_with(name + ":") && std::cmp_less(gpus.size() - before, resources.sharers)) gpus.push_back(each);
    }
    if (gpus.size() == before) gpus.push_back(name);
  }
  std::vector<std::string> own;
  for (std::size_t next = 0; const std::string& name : asked) {
    if (!is_gpu(name)) own.push_back(name);
    for (; next < gpus.size() && (gpus[next] == name || gpus[next].starts_with(name + ":")); ++next) {
      if (std::cmp_equal(next % resources.sharers, resources.place)) own.push_back(gpus[next]);
    }
  }
  if (own.empty()) own.push_back(gpus.at(resources.place % gpus.size()));
  return own;
}

}  // namespace weft::runtime
