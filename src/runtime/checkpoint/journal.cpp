#include "runtime/checkpoint/journal.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <ranges>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::runtime {
namespace {

constexpr std::chrono::seconds sync_interval{5};

struct Record {
  std::string key;
  Range range;
  Results results;

  static auto fields(auto& self) { return std::tie(self.key, self.range, self.results); }
};

}  // namespace

Journal::Journal(const std::filesystem::path& path)
    : name_(path.string()), file_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE)) {
  if (!file_) refuse("cannot write {}: {}", name_, describe_errno(errno));
  for (std::uint64_t start = 0; const auto packet = read_packet(file_.get(), size_, name_); start = size_) {
    const auto record = unpack<Record>(*packet);
    offsets_[record.key][record.range] = start;
  }
  if (ftruncate(file_.get(), static_cast<off_t>(size_)) != 0) fail("cannot write {}: {}", name_, describe_errno(errno));
}

std::vector<Range> Journal::ranges(const std::string& key) const {
  const std::lock_guard lock(mutex_);
  std::vector<Range> ranges;
  if (!offsets_.contains(key)) return ranges;
  for (const Range range : std::views::keys(offsets_.at(key))) {
    if (ranges.empty() || range.begin >= ranges.back().end) ranges.push_back(range);
  }
  return ranges;
}

std::optional<Results> Journal::find(const std::string& key, Range range) const {
  const std::lock_guard lock(mutex_);
  if (!offsets_.contains(key) || !offsets_.at(key).contains(range)) return std::nullopt;
  std::uint64_t offset = offsets_.at(key).at(range);
  const std::optional<Packet> packet = read_packet(file_.get(), offset, name_);
  if (!packet) fail("{} has been changed while it was in use", name_);
  return unpack<Record>(*packet).results;
}

void Journal::add(const std::string& key, Range range, const Results& results) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t end = write_packet(file_.get(), size_, pack(Record{key, range, results}), name_);
  offsets_[key][range] = std::exchange(size_, end);
  if (std::chrono::steady_clock::now() - synced_ < sync_interval) return;
  if (fdatasync(file_.get()) != 0) fail("cannot write {}: {}", name_, describe_errno(errno));
  synced_ = std::chrono::steady_clock::now();
}

void Journal::clear() {
  const std::lock_guard lock(mutex_);
  if (ftruncate(file_.get(), 0) != 0) fail("cannot write {}: {}", name_, describe_errno(errno));
  offsets_.clear();
  size_ = 0;
}

}  // namespace weft::runtime
