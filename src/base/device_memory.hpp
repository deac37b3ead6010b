// A device's own memory, for arrays that stay there from one run to the next.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "weft/buffer.hpp"

namespace weft {

/// There is one for each piece of hardware at a time. Threads may share it, and each call returns when it is done.
class DeviceMemory : public std::enable_shared_from_this<DeviceMemory> {
 public:
  explicit DeviceMemory(std::string device) : device_(std::move(device)) {}
  virtual ~DeviceMemory() = default;

  /// As "cuda:0".
  const std::string& device() const { return device_; }

  /// Its elements are not initialised. Throws RunError where there is not enough.
  Buffer make(DType type, Extents extents);
  /// Over memory that `owner` keeps.
  Buffer adopt(DType type, Extents extents, std::byte* handle, std::shared_ptr<void> owner, bool is_writable);
  Buffer copy_of(const Buffer& elements);

  /// Null for a buffer in host memory.
  static DeviceMemory* of(const Buffer& buffer) { return buffer.memory_; }
  /// The buffer's address, or else what stands for it on its device.
  static std::byte* handle_of(const Buffer& buffer) { return buffer.data_; }
  static bool is_writable(const Buffer& buffer) { return buffer.writable_; }

  /// Whether handles are addresses, so that two which differ may still overlap.
  virtual bool has_addresses() const = 0;
  /// Which device of its kind another library's address is on.
  virtual std::string device_holding(const std::byte* /*address*/) const { return device_; }
  virtual void upload(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  virtual void download(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  /// Waits for the work of any other library that the memory may be shared with.
  virtual void wait_for_others() {}

 protected:
  /// The one of that name, which is made if there is none.
  template <class Kind, class... Arguments>
  static std::shared_ptr<Kind> shared(const std::string& device, const Arguments&... arguments) {
    return std::static_pointer_cast<Kind>(find_or_make(device, [&] { return std::make_shared<Kind>(arguments...); }));
  }

  virtual std::shared_ptr<std::byte> allocate(std::size_t bytes) = 0;

 private:
  static std::shared_ptr<DeviceMemory> find_or_make(const std::string& device,
                                                    const std::function<std::shared_ptr<DeviceMemory>()>& make);

  std::string device_;
};

}  // namespace weft
