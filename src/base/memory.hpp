// Host memory for arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "weft/dtype.hpp"

namespace weft {

/// Uninitialised memory aligned for any vector; a large block asks for huge pages, and is kept for reuse
/// when it is released (see kept_blocks.hpp).
/// Throws RunError, naming the size, where the machine cannot give it.
std::shared_ptr<std::byte> allocate(std::size_t bytes);

/// Asks for huge pages under a large block that is not yet written, which makes its first use much quicker.
void prefer_huge_pages(void* block, std::size_t bytes);

/// Seven eighths of the free memory, within the limits of the process's cgroups (v1 or v2). `root` is the folder that
/// holds `proc` and `sys`.
std::size_t spare_memory(const std::string& root = "");

/// The product of the extents. Throws InputError for a negative extent, or where the array's bytes would not fit
/// in 63 bits.
std::int64_t element_count(DType type, std::span<const std::int64_t> extents);

}  // namespace weft
