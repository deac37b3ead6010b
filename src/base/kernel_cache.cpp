#include "base/kernel_cache.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <vector>

#include "base/atomic_file.hpp"
#include "base/environment.hpp"
#include "base/hash.hpp"
#include "weft/error.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr const char* extension = ".weft-kernel";

fs::path default_folder() {
  if (const auto folder = environment("WEFT_CACHE")) return *folder;
  if (const auto caches = environment("XDG_CACHE_HOME")) return fs::path(*caches) / "weft";
  if (const auto home = environment("HOME")) return fs::path(*home) / ".cache" / "weft";
  return {};
}

// The line before the code: the version of this layout, the key and the code's checksum.
std::string header_for(const std::string& key, std::string_view code) {
  return "weft-kernel 1 " + key + " " + fingerprint(code) + "\n";
}

}  // namespace

KernelCache::KernelCache(fs::path folder, std::uintmax_t capacity)
    : folder_(folder.empty() ? default_folder() : std::move(folder)), capacity_(capacity) {}

fs::path KernelCache::path_of(const std::string& key) const { return folder_ / (key + extension); }

std::optional<std::string> KernelCache::find(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  std::ostringstream stream;
  stream << std::ifstream(path_of(key), std::ios::binary).rdbuf();
  const std::string entry = std::move(stream).str();
  std::string code = entry.substr(entry.find('\n') + 1);
  if (!entry.starts_with(header_for(key, code))) return std::nullopt;
  std::error_code read_only;
  fs::last_write_time(path_of(key), fs::file_time_type::clock::now(), read_only);
  return code;
}

void KernelCache::store(const std::string& key, std::string_view code) const {
  if (folder_.empty()) return;
  std::error_code shows_below;
  fs::create_directories(folder_, shows_below);
  try {
    AtomicFile file(path_of(key));
    file.write(header_for(key, code));
    file.write(code);
    file.commit_without_sync();
  } catch (const Error&) {
    return;  // The next run compiles again.
  }
}

void KernelCache::trim() const {
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t size;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code gone;  // Another process may be trimming too.
  for (fs::directory_iterator file(folder_, gone); file != fs::directory_iterator(); file.increment(gone)) {
    if (file->path().extension() != extension) continue;
    const std::uintmax_t size = file->file_size(gone);
    if (!gone) entries.push_back({file->last_write_time(gone), size, file->path()});
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  std::uintmax_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.size;
    if (total > capacity_) fs::remove(entry.path, gone);
  }
}

}  // namespace weft
