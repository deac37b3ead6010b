#include "base/memory.hpp"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>

#include "base/errors.hpp"
#include "base/kept_blocks.hpp"
#include "base/text.hpp"

namespace weft {
namespace {

constexpr std::size_t vector_alignment = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t least_kept_bytes = std::size_t{128} << 10;  // From here on, malloc may map fresh pages.

std::size_t round_up(std::size_t value, std::size_t step) { return (value + step - 1) / step * step; }

// Linux overcommits memory and may kill the process on first use, so an impossible size is refused here.
bool could_ever_fit(std::size_t bytes) {
  struct sysinfo machine{};
  return sysinfo(&machine) != 0 || bytes / machine.mem_unit <= machine.totalram + machine.totalswap;
}

// The number that follows the word `key` in the file, or the number at its start if `key` is empty.
std::optional<std::size_t> number_after(const std::string& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) continue;
  std::size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

// Where a cgroup version keeps its memory figures. The page cache can be dropped, so it does not count as used.
struct ControlGroups {
  const char* mount;
  const char* limit_file;
  const char* used_key;  // In memory.stat.
};
constexpr ControlGroups cgroup_v1{"/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "total_rss"};
constexpr ControlGroups cgroup_v2{"/sys/fs/cgroup", "/memory.max", "anon"};

// The limits of the group's ancestors apply too. In a container, the root group is the container's own.
std::size_t free_in(const std::string& root, const ControlGroups& version, std::filesystem::path group) {
  std::size_t free = std::numeric_limits<std::size_t>::max();
  for (; !group.empty(); group = group == "/" ? "" : group.parent_path()) {
    const std::string folder = root + version.mount + group.string();
    const std::optional<std::size_t> limit = number_after(folder + version.limit_file, "");
    if (!limit) continue;
    const std::size_t used = number_after(folder + "/memory.stat", version.used_key).value_or(0);
    free = std::min(free, *limit - std::min(*limit, used));
  }
  return free;
}

}  // namespace

std::shared_ptr<std::byte> allocate(std::size_t bytes) {
  const bool large = bytes >= least_kept_bytes;
  const std::size_t alignment = bytes >= 2 * huge_page ? huge_page : vector_alignment;
  const std::size_t rounded = round_up(std::max<std::size_t>(bytes, 1), alignment);
  void* block = large ? KeptBlocks::of_process().take(rounded) : nullptr;
  if (block == nullptr && (alignment < huge_page || could_ever_fit(bytes))) {
    block = std::aligned_alloc(alignment, rounded);
    if (block != nullptr && alignment == huge_page) prefer_huge_pages(block, rounded);
  }
  if (block == nullptr) fail("out of memory: cannot allocate {}", format_bytes(bytes));
  if (!large) return {static_cast<std::byte*>(block), [](std::byte* owned) { std::free(owned); }};
  return {static_cast<std::byte*>(block),
          [rounded](std::byte* owned) { KeptBlocks::of_process().keep(owned, rounded); }};
}

void prefer_huge_pages(void* block, std::size_t bytes) {
  if (std::align(huge_page, huge_page, block, bytes) != nullptr)
    madvise(block, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

std::size_t spare_memory(const std::string& root) {
  std::size_t free = number_after(root + "/proc/meminfo", "MemAvailable:").value_or(std::size_t{1} << 40) << 10;
  std::ifstream lines(root + "/proc/self/cgroup");
  // Each is ID:CONTROLLERS:GROUP. Version 2 names no controller.
  for (std::string id, controllers, group;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (controllers.empty()) free = std::min(free, free_in(root, cgroup_v2, group));
    if (std::ranges::count(split_at_commas(controllers), "memory") > 0)
      free = std::min(free, free_in(root, cgroup_v1, group));
  }
  return free / 8 * 7;
}

std::int64_t element_count(DType type, std::span<const std::int64_t> extents) {
  if (std::ranges::any_of(extents, [](std::int64_t extent) { return extent < 0; })) {
    refuse("the shape {} has a negative extent", format_extents(extents));
  }
  if (std::ranges::find(extents, 0) != extents.end()) return 0;
  const auto element_size = static_cast<std::int64_t>(size_of(type));
  std::int64_t bytes = element_size;
  for (const std::int64_t extent : extents) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) {
      refuse("a {} array of shape {} is too large to address", name_of(type), format_extents(extents));
    }
  }
  return bytes / element_size;
}

}  // namespace weft
