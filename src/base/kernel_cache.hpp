// Compiled code on disk.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace weft {

/// A folder of entries, one file each. Any number of processes may share it: an entry appears whole, and carries a
/// checksum. A damaged, missing or read-only cache is no error; it only misses.
class KernelCache {
 public:
  static constexpr std::uintmax_t default_capacity = std::uintmax_t{256} << 20;

  /// With no folder: WEFT_CACHE, or else `weft` in XDG_CACHE_HOME or in ~/.cache.
  explicit KernelCache(std::filesystem::path folder, std::uintmax_t capacity = default_capacity);

  /// A key is the fingerprint of everything that the code depends on.
  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, std::string_view code) const;

  /// Removes the least recently used entries until the rest fit the capacity. It touches no other file.
  void trim() const;

 private:
  std::filesystem::path path_of(const std::string& key) const;

  std::filesystem::path folder_;
  std::uintmax_t capacity_;
};

}  // namespace weft
