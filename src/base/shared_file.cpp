#include "base/shared_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>

#include "base/descriptor.hpp"
#include "base/temporary_file.hpp"

namespace weft {
namespace {

// The `f_type` of NFS, SMB2, CIFS, Ceph, Lustre, GPFS, BeeGFS and PanFS. Any other file system is taken to be local.
constexpr std::array<std::uint32_t, 8> network_file_systems{0x6969,     0xfe534d42, 0xff534d42, 0x00c36400,
                                                            0x0bd00bd0, 0x47504653, 0x19830326, 0xaad7aaea};
constexpr std::uint64_t largest_page = 64 << 10;

// The boot id differs between hosts, even clones of one image.
std::string boot_id() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

// The lock belongs to the open file and not to the process, so it keeps threads apart too.
bool lock_pages(int descriptor, int command, std::uint64_t begin, std::uint64_t end) {
  struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  range.l_start = static_cast<off_t>(begin / largest_page * largest_page);
  range.l_len = static_cast<off_t>((end + largest_page - 1) / largest_page * largest_page) - range.l_start;
  while (fcntl(descriptor, command, &range) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

}  // namespace

// Opening a file makes an NFS client ask the server for its attributes, which `stat` alone would take from a cache.
std::string file_identity(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  struct statfs volume{};
  if (!file || fstat(file.get(), &status) != 0 || fstatfs(file.get(), &volume) != 0) return "";
  const bool is_on_network = std::ranges::count(network_file_systems, static_cast<std::uint32_t>(volume.f_type)) > 0;
  return fmt::format("{} {} {} {}.{} {}.{}", is_on_network ? "network" : fmt::format("{}/{}", boot_id(), status.st_dev),
                     status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

// A conflict with another writer's lock also proves that the file system supports locks.
bool can_lock_ranges(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  return file && (lock_pages(file.get(), F_OFD_SETLK, 0, 1) || errno == EAGAIN || errno == EACCES);
}

bool write_locked(int descriptor, std::uint64_t offset, std::span<const std::byte> bytes) {
  return bytes.empty() ||
         (lock_pages(descriptor, F_OFD_SETLKW, offset, offset + bytes.size()) && write_at(descriptor, offset, bytes));
}

}  // namespace weft
