// How the ranks on one host divide its cores and its GPUs.
#pragma once

#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace weft::cluster {

/// What a rank has been given by its launcher.
struct RankBinding {
  std::string host;
  std::vector<int> cores;
  std::string visible_gpus{};

  static auto fields(auto& self) { return std::tie(self.host, self.cores, self.visible_gpus); }
  static RankBinding here();
};

struct RankResources {
  int threads = 0;
  int place = 0;  // Among the ranks that see the same GPUs, and their number.
  int sharers = 1;

  static auto fields(auto& self) { return std::tie(self.threads, self.place, self.sharers); }
  bool operator==(const RankResources&) const = default;
};

/// Each core counts for one rank, but every rank has a thread.
std::vector<RankResources> assign_resources(std::span<const RankBinding> ranks);

/// Of the devices asked for, a rank's own. Each GPU goes to one rank, unless another would be left with no device.
/// A kind with no number stands for one of those installed.
std::vector<std::string> devices_at(const RankResources& resources, std::span<const std::string> asked,
                                    std::span<const std::string> installed);

}  // namespace weft::cluster
