// The memory of one run in chunks.
//
// Outputs that are returned in memory count against the limit first. Of the rest, half is for ranges in flight and a
// quarter for whole arrays. Further arrays are mapped temporary files, whose resident pages get the last quarter.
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
  /// A limit of 0 means whatever the machine can spare.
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
