#include "services/server/saved_graphs.hpp"

#include <algorithm>

#include "services/server/errors.hpp"

namespace weft::server {
namespace {

constexpr std::size_t max_id = 64;
constexpr std::size_t max_label = 255;

const std::string heading = "id, revision, created, name, summary";

[[noreturn]] void reject_unknown(const std::string& id) {
  reject(404, "there is no such revision of a saved graph '{}'", id);
}

std::string label_in(const Json& request, const char* key) {
  std::string text = request.value(key, "");
  if (text.size() > max_label) refuse("'{}' can have at most {} bytes", key, max_label);
  return text;
}

}  // namespace

Json SavedGraphs::all() {
  return store_.database().run(
      "SELECT id, max(revision) AS revision, created, name, summary FROM revisions GROUP BY id ORDER BY created DESC");
}

Json SavedGraphs::history(const std::string& id) {
  Json rows = store_.database().run("SELECT " + heading + " FROM revisions WHERE id = ? ORDER BY revision DESC", {id});
  if (rows.empty()) reject_unknown(id);
  return rows;
}

Json SavedGraphs::revision(const std::string& id, std::optional<std::int64_t> number) {
  std::vector<Json> rows = store_.database().run("SELECT " + heading +
                                                     ", inputs, graph FROM revisions WHERE id = ? AND revision = "
                                                     "coalesce(?, revision) ORDER BY revision DESC LIMIT 1",
                                                 {id, number ? Json(*number) : Json()});
  if (rows.empty()) reject_unknown(id);
  rows[0]["inputs"] = Json::parse(rows[0]["inputs"].get<std::string>());
  return rows[0];
}

Json SavedGraphs::save(const std::string& id, const Json& request) {
  const auto is_plain = [](unsigned char letter) { return letter == '-' || std::isalnum(letter) != 0; };
  if (id.empty() || id.size() > max_id || !std::ranges::all_of(id, is_plain))
    refuse("a saved graph's id has from 1 to {} letters, digits and dashes", max_id);
  const Json inputs = request.value("inputs", Json::array());
  const auto names_a_file = [](const Json& input) {
    return input.is_object() && input.value("file", Json()).is_string();
  };
  if (!inputs.is_array() || !std::ranges::all_of(inputs, names_a_file))
    refuse("'inputs' must be a list of objects, each with a 'file'");
  const std::string graph = request.at("graph");
  const std::string name = label_in(request, "name");
  const std::string files = client::to_text(inputs);

  const std::lock_guard lock(saving_);
  const std::vector<Json> last = store_.database().run(
      "SELECT revision, name = ? AND inputs = ? AND graph = ? AS is_same FROM revisions WHERE id = ? ORDER BY revision "
      "DESC LIMIT 1",
      {name, files, graph, id});
  const std::int64_t base = request.value("base", std::int64_t{0});
  const std::int64_t number = last.empty() ? 0 : last[0]["revision"].get<std::int64_t>();
  if (!last.empty() && last[0]["is_same"] == 1) return {{"revision", number}};
  if (!last.empty() && base != number) reject(409, "the graph has been saved from elsewhere since revision {}", base);
  store_.expect_room(graph.size() + files.size());
  const bool amends = !last.empty() && request.value("amends", false);
  store_.database().run(amends ? "UPDATE revisions SET (revision, size, created, name, summary, inputs, graph) = (?2, "
                                 "?3, ?4, ?5, ?6, ?7, ?8) WHERE id = ?1 AND revision = ?2 - 1"
                               : "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                        {id, number + 1, graph.size() + files.size(), seconds_since_1970(), name,
                         label_in(request, "summary"), files, graph});
  return {{"revision", number + 1}};
}

void SavedGraphs::remove(const std::string& id) {
  const std::lock_guard lock(saving_);
  if (store_.database().run("DELETE FROM revisions WHERE id = ? RETURNING id", {id}).empty()) reject_unknown(id);
}

}  // namespace weft::server
