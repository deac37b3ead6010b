#include "base/device_memory.hpp"

#include <map>
#include <mutex>

#include "base/fork.hpp"
#include "base/memory.hpp"

namespace weft {

// A forked child must meet the driver's refusal, and not its parent's state.
std::shared_ptr<DeviceMemory> DeviceMemory::find_or_make(const std::string& device,
                                                         const std::function<std::shared_ptr<DeviceMemory>()>& make) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, int>, std::weak_ptr<DeviceMemory>> known;
  const std::lock_guard lock(mutex);
  std::weak_ptr<DeviceMemory>& entry = known[{device, fork_count()}];
  std::shared_ptr<DeviceMemory> memory = entry.lock();
  if (!memory) entry = memory = make();
  return memory;
}

Buffer DeviceMemory::make(DType type, Extents extents) {
  const std::shared_ptr<std::byte> block = allocate(element_count(type, extents) * size_of(type));
  return adopt(type, std::move(extents), block.get(), block, true);
}

Buffer DeviceMemory::adopt(DType type, Extents extents, std::byte* handle, std::shared_ptr<void> owner,
                           bool is_writable) {
  using Holder = std::pair<std::shared_ptr<DeviceMemory>, std::shared_ptr<void>>;  // The second is released first.
  Buffer buffer = Buffer::view(type, std::move(extents), static_cast<void*>(handle));
  buffer.writable_ = is_writable;
  buffer.memory_ = this;
  buffer.owner_ = {std::make_shared<Holder>(shared_from_this(), std::move(owner)), handle};
  return buffer;
}

Buffer DeviceMemory::copy_of(const Buffer& elements) {
  const Buffer source = elements.to_host();
  Buffer copy = make(source.dtype(), source.extents());
  if (copy.size() > 0) upload(copy.data_, source.data(), copy.byte_size());
  return copy;
}

}  // namespace weft
