#include "weft/device.hpp"

#include "api/handles.hpp"
#include "base/environment.hpp"
#include "base/errors.hpp"
#include "runtime/loader.hpp"
#include "runtime/shards/cluster_device.hpp"

namespace weft {

Device::Device(const std::string& name, const DeviceOptions& options)
    : name_(name.empty() ? environment("WEFT_DEVICE").value_or("cpu") : name),
      is_named_(!name.empty() || environment("WEFT_DEVICE")) {
  if (options.threads < 0) refuse("the number of threads cannot be {}", options.threads);
  const std::optional<std::string> of_ranks = runtime::device_of_ranks(name_);
  device_ = of_ranks ? runtime::open_cluster(*of_ranks, options) : runtime::open_device(name_, options);
}

std::string Device::description() const { return device_->describe(); }

std::vector<std::string> Device::names() { return runtime::installed_devices(runtime::Drivers::left_alone); }

Buffer to_device(const Buffer& elements, const Device& device) {
  DeviceMemory* const memory = api::Handles::of(device)->own_memory();
  if (memory == DeviceMemory::of(elements)) return elements;
  return memory != nullptr ? memory->copy_of(elements) : elements.to_host();
}

}  // namespace weft
