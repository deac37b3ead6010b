#include "services/server/database.hpp"

#include <sqlite3.h>

#include "services/server/errors.hpp"

namespace weft::server {
namespace {

using client::Json;

int bind(sqlite3_stmt* statement, int place, const Json& value) {
  if (value.is_null()) return sqlite3_bind_null(statement, place);
  if (value.is_number_integer()) return sqlite3_bind_int64(statement, place, value.get<std::int64_t>());
  if (value.is_number()) return sqlite3_bind_double(statement, place, value.get<double>());
  const auto& text = value.get_ref<const std::string&>();
  return sqlite3_bind_text64(statement, place, text.data(), text.size(), nullptr, SQLITE_UTF8);
}

Json column(sqlite3_stmt* statement, int place) {
  switch (sqlite3_column_type(statement, place)) {
    case SQLITE_NULL: return nullptr;
    case SQLITE_INTEGER: return sqlite3_column_int64(statement, place);
    case SQLITE_FLOAT: return sqlite3_column_double(statement, place);
    default: {
      const auto* const text = reinterpret_cast<const char*>(sqlite3_column_text(statement, place));
      return std::string(text, sqlite3_column_bytes(statement, place));
    }
  }
}

}  // namespace

Database::Database(const std::filesystem::path& path) : name_(path.string()), handle_(nullptr, sqlite3_close) {
  sqlite3* handle = nullptr;
  const int status = sqlite3_open(path.c_str(), &handle);
  handle_.reset(handle);
  if (status != SQLITE_OK) fail_with_message();
  run("PRAGMA synchronous = EXTRA");
}

void Database::fail_with_message() const {
  reject(sqlite3_errcode(handle_.get()) == SQLITE_FULL ? 507 : 500, "{}: {}", name_, sqlite3_errmsg(handle_.get()));
}

std::vector<Json> Database::run(const std::string& statement, const std::vector<Json>& values) {
  const std::lock_guard lock(mutex_);
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(handle_.get(), statement.c_str(), -1, &prepared, nullptr) != SQLITE_OK) fail_with_message();
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
  for (int place = 1; const Json& value : values) {
    if (bind(prepared, place++, value) != SQLITE_OK) fail_with_message();
  }
  std::vector<Json> rows;
  for (int status = sqlite3_step(prepared); status != SQLITE_DONE; status = sqlite3_step(prepared)) {
    if (status != SQLITE_ROW) fail_with_message();
    Json& row = rows.emplace_back();
    for (int place = 0; place < sqlite3_column_count(prepared); ++place)
      row[sqlite3_column_name(prepared, place)] = column(prepared, place);
  }
  return rows;
}

}  // namespace weft::server
