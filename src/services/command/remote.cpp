#include "services/command/remote.hpp"

#include <fmt/chrono.h>

#include <deque>
#include <fstream>
#include <sstream>

#include "base/atomic_file.hpp"
#include "base/errors.hpp"
#include "base/temporary_folder.hpp"
#include "base/text.hpp"
#include "formats/formats.hpp"
#include "formats/input_file.hpp"
#include "formats/paths.hpp"
#include "formats/raw/pipe.hpp"
#include "programs/catalog.hpp"
#include "services/client/connection.hpp"
#include "services/driver/distinct_files.hpp"
#include "services/driver/each_file.hpp"
#include "services/driver/interruption.hpp"
#include "services/driver/port_files.hpp"
#include "services/driver/progress.hpp"

namespace weft::command {
namespace {

namespace fs = std::filesystem;
using client::Connection;
using client::Json;
using driver::split_word;

std::string path_of(const std::string& job) { return "/api/jobs/" + client::url_encoded(job); }

std::string name_for(const std::string& file) {
  return file == "-" ? "stream.bin" : formats::file_of(file).filename().string();
}

// The request needs a Content-Length, so a pipe is read to its end first.
std::string upload(Connection& server, const std::string& file) {
  const bool is_pipe = formats::is_pipe(file);
  std::uint64_t size = is_pipe ? 0 : formats::expect_regular_file(file);
  std::ifstream stream(file == "-" ? "/dev/stdin" : file, std::ios::binary);
  if (!stream) refuse("cannot read {}: {}", file, describe_errno(errno));
  std::stringstream held;
  if (is_pipe && held << stream.rdbuf()) size = held.view().size();
  std::string reply;
  server.send({"POST", "/api/files?name=" + client::url_encoded(name_for(file)), "application/octet-stream",
               is_pipe ? static_cast<std::istream*>(&held) : &stream, size},
              [&](std::string_view part) { reply += part; });
  return Json::parse(reply).at("id");
}

// A failed delete is only a warning, since the run itself has ended.
void discard(Connection& server, const std::string& path) {
  try {
    server.ask("DELETE", path);
  } catch (const Error& error) {
    print_warning(fmt::format("{} is left on the server: {}", path, error.what()));
  }
}

std::string submit(Connection& server, const driver::Request& request, int priority) {
  if (!request.trace.empty()) refuse("--trace does not work on a server");
  if (request.outputs.empty()) refuse("the run needs a file for its output; give it with -o");
  Json job{{"program", request.program}, {"device", request.device},   {"priority", priority},
           {"layouts", request.layouts}, {"columns", request.columns}, {"threads", request.threads},
           {"repeat", request.repeat},   {"chunk", request.chunk},     {"memory", request.memory},
           {"balance", request.balance}, {"inputs", Json::array()},    {"set", Json::object()}};
  if (!request.spectra.empty()) job["spectra"] = request.spectra;
  if (programs::names_a_graph(request.program))
    job.update(
        {{"program", Json::parse(graph::read_graph(request.program).document)}, {"title", name_for(request.program)}});
  for (const std::string& setting : request.settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) refuse("--set {}: write NAME=VALUE", setting);
    job["set"][setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  for (const std::string& word : request.outputs)
    job["outputs"].push_back({{"port", split_word(word).first}, {"name", name_for(split_word(word).second)}});
  // The job makes hard links to its inputs, so the uploads can be deleted once it is submitted.
  std::map<std::string, std::string> uploads;
  const std::shared_ptr<void> tidier(nullptr, [&](void*) {
    for (const auto& [file, id] : uploads) discard(server, "/api/files/" + id);
  });
  for (const std::string& word : request.inputs) {
    const auto [port, path] = split_word(word);
    const std::string file = formats::file_of(path);
    if (!uploads.contains(file)) uploads.emplace(file, upload(server, file));
    job["inputs"].push_back({{"port", port}, {"file", uploads.at(file)}});
    if (const std::string dataset = formats::dataset_of(path); !dataset.empty())
      job["inputs"].back()["dataset"] = dataset;
  }
  return server.ask("POST", "/api/jobs", job).at("id");
}

// Shows the job's progress until it ends, and returns its final state.
Json follow(Connection& server, const std::string& id, const std::stop_token& stop) {
  constexpr std::string_view prefix = "data: ";
  Json job;
  server.send({"GET", path_of(id) + "/events"}, [&](std::string_view line) {
    if (stop.stop_requested()) server.ask("POST", path_of(id) + "/cancel");
    if (!line.starts_with(prefix)) return;
    job = client::parse_json(line.substr(prefix.size()), "the server's event");
    if (!driver::ProgressBar::is_seen()) return;
    fmt::print(stderr, "\r\x1b[K");
    if (job["ended"].is_null())
      fmt::print(stderr, "job {}: {} {:.0f}%", id, job["state"].get<std::string>(),
                 100 * job["progress"].get<double>());
  });
  if (job["ended"].is_null()) fail("the server has gone, but keeps the job; see 'weft jobs watch {}'", id);
  return job;
}

void expect_success(const Json& job) {
  for (const std::string warning : job.at("warnings")) print_warning(warning);
  if (job.at("state") == "cancelled") throw Cancelled();
  if (job.at("is_refusal") == true) throw InputError(job.at("error"));
  if (job.at("state") != "done") throw RunError(job.at("error"));
}

void download_to(AtomicFile& file, Connection& server, const std::string& path, const std::stop_token& stop) {
  server.send({"GET", path}, [&](std::string_view part) {
    if (stop.stop_requested()) throw Cancelled();
    file.write(part);
  });
}

// Writes output k to `files[k]`. No file is replaced until all downloads are complete.
void download(Connection& server, const Json& job, std::deque<AtomicFile>& files, const std::stop_token& stop = {}) {
  for (std::size_t k = 0; k < job.at("outputs").size(); ++k) {
    const std::string path = fmt::format("{}/results/{}", path_of(job.at("id")), k);
    if (formats::dataset_of(files[k].path()).empty()) {
      download_to(files[k], server, path, stop);
      continue;
    }
    // The server has written a file of its own, whose dataset joins those here.
    const TemporaryFolder folder;
    AtomicFile own(folder.path() / "result.h5");
    download_to(own, server, path, stop);
    own.commit_without_sync();
    formats::write_array(files[k], formats::read_array(own.path()).array);
  }
  commit_all(files);
}

}  // namespace

void run_on_server(const std::string& url, const driver::Request& request, int priority) {
  if (driver::is_for_each_file(request)) {
    if (!request.report.empty()) refuse("--report is for one job at a time");
    return driver::for_each_file(request, [&](const driver::Request& own) { run_on_server(url, own, priority); });
  }
  const std::vector<fs::path> outputs = driver::files_in(request.outputs);
  driver::expect_distinct_files(request, driver::files_in(request.inputs), outputs);
  Connection server(url, "");
  std::deque<AtomicFile> files = formats::open_outputs(outputs);
  if (!request.report.empty()) files.emplace_back(request.report);
  const std::string id = submit(server, request, priority);
  const std::stop_source stop;
  const driver::Interruption interruption(stop);
  const Json job = follow(server, id, stop.get_token());
  if (job.at("state") != "done") discard(server, path_of(id));
  expect_success(job);
  if (!request.report.empty()) files.back().write(job.at("report").dump(2) + "\n");
  download(server, job, files, stop.get_token());
  discard(server, path_of(id));
}

std::string submit_job(const std::string& url, const driver::Request& request, int priority) {
  if (!request.report.empty()) refuse("--report does not apply; 'weft jobs list --json' has each job's");
  Connection server(url, "");
  return submit(server, request, priority) + "\n";
}

std::string list_jobs(const std::string& url, bool as_json) {
  const Json jobs = Connection(url, "").ask("GET", "/api/jobs");
  if (as_json) return jobs.dump(2) + "\n";
  constexpr std::string_view row = "{:<18}{:<11}{:>9}{:>10}  {:<21}{}\n";
  std::string text = fmt::format(row, "ID", "STATE", "PROGRESS", "PRIORITY", "SUBMITTED", "PROGRAM");
  for (const Json& job : jobs) {
    text += fmt::format(row, job["id"].get<std::string>(), job["state"].get<std::string>(),
                        fmt::format("{:.0f}%", 100 * job["progress"].get<double>()), job["priority"].get<int>(),
                        fmt::format("{:%F %T}", fmt::localtime(job["created"].get<std::time_t>())),
                        job["program"].get<std::string>());
  }
  return text;
}

void watch_job(const std::string& url, const std::string& id) {
  Connection server(url, "");
  expect_success(follow(server, id, {}));
}

void cancel_job(const std::string& url, const std::string& id) {
  const Json job = Connection(url, "").ask("POST", path_of(id) + "/cancel");
  if (job.at("state") != "cancelled")
    print_warning(fmt::format("the job had ended already: it is {}", job.at("state").get<std::string>()));
}

// Another client may have named the outputs, so those names may neither leave the current folder nor replace a file.
void fetch_job(const std::string& url, const std::string& id, const std::vector<std::string>& files) {
  Connection server(url, "");
  const Json job = server.ask("GET", path_of(id));
  if (!files.empty() && files.size() != job.at("outputs").size())
    refuse("the job has {} outputs, so it needs as many -o, or none", job.at("outputs").size());
  for (std::size_t k = 0; k < files.size(); ++k) {
    const fs::path given = job.at("outputs").at(k).get<std::string>();
    if (files[k] != "-" && formats::file_of(files[k]).extension() != given.extension())
      refuse("the output is in the format of {}, so {} must have that extension", given.string(), files[k]);
  }
  std::vector<fs::path> paths(files.begin(), files.end());
  for (const std::string given : files.empty() ? job.at("outputs") : Json::array()) {
    const fs::path name = fs::path(given).filename();
    if (name.empty() || name.string().starts_with('.') || fs::exists(fs::symlink_status(name)))
      refuse("the output '{}' would be hidden or replace a file; name its place with -o", given);
    paths.push_back("." / name);
  }
  driver::expect_distinct_files({}, {}, paths);
  std::deque<AtomicFile> targets = formats::open_outputs(paths);
  download(server, job, targets);
}

void delete_job(const std::string& url, const std::string& id) { Connection(url, "").ask("DELETE", path_of(id)); }

}  // namespace weft::command
