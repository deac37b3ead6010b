#include "runtime/ranges/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/temporary_file.hpp"
#include "base/text.hpp"

namespace weft::runtime {
namespace {

constexpr std::size_t least_mapped = 64 << 10;
// Less than this would only make the same pages fault again and again.
constexpr double least_allowance = 8 << 20;
constexpr std::chrono::milliseconds sweep_interval{1};

// The resident file-backed memory of the whole process.
double resident_file_bytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace

HostMemory::HostMemory(std::size_t limit) : limit_(limit > 0 ? limit : spare_memory()), is_limit_given_(limit > 0) {}

std::shared_ptr<std::byte> HostMemory::allocate(std::size_t bytes) {
  if (bytes < least_mapped || static_cast<double>(*resident_ + bytes) <= room() / 4) {
    const std::shared_ptr<std::byte> block = weft::allocate(bytes);
    *resident_ += bytes;
    return {block.get(), [block, bytes, resident = resident_](std::byte*) { *resident -= bytes; }};
  }
  std::shared_ptr<std::byte> block = TemporaryFile().map(bytes);
  if (!sweeper_.joinable())
    sweeper_ = std::jthread([this, allowance = room() / 4](const std::stop_token& stop) {
      keep_pages_out(stop, std::max(allowance, least_allowance));
    });
  const std::lock_guard lock(mutex_);
  std::erase_if(mappings_, [](const Mapping& mapping) { return mapping.data.expired(); });
  mappings_.push_back({block, bytes});
  return block;
}

void HostMemory::copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) {
  std::copy_n(from, bytes, to + offset);
}

// The system would keep the pages until it ran short itself. Dropping those of a shared mapping loses nothing, even
// while a kernel is at work on them.
void HostMemory::keep_pages_out(const std::stop_token& stop, double allowance) {
  for (double others = resident_file_bytes(); !stop.stop_requested(); std::this_thread::sleep_for(sweep_interval)) {
    const double resident = resident_file_bytes();
    others = std::min(others, resident);
    if (resident - others < allowance) continue;
    const std::lock_guard lock(mutex_);
    for (const Mapping& mapping : mappings_) {
      if (const std::shared_ptr<std::byte> data = mapping.data.lock()) madvise(data.get(), mapping.size, MADV_DONTNEED);
    }
    others = resident_file_bytes();
  }
}

Buffer HostMemory::make_output(const std::string& name, DType type, Extents extents) {
  const std::size_t bytes = element_count(type, extents) * size_of(type);
  expect_room(static_cast<double>(bytes), fmt::format("the output '{}' is wanted whole", name));
  outputs_ += bytes;
  return {type, std::move(extents)};
}

void HostMemory::expect_room(double bytes, std::string_view cause) const {
  if (bytes <= room()) return;
  const auto needed = static_cast<std::size_t>(std::min(std::ceil(bytes) + static_cast<double>(outputs_), 0x1p63));
  fail("out of memory: the program needs at least {} ({} bytes), as {}; {} {}", format_bytes(needed), needed, cause,
       is_limit_given_ ? "the limit is" : "the machine can spare", format_bytes(limit_));
}

}  // namespace weft::runtime
