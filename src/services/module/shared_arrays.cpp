#include "services/module/shared_arrays.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <ranges>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "base/packet.hpp"
#include "base/text.hpp"

namespace weft::modules {
namespace {

constexpr std::size_t max_arrays = 1000;
constexpr std::size_t max_name = 200;
constexpr std::size_t max_rank = 8;
constexpr std::int64_t list_bytes = 1 << 20;
constexpr std::int64_t alignment = 1 << 16;  // The largest page size, since each array is mapped separately.
const char* const what = "the shared memory";

// An inter-process lock on the list of arrays. The kernel releases it if its holder dies.
class ListLock {
 public:
  explicit ListLock(int memory) : memory_(memory) { set(F_WRLCK); }
  ListLock(const ListLock&) = delete;
  ListLock& operator=(const ListLock&) = delete;
  ~ListLock() { set(F_UNLCK); }

 private:
  void set(short type) const {
    struct flock lock{.l_type = type};
    TEMP_FAILURE_RETRY(fcntl(memory_, F_SETLKW, &lock));
  }

  int memory_;
};

}  // namespace

struct SharedArrays::Entry {
  std::string name;
  DType type;
  Extents extents;
  std::int64_t offset;
  std::uint64_t next = 0;  // The offset of the next entry in the list.

  static auto fields(auto& self) { return std::tie(self.name, self.type, self.extents, self.offset); }
  std::int64_t room() const {
    return (element_count(type, extents) * static_cast<std::int64_t>(size_of(type)) / alignment + 1) * alignment;
  }
};

SharedArrays::SharedArrays() {
  std::random_device random;
  const std::string name = fmt::format("/weft-{:08x}{:08x}", random(), random());
  memory_ = Descriptor(shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!memory_) fail("cannot make shared memory: {}", describe_errno(errno));
  shm_unlink(name.c_str());
}

// An entry that is half written fails its checksum, so a reader needs no lock.
std::vector<SharedArrays::Entry> SharedArrays::read_list() const {
  std::vector<Entry> list;
  for (std::uint64_t at = 0; const std::optional<Packet> packet = read_packet(descriptor(), at, what);)
    list.emplace_back(unpack<Entry>(*packet)).next = at;
  return list;
}

void SharedArrays::map_new(const std::vector<Entry>& list) {
  for (const Entry& entry : list) {
    if (arrays_.contains(entry.name)) continue;
    void* const data = mmap(nullptr, entry.room(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor(), entry.offset);
    if (data == MAP_FAILED) fail("cannot map the shared array '{}': {}", entry.name, describe_errno(errno));
    mappings_.emplace_back(data, [size = entry.room()](void* mapped) { munmap(mapped, size); });
    arrays_.emplace(entry.name, Buffer::view(entry.type, entry.extents, data));
  }
}

Buffer SharedArrays::create(const std::string& name, DType type, const Extents& extents) {
  if (name.empty() || name.size() > max_name) refuse("a shared array's name must have 1 to {} bytes", max_name);
  if (extents.size() > max_rank) refuse("the shared array '{}' has more than {} axes", name, max_rank);
  const std::lock_guard threads(mutex_);
  const ListLock processes(descriptor());
  std::vector<Entry> list = read_list();
  if (std::ranges::count(list, name, &Entry::name) > 0) refuse("the shared array '{}' has been made already", name);
  if (list.size() == max_arrays) refuse("a group can have at most {} shared arrays", max_arrays);
  const Entry entry{name, type, extents, list.empty() ? list_bytes : list.back().offset + list.back().room()};
  // Allocate now, so that running out of memory is an error here and not a SIGBUS later.
  if (const int error = posix_fallocate(descriptor(), entry.offset, entry.room()); error != 0)
    fail("cannot make the shared array '{}' of {}: {}", name, format_bytes(entry.room()), describe_errno(error));
  write_packet(descriptor(), list.empty() ? 0 : list.back().next, pack(entry), what);
  map_new({entry});
  return arrays_.at(name);
}

std::optional<Buffer> SharedArrays::find(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (!arrays_.contains(name)) map_new(read_list());
  return arrays_.contains(name) ? std::optional(arrays_.at(name)) : std::nullopt;
}

Buffer SharedArrays::at(const std::string& name) {
  if (std::optional<Buffer> array = find(name)) return std::move(*array);
  const std::map<std::string, Buffer> known = all();
  const auto names = std::views::keys(known);
  refuse("{}", unknown_name("shared array", name, std::vector(names.begin(), names.end())));
}

std::map<std::string, Buffer> SharedArrays::all() {
  const std::lock_guard lock(mutex_);
  map_new(read_list());
  return arrays_;
}

}  // namespace weft::modules
