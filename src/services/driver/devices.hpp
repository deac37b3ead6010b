// Choosing devices and a balancing policy from command-line options.
#pragma once

#include <string>
#include <vector>

#include "weft/balance.hpp"
#include "weft/device.hpp"

namespace weft::driver {

struct DeviceStatus {
  std::string name;
  bool is_usable;
  std::string description;  // Or why it is not usable.
};

/// Tries each device that is installed.
std::vector<DeviceStatus> survey_devices();

/// Parses comma-separated names or "all"; if empty, WEFT_DEVICE. An empty name is the default device.
std::vector<std::string> devices_named(const std::string& words);
std::vector<Device> open_devices(const std::vector<std::string>& names, int threads);

/// "static", "guided", or else by throughput.
Policy policy_named(const std::string& name);

}  // namespace weft::driver
