// How the ranks on one host divide its cores and its GPUs.
#pragma once

#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "runtime/ranks/world.hpp"

namespace weft::runtime {

/// What a rank has been given by its launcher.
struct RankBinding {
  std::string host;
  std::vector<int> cores;
  std::string visible_gpus{};  // It is equal for ranks that see the same ones.

  static auto fields(auto& self) { return std::tie(self.host, self.cores, self.visible_gpus); }
};

struct RankResources {
  int threads = 0;
  int place = 0;  // This rank's index among the `sharers` ranks that see the same GPUs.
  int sharers = 1;
  int ranks_on_host = 1;

  bool operator==(const RankResources&) const = default;
};

/// Assigns each core to one of the ranks that may use it. Every rank gets at least one thread.
std::vector<RankResources> assign_resources(std::span<const RankBinding> ranks);

/// All ranks call it at once, each with the devices that it is asked to use. With `most_threads`, it gives no more.
RankResources share_host(World& world, std::span<const std::string> asked, int most_threads);

/// `devices_at`, among the devices that are installed.
std::vector<std::string> own_devices(const RankResources& resources, std::span<const std::string> asked);

/// Returns this rank's part of the `asked` devices. Ranks share a GPU only if one would otherwise have no device. A
/// name with no index, such as "cuda", gives each rank at most one of the `installed` devices of that kind.
std::vector<std::string> devices_at(const RankResources& resources, std::span<const std::string> asked,
                                    std::span<const std::string> installed);

}  // namespace weft::runtime
