#include "base/atomic_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "base/temporary_file.hpp"
#include "base/text.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t buffer_size = std::size_t{1} << 18;
constexpr mode_t default_mode = 0666;  // Before the umask.
constexpr int max_link_depth = 40;

fs::path follow_links(fs::path path) {
  for (int depth = 0; depth < max_link_depth; ++depth) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

// EINVAL comes from a file system that has no such operation.
bool sync_to_disk(int descriptor) { return fsync(descriptor) == 0 || errno == EINVAL; }

fs::path unused_name_beside(const fs::path& path) {
  std::random_device random;
  return path.parent_path() / fmt::format(".weft-{:08x}{:08x}.tmp", random(), random());
}

}  // namespace

AtomicFile::AtomicFile(fs::path destination) : given_(std::move(destination)) {
  struct stat existing{};
  const bool exists = stat(given_.c_str(), &existing) == 0;
  direct_ = given_ == "-" || (exists && !S_ISREG(existing.st_mode));
  if (direct_) {
    descriptor_ = given_ == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open(given_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (!exists || access(given_.c_str(), W_OK) == 0) {
    destination_ = follow_links(given_);
    open_temporary();
  }
  if (descriptor_ < 0) refuse("cannot write {}: {}", given_.string(), describe_errno(errno));
  if (exists && !direct_) fchmod(descriptor_, existing.st_mode & ALLPERMS);
}

AtomicFile::AtomicFile(fs::path name, const fs::path& destination) : AtomicFile(destination) {
  given_ = std::move(name);
  if (direct_) return;
  std::error_code absent;
  copied_ = fs::last_write_time(destination_, absent);
  if (absent) return;
  expect_unchanged();
  std::error_code error;
  fs::copy_file(destination_, leave_open(0), fs::copy_options::overwrite_existing, error);
  if (error) fail("cannot write {}: {}", given_.string(), error.message());
  size_ = fs::file_size(temporary_);
}

// A program that has the file open would go on writing to one that has lost its name. libhdf5 locks such a file.
void AtomicFile::expect_unchanged() const {
  if (!copied_) return;
  const Descriptor old(open(destination_.c_str(), O_RDONLY | O_CLOEXEC));
  if (old && flock(old.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail("cannot write {}: the file is open for writing elsewhere; close it there first", given_.string());
  if (std::error_code absent; *copied_ != fs::last_write_time(destination_, absent))
    fail("cannot write {}: another program has changed the file during this run", given_.string());
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::open_temporary() {
  // A nameless file is later linked in through /proc.
  if (access("/proc/self/fd", X_OK) == 0) {
    descriptor_ = open(folder_of(destination_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, default_mode);
    if (descriptor_ >= 0) return;
  }
  const fs::path name = unused_name_beside(destination_);
  descriptor_ = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, default_mode);
  if (descriptor_ >= 0) temporary_ = name;
}

void AtomicFile::write(std::string_view text) {
  size_ += text.size();
  if (pending_.size() + text.size() > buffer_size) flush();
  if (text.size() > buffer_size) {
    write_through(text);
  } else {
    pending_ += text;
  }
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  write(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

void AtomicFile::rewrite_start(std::string_view text) {
  flush();
  if (!write_at(descriptor_, 0, std::as_bytes(std::span(text)))) fail_to_write();
}

void AtomicFile::expect_room(double bytes) const {
  if (whole_ != nullptr) return whole_->expect_room(bytes);
  struct statvfs disk{};
  if (direct_ || fstatvfs(descriptor_, &disk) != 0 || disk.f_blocks == 0) return;
  if (const std::size_t free = disk.f_bfree * disk.f_frsize; bytes > static_cast<double>(free)) {
    fail("cannot write {}: it needs {}, and the disk has {} free", given_.string(),
         format_bytes(static_cast<std::size_t>(std::min(bytes, 0x1p63))), format_bytes(free));
  }
}

void AtomicFile::flush() {
  write_through(pending_);
  pending_.clear();
}

void AtomicFile::write_through(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_to_write();
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void AtomicFile::give_name(const fs::path& name) {
  if (!temporary_.empty()) return;
  const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
  if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) fail_to_write();
  temporary_ = name;
}

fs::path AtomicFile::leave_open(std::uint64_t bytes) {
  if (whole_ != nullptr) return whole_->leave_open(bytes);
  flush();
  const fs::path name = fs::absolute(temporary_.empty() ? unused_name_beside(destination_) : temporary_);
  if (!janitor_) janitor_.emplace(name);
  give_name(name);
  if (bytes == 0) return name;
  size_ += bytes;
  if (ftruncate(descriptor_, static_cast<off_t>(size_)) != 0 || lseek(descriptor_, 0, SEEK_END) < 0 ||
      fdatasync(descriptor_) != 0)
    fail_to_write();
  return name;
}

void AtomicFile::sync() {
  if (whole_ != nullptr) return;
  flush();
  if (!direct_ && !sync_to_disk(descriptor_)) fail_to_write();
  expect_unchanged();
}

void AtomicFile::commit() {
  if (whole_ != nullptr) return;
  sync();
  commit_without_sync();
  if (direct_) return;
  // The rename is durable only once the folder is synced. A folder without read permission cannot be opened for that.
  const Descriptor folder(open(folder_of(destination_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder && !sync_to_disk(folder.get())) fail_to_write();
}

void AtomicFile::commit_without_sync() {
  flush();
  if (direct_) return;
  give_name(unused_name_beside(destination_));
  // A network file system reports a full disk only on close.
  if (close(std::exchange(descriptor_, -1)) != 0) fail_to_write();
  if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) fail_to_write();
  temporary_.clear();
}

void AtomicFile::fail_to_write() const { fail("cannot write {}: {}", given_.string(), describe_errno(errno)); }

void commit_all(std::deque<AtomicFile>& files) {
  for (AtomicFile& file : files) file.sync();
  for (AtomicFile& file : files) file.commit();
}

fs::path destination_of(const fs::path& path) {
  std::error_code unreachable;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(follow_links(path), unreachable), unreachable);
  return unreachable ? path : resolved;
}

}  // namespace weft
