// Graphs that are being worked on: each with a name, its files, and all its earlier revisions.
//
// A graph's text is kept as it came, and is not checked, since unfinished work must be kept too.
#pragma once

#include "services/server/store.hpp"

namespace weft::server {

/// Thread-safe. docs/openapi.json has the forms of the JSON. An unknown id is rejected with status 404.
class SavedGraphs {
 public:
  explicit SavedGraphs(Store& store) : store_(store) {}

  /// The last revision of each, without its text, and the latest first.
  Json all();
  /// Likewise, each revision of one.
  Json history(const std::string& id);
  /// By default the last.
  Json revision(const std::string& id, std::optional<std::int64_t> number = {});

  /// Adds a revision, or amends the last. Rejects with 409 unless the request's base is the last, or nothing differs.
  Json save(const std::string& id, const Json& request);
  void remove(const std::string& id);

 private:
  Store& store_;
  std::mutex saving_;
};

}  // namespace weft::server
