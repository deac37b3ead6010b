#include "base/temporary_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft {

TemporaryFile::TemporaryFile() : folder_(environment("TMPDIR").value_or("/var/tmp")) {
  std::string name = folder_ + "/weft-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail_with(errno);
  unlink(name.c_str());
}

TemporaryFile::~TemporaryFile() { close(descriptor_); }

void TemporaryFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  if (!write_at(descriptor_, offset, bytes)) fail_with(errno);
}

void TemporaryFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  const std::int64_t count = read_at(descriptor_, offset, bytes);
  if (count != std::ssize(bytes)) fail_with(count < 0 ? errno : EIO);
}

std::shared_ptr<std::byte> TemporaryFile::map(std::size_t bytes) const {
  if (struct statvfs disk{};
      fstatvfs(descriptor_, &disk) == 0 && disk.f_blocks > 0 && bytes / disk.f_frsize > disk.f_bavail)
    fail("an array of {} fits neither in memory nor in {}; set TMPDIR to a folder with room", format_bytes(bytes),
         folder_);
  if (const int error = posix_fallocate(descriptor_, 0, static_cast<off_t>(bytes)); error != 0) fail_with(error);
  void* const block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (block == MAP_FAILED) fail_with(errno);
  return {static_cast<std::byte*>(block), [bytes](std::byte* mapped) { munmap(mapped, bytes); }};
}

void TemporaryFile::fail_with(int error) const {
  fail("cannot use a temporary file in {}: {}; TMPDIR chooses the folder", folder_, describe_errno(error));
}

std::int64_t read_at(int descriptor, std::uint64_t offset, std::span<std::byte> bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = pread(descriptor, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return -1;
    if (count > 0) done += count;
  }
  return static_cast<std::int64_t>(done);
}

bool write_at(int descriptor, std::uint64_t offset, std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(descriptor, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) done += count;
  }
  return true;
}

}  // namespace weft
