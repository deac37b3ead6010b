// A device's memory, in the one context that all users of the device share. A handle is a cl_mem.
#pragma once

#include "backends/gpu/opencl/api.hpp"
#include "base/device_memory.hpp"

namespace weft::opencl {

inline cl_mem memory_of(const std::byte* handle) { return reinterpret_cast<cl_mem>(const_cast<std::byte*>(handle)); }

class Memory final : public DeviceMemory {
 public:
  /// Use `of`.
  Memory(const std::string& name, cl_device_id device) : DeviceMemory(name), context(device) {}
  static std::shared_ptr<Memory> of(int number, cl_device_id device);

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override;
  bool has_addresses() const override { return false; }
  void upload(std::byte* to, const std::byte* from, std::size_t bytes) override;
  void download(std::byte* to, const std::byte* from, std::size_t bytes) override;

  Owned<cl_command_queue> make_queue() const;

  const Context context;

 private:
  Owned<cl_command_queue> queue_ = make_queue();
};

}  // namespace weft::opencl
