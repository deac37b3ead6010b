// The state folder: stored programs, saved graphs, uploaded files, and the folders of jobs. docs/server.md specifies
// it.
//
// The server chooses every file name on the disk. A file is written before its database row and deleted after it, so a
// crash leaves only orphaned files, which the next start removes.
#pragma once

#include <atomic>
#include <functional>

#include "base/atomic_file.hpp"
#include "base/descriptor.hpp"
#include "services/server/database.hpp"
#include "services/server/serve.hpp"

namespace weft::server {

using client::Json;

/// Thread-safe. An unknown id is rejected with status 404, and a lack of space with 507.
class Store {
 public:
  /// Raise this with any change to the folder's layout or the schema, and migrate the earlier versions.
  static constexpr int format_version = 2;

  /// Throws InputError if another server has the folder, or a later Weft has written it.
  explicit Store(const Settings& settings);

  Database& database() { return database_; }
  std::uint64_t used_bytes();
  /// `twice` is the bytes that `used_bytes` counts twice, such as a job's hard links to uploaded files.
  std::uint64_t free_bytes(std::uint64_t twice = 0);
  void expect_room(std::uint64_t bytes);

  /// A hash of the graph that ignores whitespace and key order.
  static std::string id_of(const Json& graph);
  void add_program(const std::string& id, const std::string& text);
  std::string program(const std::string& id);
  void remove_program(const std::string& id);

  /// `fill` writes exactly that many bytes, or throws.
  Json add_file(const std::string& name, std::uint64_t size, const std::function<void(AtomicFile&)>& fill);
  Json file(const std::string& id);
  std::filesystem::path path_of(const Json& file) const;
  /// Each with whether a saved graph has it.
  Json files();
  /// One that a saved graph has is rejected with 409.
  void remove_file(const std::string& id);

  std::filesystem::path folder_of(const std::string& job) const { return settings_.state / "jobs" / job; }
  void remove_job(const std::string& id);

  /// Removes the files and the ended jobs that are older than `keep_seconds`, if that is set, but no graph's file.
  void remove_expired();

 private:
  void migrate(int version);
  void remove_strays();

  const Settings& settings_;
  Descriptor lock_;
  Database database_;
  std::mutex admission_;
  std::atomic<std::uint64_t> arriving_ = 0;  // Bytes reserved for uploads in progress.
};

/// Hexadecimal digits that cannot be guessed.
std::string random_id(std::size_t bytes = 8);
std::string sha256(std::string_view text);
double seconds_since_1970();

/// A name's extension, such as ".npy" or ".mzML.gz". It has only letters, digits and dots, and may be empty.
std::string extension_of(const std::string& name);
/// Calls fsync on a file or a folder.
void sync(const std::filesystem::path& path);

}  // namespace weft::server
