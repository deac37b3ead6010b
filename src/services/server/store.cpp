#include "services/server/store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <sys/stat.h>

#include <set>

#include "base/text.hpp"
#include "services/server/errors.hpp"

namespace weft::server {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_name = 255;
constexpr std::size_t max_extension = 9;
// Each stored item is charged this many extra bytes, so that the disk limit also bounds the number of empty ones.
constexpr std::int64_t overhead = 4096;
const std::string is_in_a_graph = "files.id IN (SELECT value ->> 'file' FROM revisions, json_each(inputs))";

Descriptor claim(const fs::path& state) {
  std::error_code error;
  if (fs::create_directories(state, error)) fs::permissions(state, fs::perms::owner_all, error);
  if (!error && !fs::exists(state / "lock", error) && !fs::is_empty(state, error))
    refuse("{} holds other files than a server's state; name a new or empty folder", state.string());
  Descriptor lock(error ? -1 : open((state / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!lock) refuse("cannot keep state in {}: {}", state.string(), describe_errno(error ? error.value() : errno));
  // Child processes do not inherit a lockf lock, so it is released as soon as the server itself dies.
  if (lockf(lock.get(), F_TLOCK, 0) != 0)
    refuse("another server is using {}; name another with --state", state.string());
  return lock;
}

}  // namespace

Store::Store(const Settings& settings)
    : settings_(settings), lock_(claim(settings.state)), database_(settings.state / "weft.db") {
  const int version = database_.run("PRAGMA user_version").at(0).at("user_version");
  if (version > format_version)
    refuse("the state in {} has version {}, which needs a later Weft", settings.state.string(), version);
  // WAL mode needs shared memory, which a network file system lacks. Leaving it also checkpoints any existing WAL.
  database_.run("PRAGMA journal_mode = DELETE");
  if (version < format_version) migrate(version);
  remove_strays();
}

void Store::migrate(int version) {
  database_.run("BEGIN");
  if (version < 1) {
    database_.run("CREATE TABLE programs (id TEXT PRIMARY KEY, size INTEGER, created REAL, graph TEXT)");
    database_.run("CREATE TABLE files (id TEXT PRIMARY KEY, size INTEGER, created REAL, name TEXT)");
    database_.run(
        "CREATE TABLE jobs (id TEXT PRIMARY KEY, size INTEGER, created REAL, started REAL, ended REAL, state TEXT, "
        "plan TEXT, outcome TEXT)");
  }
  database_.run(
      "CREATE TABLE revisions (id TEXT, revision INTEGER, size INTEGER, created REAL, name TEXT, summary TEXT, "
      "inputs TEXT, graph TEXT, PRIMARY KEY (id, revision))");
  database_.run(fmt::format("PRAGMA user_version = {}", format_version));
  database_.run("COMMIT");
}

void Store::remove_strays() {
  std::set<fs::path> known;
  for (const Json& file : database_.run("SELECT id, name FROM files")) known.insert(path_of(file));
  for (const Json& job : database_.run("SELECT id FROM jobs")) known.insert(folder_of(job["id"]));
  for (const char* folder : {"files", "jobs", "spool"}) {
    fs::create_directory(settings_.state / folder);
    for (const fs::directory_entry& entry : fs::directory_iterator(settings_.state / folder)) {
      if (!known.contains(entry.path())) fs::remove_all(entry.path());
    }
  }
}

std::uint64_t Store::used_bytes() {
  const std::vector<Json> sums = database_.run(
      "SELECT total(size + ?) AS bytes FROM (SELECT size FROM programs UNION ALL SELECT size FROM files UNION ALL "
      "SELECT size FROM jobs UNION ALL SELECT size FROM revisions)",
      {overhead});
  return sums.at(0).at("bytes").get<std::uint64_t>() + arriving_;
}

std::uint64_t Store::free_bytes(std::uint64_t twice) {
  const std::uint64_t limit = settings_.disk + twice;
  return std::min<std::uint64_t>(limit - std::min(used_bytes(), limit), fs::space(settings_.state).available);
}

void Store::expect_room(std::uint64_t bytes) {
  if (const std::uint64_t free = free_bytes(); bytes + overhead > free)
    reject(507, "the server has room for {} more, not {}; delete files or jobs", format_bytes(free),
           format_bytes(bytes + overhead));
}

std::string Store::id_of(const Json& graph) { return sha256(client::to_text(graph)).substr(0, 32); }

void Store::add_program(const std::string& id, const std::string& text) {
  if (!database_.run("SELECT id FROM programs WHERE id = ?", {id}).empty()) return;
  expect_room(text.size());
  database_.run("INSERT OR IGNORE INTO programs VALUES (?, ?, ?, ?)", {id, text.size(), seconds_since_1970(), text});
}

std::string Store::program(const std::string& id) {
  const std::vector<Json> rows = database_.run("SELECT graph FROM programs WHERE id = ?", {id});
  if (rows.empty()) reject(404, "there is no stored program '{}'", id);
  return rows[0]["graph"];
}

void Store::remove_program(const std::string& id) {
  if (database_.run("DELETE FROM programs WHERE id = ? RETURNING id", {id}).empty())
    reject(404, "there is no stored program '{}'", id);
}

Json Store::add_file(const std::string& name, std::uint64_t size, const std::function<void(AtomicFile&)>& fill) {
  if (name.empty() || name.size() > max_name) refuse("a file needs a name of 1 to {} bytes, as ?name=x.npy", max_name);
  Json file{{"id", random_id()}, {"name", name}, {"size", size}, {"created", seconds_since_1970()}};
  {
    const std::lock_guard lock(admission_);
    expect_room(size);
    arriving_ += size;
  }
  const std::shared_ptr<void> reservation(nullptr, [&](void*) { arriving_ -= size; });
  AtomicFile out(path_of(file));
  fill(out);
  out.commit();
  sync(path_of(file));
  sync(settings_.state / "files");
  database_.run("INSERT INTO files VALUES (?, ?, ?, ?)", {file["id"], size, file["created"], name});
  return file;
}

Json Store::file(const std::string& id) {
  const std::vector<Json> rows = database_.run("SELECT * FROM files WHERE id = ?", {id});
  if (rows.empty()) reject(404, "there is no file '{}'; it may have been deleted", id);
  return rows[0];
}

fs::path Store::path_of(const Json& file) const {
  return settings_.state / "files" / (file.at("id").get<std::string>() + extension_of(file.at("name")));
}

Json Store::files() {
  Json all = database_.run("SELECT *, " + is_in_a_graph + " AS is_in_a_graph FROM files ORDER BY rowid");
  for (Json& file : all) file["is_in_a_graph"] = file["is_in_a_graph"] == 1;
  return all;
}

void Store::remove_file(const std::string& id) {
  const fs::path path = path_of(file(id));
  if (database_.run("DELETE FROM files WHERE id = ? AND NOT " + is_in_a_graph + " RETURNING id", {id}).empty())
    reject(409, "the file '{}' belongs to a saved graph, or to its history; delete that first", id);
  fs::remove(path);
}

void Store::remove_job(const std::string& id) {
  for (const Json& job : database_.run("DELETE FROM jobs WHERE id = ? RETURNING id", {id}))
    fs::remove_all(folder_of(job["id"]));
}

void Store::remove_expired() {
  if (!settings_.keep_seconds) return;
  const double oldest = seconds_since_1970() - *settings_.keep_seconds;
  for (const Json& file :
       database_.run("DELETE FROM files WHERE created < ? AND NOT " + is_in_a_graph + " RETURNING id, name", {oldest}))
    fs::remove(path_of(file));
  for (const Json& job : database_.run("SELECT id FROM jobs WHERE ended < ?", {oldest})) remove_job(job["id"]);
}

std::string random_id(std::size_t bytes) {
  std::vector<unsigned char> random(bytes);
  if (RAND_bytes(random.data(), static_cast<int>(bytes)) != 1) fail("the system gives no random numbers");
  return fmt::format("{:02x}", fmt::join(random, ""));
}

std::string sha256(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string extension_of(const std::string& name) {
  const std::string last = fs::path(name).extension().string();
  const auto is_plain = [](unsigned char letter) { return letter == '.' || std::isalnum(letter) != 0; };
  if (last.size() > max_extension || !std::ranges::all_of(last, is_plain)) return "";
  const std::string stem = fs::path(name).stem().string();
  return (last == ".gz" || last == ".GZ") && !stem.ends_with(last) ? extension_of(stem) + last : last;
}

void sync(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || fsync(file.get()) != 0) fail("cannot write {}: {}", path.string(), describe_errno(errno));
}

}  // namespace weft::server
