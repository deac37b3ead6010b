// Files that appear whole or not at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/janitor.hpp"

namespace weft {

/// Collects bytes in a temporary file beside the destination, which `commit` then replaces in one step.
///
/// Where the file system allows it the temporary file has no name until `commit`, so even a killed process leaves
/// nothing behind. A destination that is a symbolic link is followed, and one that exists keeps its permissions.
/// A device, a pipe or "-", which is standard output, cannot be replaced and is written directly.
class AtomicFile {
 public:
  /// Throws InputError where the destination cannot be created.
  explicit AtomicFile(std::filesystem::path destination);
  /// For a part, called `name`, of a file whose other parts are kept. It starts as a copy of the destination, and
  /// `commit` fails if another process has changed that since, or has locked it.
  AtomicFile(std::filesystem::path name, const std::filesystem::path& destination);
  /// For another part of that file. It is written through `leave_open` alone, and committed with `whole`.
  AtomicFile(std::filesystem::path name, AtomicFile& whole) : given_(std::move(name)), whole_(&whole) {}
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// Buffered. These throw RunError, for example on a full disk.
  void write(std::string_view text);
  void write(std::span<const std::byte> bytes);
  /// Replaces the first bytes of a file that is not direct.
  void rewrite_start(std::string_view text);
  /// Extends a file that is not direct by `bytes`, for a library or other processes to fill, and returns a path that
  /// they can open.
  std::filesystem::path leave_open(std::uint64_t bytes);
  /// Throws RunError if the disk has less room than that.
  void expect_room(double bytes) const;
  /// Hands all bytes to the system.
  void flush();
  /// Waits until all bytes are on the disk.
  void sync();
  /// Replaces the destination. After a power cut it holds either the old bytes or the new.
  void commit();
  /// Replaces it without waiting for the disk, for a file that can be made again and whose readers notice damage.
  void commit_without_sync();

  /// The destination as it was given, for messages.
  const std::filesystem::path& path() const { return given_; }
  bool is_direct() const { return direct_; }
  /// The bytes written so far.
  std::uint64_t size() const { return size_; }

 private:
  void open_temporary();
  void expect_unchanged() const;
  void give_name(const std::filesystem::path& name);
  void write_through(std::string_view bytes);
  [[noreturn]] void fail_to_write() const;

  std::filesystem::path given_;
  std::filesystem::path destination_;
  std::filesystem::path temporary_;  // Empty while the file has no name.
  bool direct_ = false;
  int descriptor_ = -1;
  std::string pending_;
  std::uint64_t size_ = 0;
  std::optional<Janitor> janitor_;  // While others write to it.
  AtomicFile* whole_ = nullptr;
  std::optional<std::filesystem::file_time_type> copied_;  // When the destination that was copied had last changed.
};

/// Replaces no destination until every file is on the disk.
void commit_all(std::deque<AtomicFile>& files);

/// The file that writing to the path would make or replace, as an absolute path with no links in it.
std::filesystem::path destination_of(const std::filesystem::path& path);

}  // namespace weft
