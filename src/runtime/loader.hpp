// Finding and loading device modules: in the folders of WEFT_DEVICE_PATH, then in weft/devices beside the library.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "runtime/device.hpp"

namespace weft::runtime {

/// In alphabetical order.
std::vector<std::string> installed_devices();

std::unique_ptr<Device> open_device(const std::string& name, const DeviceOptions& options);

}  // namespace weft::runtime
