// SQLite, with values and rows as JSON.
#pragma once

#include <filesystem>
#include <mutex>

#include "services/client/json.hpp"

struct sqlite3;

namespace weft::server {

/// Threads may share it. A change is on the disk when its statement returns.
class Database {
 public:
  explicit Database(const std::filesystem::path& path);

  /// Runs one statement, with a value for each `?`. Returns each row as an object keyed by column name.
  std::vector<client::Json> run(const std::string& statement, const std::vector<client::Json>& values = {});

 private:
  [[noreturn]] void fail_with_message() const;

  std::string name_;
  std::mutex mutex_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace weft::server
