#include "services/cluster/rank_resources.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/cores.hpp"
#include "base/environment.hpp"
#include "services/driver/devices.hpp"

namespace weft::cluster {
namespace {

bool is_gpu(const std::string& name) { return name.starts_with("cuda") || name.starts_with("opencl"); }

}  // namespace

RankBinding RankBinding::here() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return {host.data(), allowed_cores(), environment("CUDA_VISIBLE_DEVICES").value_or("")};
}

std::vector<RankResources> assign_resources(std::span<const RankBinding> ranks) {
  std::vector<RankResources> resources(ranks.size());
  std::map<std::pair<std::string, int>, std::vector<RankResources*>> by_core;
  std::map<std::pair<std::string, std::string>, int> by_gpus;
  for (std::size_t k = 0; k < ranks.size(); ++k) {
    for (const int core : ranks[k].cores) by_core[{ranks[k].host, core}].push_back(&resources[k]);
    resources[k].place = by_gpus[{ranks[k].host, ranks[k].visible_gpus}]++;
  }
  for (const auto& [core, users] : by_core) ++std::ranges::min(users, {}, &RankResources::threads)->threads;
  for (std::size_t k = 0; k < ranks.size(); ++k) {
    resources[k].threads = std::max(resources[k].threads, 1);
    resources[k].sharers = by_gpus.at({ranks[k].host, ranks[k].visible_gpus});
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

}  // namespace weft::cluster
