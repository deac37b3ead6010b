// Finding and loading device modules: in the folders of WEFT_DEVICE_PATH, then in weft/devices beside the library.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "runtime/device.hpp"

namespace weft::runtime {

enum class Drivers : std::uint8_t { may_start, left_alone };

/// In alphabetical order.
std::vector<std::string> installed_devices(Drivers drivers);

/// Names the hardware of all devices of a kind that this process sees, or gives "" if their module cannot.
std::string hardware_of(const std::string& kind);

std::unique_ptr<Device> open_device(const std::string& name, const DeviceOptions& options);

}  // namespace weft::runtime
