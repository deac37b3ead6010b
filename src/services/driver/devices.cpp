#include "services/driver/devices.hpp"

#include <algorithm>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "runtime/autonomous.hpp"
#include "runtime/shards/cluster_device.hpp"

namespace weft::driver {
namespace {

// An interpreter or a simulation would only hold the others up.
std::vector<std::string> usable_devices() {
  std::vector<std::string> names;
  for (const auto& [name, is_usable, description] : survey_devices()) {
    if (is_usable && name != "reference" && !name.ends_with("-sim")) names.push_back(name);
  }
  if (names.empty()) fail("no device can be used here; see 'weft devices'");
  return names;
}

}  // namespace

std::vector<DeviceStatus> survey_devices() {
  std::vector<DeviceStatus> devices;
  for (const std::string& name : Device::names()) {
    try {
      devices.push_back({name, true, Device(name).description()});
    } catch (const Error& error) {
      devices.push_back({name, false, error.what()});
    }
  }
  return devices;
}

std::vector<std::string> devices_named(const std::string& words) {
  const std::string list = words.empty() ? environment("WEFT_DEVICE").value_or("") : words;
  if (list == "all") return usable_devices();
  std::vector<std::string> names = runtime::split_devices(list);
  if (!list.empty() && std::ranges::count(names, "") > 0)
    refuse("the devices '{}' have an empty name among them", list);
  for (const std::string& name : names) {
    if (runtime::device_of_ranks(name))
      refuse("the device '{}' is for Python and C++; here, use 'weft cluster' with the device of each rank", name);
  }
  return names;
}

std::vector<Device> open_devices(const std::vector<std::string>& names, int threads) {
  std::vector<Device> devices;
  for (const std::string& name : names) devices.emplace_back(name, DeviceOptions{.threads = threads});
  return devices;
}

Policy policy_named(const std::string& name) {
  return name == "static" ? balance::by_shares() : name == "guided" ? balance::guided() : balance::by_throughput();
}

}  // namespace weft::driver
