// A GPU's memory. A handle is a device address.
#pragma once

#include <mutex>
#include <vector>

#include "backends/gpu/cuda/driver.hpp"
#include "base/device_memory.hpp"

namespace weft::cuda {

class Memory final : public DeviceMemory {
 public:
  /// Use `of`.
  explicit Memory(int number);
  static std::shared_ptr<Memory> of(int number);

  /// Freeing it waits for the work that may use it. Throws RunError, naming the size, where there is not enough.
  std::shared_ptr<std::byte> allocate_anew(std::size_t bytes);

  bool has_addresses() const override { return true; }
  std::string device_holding(const std::byte* address) const override;
  void upload(std::byte* to, const std::byte* from, std::size_t bytes) override;
  void download(std::byte* to, const std::byte* from, std::size_t bytes) override;
  void wait_for_others() override;

  const Context context;

 private:
  std::shared_ptr<std::byte> allocate(std::size_t bytes) override;
  void keep(std::size_t bytes, std::shared_ptr<std::byte> block) noexcept;

  // The driver takes longer to allocate than most kernels take to run, so the last few blocks are kept.
  std::mutex mutex_;
  std::vector<std::pair<std::size_t, std::shared_ptr<std::byte>>> kept_;
};

}  // namespace weft::cuda
