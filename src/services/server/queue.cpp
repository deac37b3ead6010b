#include "services/server/queue.hpp"

#include <fstream>

#include "base/environment.hpp"
#include "base/failure.hpp"
#include "base/text.hpp"
#include "services/server/errors.hpp"
#include "services/server/log.hpp"
#include "services/server/slurm.hpp"

namespace weft::server {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds tick{1};
constexpr int max_on_slurm = 64;

std::uint64_t bytes_in(const fs::path& folder) {
  std::uint64_t bytes = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  return bytes;
}

// Drops ":0", so that "cuda" and "cuda:0" name the same slot.
std::string slot_of(const std::string& device) {
  return device.ends_with(":0") ? device.substr(0, device.size() - 2) : device;
}

}  // namespace

Queue::Queue(const Settings& settings, Store& store, Pool& pool, std::stop_token stop)
    : settings_(settings), store_(store), pool_(pool), stop_(std::move(stop)) {
  store.database().run("UPDATE jobs SET state = 'queued', started = NULL WHERE state = 'running'");
  for (const Json& row : store.database().run("SELECT id, plan FROM jobs WHERE state = 'queued' ORDER BY rowid"))
    enqueue(row["id"], Json::parse(row["plan"].get<std::string>()));
  manager_ = std::jthread([this] { manage(); });
}

Queue::~Queue() {
  manager_ = {};
  for (Active& job : active_) job.runner = {};
}

void Queue::enqueue(const std::string& id, const Json& plan) {
  const auto later =
      std::ranges::find_if(active_, [&](const Active& job) { return job.plan["priority"] < plan["priority"]; });
  active_.emplace(later, id, plan, plan.at("slots").get<std::set<std::string>>());
}

void Queue::announce() {
  ++changes_;
  changed_.notify_all();
}

Json Queue::installed_devices() {
  const std::lock_guard lock(devices_mutex_);
  if (devices_.is_null()) devices_ = pool_.ask({Pool::Lane::quick, {{{"do", "devices"}}}}).head.at("devices");
  return devices_;
}

std::set<std::string> Queue::slots_for(const std::string& devices) {
  const std::string list = devices.empty() ? environment("WEFT_DEVICE").value_or("cpu") : devices;
  if (settings_.uses_slurm) return {};
  if (list == "cpu") return {list};
  std::vector<std::string> known;
  for (const Json& device : installed_devices()) known.push_back(slot_of(device["name"]));
  if (list == "all") return {known.begin(), known.end()};
  std::set<std::string> slots;
  for (const std::string& name : split_at_commas(list)) {
    if (std::ranges::count(known, slot_of(name)) == 0) refuse("{}", unknown_name("device", name, known));
    slots.insert(slot_of(name));
  }
  return slots;
}

Json Queue::devices() {
  Json devices = installed_devices();
  const std::lock_guard lock(mutex_);
  for (Json& device : devices) {
    std::map<bool, int> counts;
    for (const Active& job : active_)
      counts[job.runner.joinable()] += !job.is_over && job.slots.contains(slot_of(device["name"])) ? 1 : 0;
    device["running"] = counts[true];
    device["queued"] = counts[false];
  }
  return devices;
}

Json Queue::submit(const Json& request, const ProgramText& program) {
  const std::string id = random_id();
  const fs::path folder = store_.folder_of(id);
  try {
    store_.expect_room(program.text.size());
    Json plan = lay_out_job(request, program, store_, folder);
    plan["slots"] = slots_for(plan["device"]);
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(active_, false, &Active::is_over) >= settings_.queue_length)
      reject(429, "the queue is full, with {} jobs; try again later", settings_.queue_length);
    store_.database().run("INSERT INTO jobs VALUES (?, ?, ?, NULL, NULL, 'queued', ?, '{}')",
                          {id, bytes_in(folder), seconds_since_1970(), client::to_text(plan)});
    enqueue(id, plan);
    announce();
  } catch (const std::exception&) {
    fs::remove_all(folder);
    throw;
  }
  return job(id);
}

Json Queue::row_of(const std::string& id) {
  const std::vector<Json> rows = store_.database().run("SELECT * FROM jobs WHERE id = ?", {id});
  if (rows.empty()) reject(404, "there is no job '{}'; it may have been deleted", id);
  return rows[0];
}

Json Queue::view_of(const Json& row) {
  const Json plan = Json::parse(row["plan"].get<std::string>());
  Json view{{"program", plan["program"]},
            {"device", plan["device"]},
            {"priority", plan["priority"]},
            {"progress", row["state"] == "done" ? 1 : 0},
            {"error", nullptr},
            {"is_refusal", false},
            {"warnings", Json::array()},
            {"report", nullptr}};
  for (const char* key : {"id", "state", "created", "started", "ended"}) view[key] = row[key];
  view["title"] = plan.value("title", plan["program"]);
  for (const char* key : {"inputs", "settings", "columns", "spectra", "nodes"})
    view[key] = plan.value(key, Json::array());
  for (Json& word : view["inputs"]) word = in_clients_names(word, plan["names"]);
  for (const std::string name : plan["results"]) view["outputs"].push_back(plan["names"][name]);
  view.update(Json::parse(row["outcome"].get<std::string>()));
  if (row["state"] != "running") return view;
  const std::lock_guard lock(mutex_);
  if (const auto job = std::ranges::find(active_, row["id"].get<std::string>(), &Active::id); job != active_.end())
    view["progress"] = job->progress.load();
  return view;
}

Json Queue::job(const std::string& id) { return view_of(row_of(id)); }

