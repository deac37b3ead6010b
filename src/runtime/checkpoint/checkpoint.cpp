#include "runtime/checkpoint/checkpoint.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <fstream>

#include "base/errors.hpp"
#include "base/temporary_file.hpp"
#include "base/text.hpp"

namespace weft::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view title = "weft-checkpoint";

// Opens and locks the file that identifies the run. If the file system has no locks, it goes on without one.
Descriptor claim(const fs::path& folder, const std::string& identity) {
  const fs::path path = folder / title;
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && !fs::exists(path, error) && !fs::is_empty(folder, error))
    refuse("{} holds other files, and no checkpoint; name a new or empty folder", folder.string());
  Descriptor file(error ? -1 : open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE));
  if (!file)
    refuse("cannot keep a checkpoint in {}: {}", folder.string(), describe_errno(error ? error.value() : errno));
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    refuse("the checkpoint in {} is in use by a run that has not ended", folder.string());

  const auto write_title = [&] {
    const std::string line = fmt::format("{} {} {}\n", title, Checkpoint::format_version, identity);
    if (!write_at(file.get(), 0, std::as_bytes(std::span(line))) || fsync(file.get()) != 0)
      fail("cannot write {}: {}", path.string(), describe_errno(errno));
  };
  if (fs::is_empty(path)) write_title();
  std::string word;
  int version = 0;
  std::string found;
  if (!(std::ifstream(path) >> word >> version >> found) || word != title) refuse("{} is damaged", path.string());
  if (version > Checkpoint::format_version)
    refuse("the checkpoint in {} has version {}, which needs a later Weft", folder.string(), version);
  if (found != identity) {
    refuse("the checkpoint in {} is of other inputs, settings or another program; remove it, or name another folder",
           folder.string());
  }
  if (version < Checkpoint::format_version) write_title();
  return file;
}

}  // namespace

Checkpoint::Checkpoint(fs::path folder, const std::string& identity)
    : folder_(std::move(folder)),
      claim_(claim(folder_, identity)),
      lasting_(folder_ / "ranges"),
      passing_(folder_ / "recent-ranges") {}

void Checkpoint::keep(const std::string& name, const Packet& packet) const {
  const fs::path draft = folder_ / "draft";
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE));
  if (file) write_packet(file.get(), 0, packet, draft.string());
  if (!file || fsync(file.get()) != 0 || std::rename(draft.c_str(), (folder_ / name).c_str()) != 0)
    fail("cannot write {}: {}", draft.string(), describe_errno(errno));
}

std::optional<Packet> Checkpoint::recall(const std::string& name) const {
  const fs::path path = folder_ / name;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) refuse("cannot read {}: {}", path.string(), describe_errno(errno));
  std::uint64_t offset = 0;
  std::optional<Packet> packet = read_packet(file.get(), offset, path.string());
  if (!packet) refuse("{} is damaged; remove it, and the run will make it again", path.string());
  return packet;
}

}  // namespace weft::runtime
