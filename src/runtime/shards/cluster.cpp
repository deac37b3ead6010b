#include "runtime/shards/cluster.hpp"

#include <algorithm>

#include "base/cores.hpp"
#include "base/memory.hpp"

namespace weft::runtime {

Cluster::Cluster(World& of, const RankResources& resources, std::vector<NamedDevice> devices, JobOptions options)
    : world(of),
      rank(of.rank()),
      device(std::move(devices), std::move(options)),
      memory(device.is_on_host() ? static_cast<double>(spare_memory()) / resources.ranks_on_host
                                 : static_cast<double>(device.devices()[0].device->memory().value_or(0))),
      traits{of.size()},
      has_network(resources.ranks_on_host < of.size()) {
  // LAPACK's bits depend on the number of cores. Devices of two models may share a run in another way each time.
  std::set<std::string> models;
  for (const NamedDevice& named : device.devices()) models.insert(named.device->describe());
  const std::string own = *models.begin() + std::to_string(allowed_cores().size());
  const bool is_like_first = from_first_rank(ranks(), own) == own && models.size() == 1;
  traits.is_uniform = all_reduce_one(ranks(), is_like_first, std::logical_and());
  traits.memory = all_reduce_one(ranks(), memory, std::ranges::min);
}

}  // namespace weft::runtime
