#include "runtime/shards/cluster_device.hpp"

#include "base/errors.hpp"
#include "runtime/loader.hpp"

namespace weft::runtime {
namespace {

[[noreturn]] void refuse_as_part() {
  refuse(
      "the device 'cluster' runs a program by itself, and not in chunks or beside others; the command has 'weft "
      "cluster'");
}

}  // namespace

std::string ClusterDevice::describe() const {
  return fmt::format("{} ranks, of which this one has {}", cluster.traits.ranks,
                     cluster.device.devices()[0].device->describe());
}

compiler::Machine ClusterDevice::machine() const { refuse_as_part(); }
std::unique_ptr<Code> ClusterDevice::compile(const compiler::Plan& /*plan*/) { refuse_as_part(); }

std::optional<std::string> device_of_ranks(const std::string& name) {
  constexpr std::string_view prefix = "cluster:";
  if (name == "cluster") return "cpu";
  return name.starts_with(prefix) ? std::optional(name.substr(prefix.size())) : std::nullopt;
}

// MPI can be started only once in a process. The clusters are never destroyed, since their devices' libraries may have
// shut down by then.
std::shared_ptr<Device> open_cluster(const std::string& own, const DeviceOptions& options) {
  static World world;
  static auto& clusters = *new std::map<std::string, Cluster>();
  if (world.size() == 1) return open_device(own, options);
  const std::lock_guard lock(world.turn);
  const std::string key = pack(own, options.threads, options.vector_bits, options.cache.string()).head;
  if (const auto known = clusters.find(key); known != clusters.end())
    return std::make_shared<ClusterDevice>(known->second);

  world.expect_few_packets(true);
  const RankResources resources = share_host(world, {&own, 1}, options.threads);
  DeviceOptions divided = options;
  divided.threads = resources.threads;
  NamedDevice device{own_devices(resources, {&own, 1}).at(0), nullptr, own == "cpu"};
  std::exception_ptr error;
  try {
    device.device = open_device(device.name, divided);
  } catch (const Error&) {
    error = std::current_exception();
  }
  const int failed = all_reduce_one(world.communicator(), error ? world.rank() : world.size(), std::ranges::min);
  if (error) std::rethrow_exception(error);
  if (failed < world.size()) fail("rank {} cannot open its device", failed);
  return std::make_shared<ClusterDevice>(
      clusters.try_emplace(key, world, resources, std::vector{device}, JobOptions()).first->second);
}

}  // namespace weft::runtime
