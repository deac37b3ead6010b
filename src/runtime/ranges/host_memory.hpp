// The memory of one run in chunks.
//
// Outputs that the caller gets in memory come off the limit first. Of the rest, ranges in hand may take half, and whole
// arrays a quarter. Any more of those are temporary files that are mapped, of which the last quarter may be in memory.
#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

#include "runtime/device.hpp"

namespace weft::runtime {

class HostMemory final : public Memory {
 public:
  /// With 0, what the machine can spare.
  explicit HostMemory(std::size_t limit);

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override;
  void copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) override;
  Buffer make_output(const std::string& name, DType type, Extents extents);

  double room() const { return static_cast<double>(limit_ - outputs_); }
  /// Throws RunError, with the limit that would do, if there is less room than that.
  void expect_room(double bytes, std::string_view cause) const;

 private:
  struct Mapping {
    std::weak_ptr<std::byte> data;
    std::size_t size;
  };

  void keep_pages_out(const std::stop_token& stop, double allowance);

  std::size_t limit_;
  bool is_limit_given_;
  std::size_t outputs_ = 0;
  std::shared_ptr<std::size_t> resident_ = std::make_shared<std::size_t>();

  std::mutex mutex_;
  std::vector<Mapping> mappings_;
  std::jthread sweeper_;
};

}  // namespace weft::runtime
