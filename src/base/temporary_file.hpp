// Bytes that do not fit in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace weft {

/// A file with no name, in TMPDIR or else /var/tmp, since /tmp is often memory. Its errors are RunErrors that name the
/// folder. Threads may use different bytes of it at once.
class TemporaryFile {
 public:
  TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

  /// Reserves that much disk space, so that no later write can fail, and maps it. The mapping may outlive this object.
  std::shared_ptr<std::byte> map(std::size_t bytes) const;

 private:
  [[noreturn]] void fail_with(int error) const;

  std::string folder_;
  int descriptor_;
};

/// Reads at an offset until the bytes are filled or the file ends. Gives their number, or -1 and sets `errno`.
std::int64_t read_at(int descriptor, std::uint64_t offset, std::span<std::byte> bytes);
/// Gives false and sets `errno` on a failure.
bool write_at(int descriptor, std::uint64_t offset, std::span<const std::byte> bytes);

}  // namespace weft