Json Queue::all() {
  Json jobs = Json::array();
  for (const Json& row : store_.database().run("SELECT * FROM jobs ORDER BY rowid DESC")) jobs.push_back(view_of(row));
  return jobs;
}

Json Queue::cancel(const std::string& id) {
  std::unique_lock lock(mutex_);
  const auto find = [&] {
    return std::ranges::find_if(active_, [&](const Active& job) { return job.id == id && !job.is_over; });
  };
  if (const auto job = find(); job != active_.end()) {
    job->is_cancelled = true;
    announce();
    changed_.wait(lock, stop_, [&] { return find() == active_.end(); });
  }
  lock.unlock();
  return job(id);
}

void Queue::remove(const std::string& id) {
  if (row_of(id)["ended"].is_null()) reject(409, "the job {} has not ended; cancel it first", id);
  store_.remove_job(id);
}

std::pair<fs::path, std::string> Queue::result(const std::string& id, const std::string& number) {
  const Json row = row_of(id);
  if (row["state"] != "done") reject(409, "the job {} has no results: it is {}", id, row["state"].get<std::string>());
  const Json plan = Json::parse(row["plan"].get<std::string>());
  for (int place = 0; const std::string name : plan["results"]) {
    if (std::to_string(place++) == number) return {store_.folder_of(id) / name, plan["names"][name]};
  }
  reject(404, "the job {} has results from 0 to {}", id, plan["results"].size() - 1);
}

void Queue::await_change(std::uint64_t& seen) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop_, tick, [&] { return changes_ != seen; });
  seen = changes_;
}

void Queue::manage() {
  auto due = std::chrono::steady_clock::now();
  for (std::uint64_t seen = 0; !stop_.stop_requested(); await_change(seen)) {
    try {
      start_jobs();
      if (std::chrono::steady_clock::now() < due) continue;
      due = std::chrono::steady_clock::now() + tick;
      store_.remove_expired();
    } catch (const std::exception& error) {
      log(error.what());
    }
  }
}

// A waiting job reserves its devices against later jobs; otherwise one that needs several could starve.
void Queue::start_jobs() {
  const std::lock_guard lock(mutex_);
  active_.remove_if([](const Active& job) { return job.is_over; });
  std::set<std::string> taken;
  int running = 0;
  for (const Active& job : active_) {
    if (job.runner.joinable()) taken.insert(job.slots.begin(), job.slots.end());
    running += job.runner.joinable() ? 1 : 0;
  }
  for (Active& job : active_) {
    if (job.runner.joinable()) continue;
    const bool is_free = running < max_on_slurm &&
                         std::ranges::none_of(job.slots, [&](const std::string& slot) { return taken.contains(slot); });
    taken.insert(job.slots.begin(), job.slots.end());
    if (!is_free && !job.is_cancelled) continue;
    ++running;
    job.runner = std::jthread([this, &job] { carry_out(job); });
  }
}

void Queue::carry_out(Active& job) {
  const fs::path folder = store_.folder_of(job.id);
  const auto is_unwanted = [&] { return job.is_cancelled.load(); };
  const auto on_progress = [&](double progress) {
    const std::lock_guard lock(mutex_);
    job.progress = progress;
    announce();
  };
  std::string state = "done";
  Json outcome = Json::object();
  try {
    if (is_unwanted() && !settings_.uses_slurm) throw Cancelled();
    store_.database().run("UPDATE jobs SET state = 'running', started = ? WHERE id = ?",
                          {seconds_since_1970(), job.id});
    on_progress(0);
    const Json order{{"do", "job"},
                     {"program", job.plan["program"]},
                     {"plan", job.plan},
                     {"folder", folder},
                     {"room", store_.free_bytes(bytes_in(folder))}};
    if (settings_.uses_slurm) run_on_slurm(settings_, job.plan, folder, is_unwanted, stop_);
    if (!settings_.uses_slurm) pool_.ask({Pool::Lane::job, {order}, {}, is_unwanted, on_progress});
    for (const std::string name : job.plan["results"]) sync(folder / name);
    sync(folder);
    outcome["report"] = Json::parse(std::ifstream(folder / "report.json"));
    for (const std::string& warning : logged(folder, "weft: warning: "))
      outcome["warnings"].push_back(in_clients_names(warning, job.plan["names"]));
  } catch (const std::exception& error) {
    if (stop_.stop_requested() && !is_unwanted()) return;
    const Failure failure = Failure::of(error);
    state = is_unwanted() ? "cancelled" : "failed";
    if (!is_unwanted())
      outcome = {{"error", in_clients_names(failure.message, job.plan["names"])},
                 {"is_refusal", failure.is_input_error}};
  }
  record_end(job.id, state, outcome);
  const std::lock_guard lock(mutex_);
  job.is_over = true;
  announce();
}

void Queue::record_end(const std::string& id, const std::string& state, const Json& outcome) {
  try {
    const fs::path folder = store_.folder_of(id);
    std::uint64_t size = 0;
    std::vector<fs::path> inputs;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const bool is_input = entry.path().filename().string().starts_with("input-");
      if (is_input) inputs.push_back(entry.path());
      if (!is_input && entry.is_regular_file()) size += entry.file_size();
    }
    store_.database().run("UPDATE jobs SET state = ?, ended = ?, outcome = ?, size = ? WHERE id = ?",
                          {state, seconds_since_1970(), client::to_text(outcome), size, id});
    log(fmt::format("job {}: {} {}", id, state, outcome.value("error", "")));
    for (const fs::path& input : inputs) fs::remove(input);
  } catch (const std::exception& error) {
    log(fmt::format("job {}: its end cannot be recorded, so the next server will run it again: {}", id, error.what()));
  }
}

}  // namespace weft::server
