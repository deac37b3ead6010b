// The state folder: stored programs, uploaded files, and the folders of jobs. docs/server.md specifies it.
//
// Whatever is on the disk has a name of the server's own making. The database is written last and deleted from first,
// so a crash leaves only strays, which the next start removes.
#pragma once

#include <atomic>
#include <functional>

#include "base/atomic_file.hpp"
#include "base/descriptor.hpp"
#include "services/server/database.hpp"
#include "services/server/serve.hpp"

namespace weft::server {

using client::Json;

/// Threads may share it. An unknown id is the status 404, and a lack of room 507.
class Store {
 public:
  /// Raise this with any change to the form, and migrate the earlier ones.
  static constexpr int format_version = 1;

  /// Throws InputError if another server has the folder, or a later Weft has written it.
  explicit Store(const Settings& settings);

  Database& database() { return database_; }
  std::uint64_t used_bytes();
  /// Without some that are counted twice.
  std::uint64_t free_bytes(std::uint64_t twice = 0);
  void expect_room(std::uint64_t bytes);

  /// The same for the same graph, however it is spaced or its keys are ordered.
  static std::string id_of(const Json& graph);
  void add_program(const std::string& id, const std::string& text);
  std::string program(const std::string& id);
  void remove_program(const std::string& id);

  /// `fill` writes exactly that many bytes, or throws.
  Json add_file(const std::string& name, std::uint64_t size, const std::function<void(AtomicFile&)>& fill);
  Json file(const std::string& id);
  std::filesystem::path path_of(const Json& file) const;
  void remove_file(const std::string& id);

  std::filesystem::path folder_of(const std::string& job) const { return settings_.state / "jobs" / job; }
  void remove_job(const std::string& id);

  /// Files, and jobs that have ended, that are older than the time to keep them.
  void remove_expired();

 private:
  void set_up();
  void remove_strays();

  const Settings& settings_;
  Descriptor lock_;
  Database database_;
  std::mutex admission_;
  std::atomic<std::uint64_t> arriving_ = 0;  // Bytes.
};

/// Hexadecimal digits that cannot be guessed.
std::string random_id(std::size_t bytes = 8);
std::string sha256(std::string_view text);
double seconds_since_1970();

/// What tells a file's format: ".npy" or ".mzML.gz". It has only letters, digits and dots, and may be empty.
std::string extension_of(const std::string& name);
/// Puts a file or a folder's entries on the disk.
void sync(const std::filesystem::path& path);

}  // namespace weft::server
