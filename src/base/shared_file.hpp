// Files that several hosts use at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace weft {

/// A string that is equal in two processes only if the path names the same version of the same file in both. A copy on
/// another host's disk differs, even with the same inode. It is empty where the file cannot be read.
std::string file_identity(const std::string& path);

/// Whether this process can write to the file under a lock on a range of its bytes.
bool can_lock_ranges(const std::string& path);

/// As `write_at`, with the pages that it touches locked until the descriptor is closed. An NFS client caches and
/// writes back whole pages, so without a lock two hosts that write to one page may undo each other's bytes.
bool write_locked(int descriptor, std::uint64_t offset, std::span<const std::byte> bytes);

}  // namespace weft
