// A file of the results of ranges, which only grows. What a crash leaves half written is ignored.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>

#include "base/descriptor.hpp"
#include "base/packet.hpp"
#include "runtime/ranges/range.hpp"

namespace weft::runtime {

/// A key tells which work a range is part of. Threads may share it.
class Journal {
 public:
  explicit Journal(const std::filesystem::path& path);

  /// The recorded ranges in order, leaving out any that overlaps an earlier one.
  std::vector<Range> ranges(const std::string& key) const;
  std::optional<Results> find(const std::string& key, Range range) const;

  void add(const std::string& key, Range range, const Results& results);
  void clear();

 private:
  std::string name_;
  Descriptor file_;

  mutable std::mutex mutex_;
  std::map<std::string, std::map<Range, std::uint64_t>> offsets_;
  std::uint64_t size_ = 0;
  std::chrono::steady_clock::time_point synced_ = std::chrono::steady_clock::now();
};

}  // namespace weft::runtime
