#include "services/server/slurm.hpp"

#include <fmt/format.h>

#include <cmath>
#include <fstream>

#include "base/atomic_file.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "services/server/errors.hpp"
#include "services/server/jobs.hpp"
#include "services/server/log.hpp"

namespace weft::server {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds timeout{60};
constexpr std::chrono::milliseconds look_interval{100};
constexpr int looks_per_question = 50;  // Checks of the status file per call of squeue, to spare Slurm's controller.
constexpr std::size_t max_lines = 100;
// By default an NFS client believes for up to 60 s that a file which it did not find is absent.
constexpr std::chrono::seconds longest_cached_absence{75};

std::string call_slurm(std::vector<std::string> command, const fs::path& folder) {
  return output_of({.command = std::move(command), .environment = {{"WEFT_TOKEN", std::nullopt}}, .folder = folder},
                   timeout);
}

void submit(const Settings& settings, const Json& plan, const fs::path& folder, const std::string& name) {
  std::vector<std::string> words = command_line_of(plan);
  std::ranges::transform(words, words.begin(), shell_quoted);
  AtomicFile script(folder / "job.sbatch");
  script.write(fmt::format("#!/bin/sh\nsrun --mpi=pmix {} cluster {}\necho $? >draft && mv draft status\n",
                           shell_quoted(own_executable().string()), fmt::join(words, " ")));
  script.commit();
  std::vector<std::string> command{"sbatch", fmt::format("--time={:.0f}", std::ceil(settings.run_seconds / 60))};
  command.insert(command.end(), settings.sbatch_options.begin(), settings.sbatch_options.end());
  command.insert(command.end(), {"--job-name=" + name, "--output=log", "job.sbatch"});
  call_slurm(command, folder);
}

// Whether Slurm still remembers the job, and its script did not get to the end, where it writes the status.
bool was_cut_short(const std::string& name, const fs::path& folder) {
  try {
    const std::vector<std::string> states =
        words_in(call_slurm({"squeue", "--noheader", "--states=all", "--format=%T", "--name=" + name}, folder));
    return !states.empty() && std::ranges::count(states, "COMPLETED") == 0;
  } catch (const RunError& error) {
    log(error.what());
    return false;
  }
}

// The exit status of a job that has left the queue. Another host wrote it, so it may take a while to show.
std::optional<int> await_status(const std::string& name, const fs::path& folder, const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + longest_cached_absence;
  for (int look = 0; std::chrono::steady_clock::now() < deadline; ++look, std::this_thread::sleep_for(look_interval)) {
    const fs::directory_iterator refreshed(folder);  // Opening a folder makes NFS check what it has cached of it.
    if (int status = 0; std::ifstream(folder / "status") >> status) return status;
    if (stop.stop_requested()) throw Cancelled();
    if (look == 0 && was_cut_short(name, folder)) break;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> logged(const fs::path& folder, std::string_view beginning) {
  std::vector<std::string> lines;
  std::ifstream file(folder / "log");
  for (std::string line; lines.size() < max_lines && std::getline(file, line);) {
    if (line.starts_with(beginning)) lines.push_back(line.substr(beginning.size()));
  }
  return lines;
}

// The job is found by its Slurm name and status file, so a server that crashes after sbatch needs no stored job id.
void run_on_slurm(const Settings& settings, const Json& plan, const fs::path& folder,
                  const std::function<bool()>& is_unwanted, const std::stop_token& stop) {
  const std::string name = "weft-" + folder.filename().string();
  const auto is_listed = [&] { return !call_slurm({"squeue", "--noheader", "--name=" + name}, folder).empty(); };
  const auto has_ended = [&] { return fs::exists(folder / "status"); };
  bool is_submitted = false;
  for (int look = 0; !has_ended(); ++look, std::this_thread::sleep_for(look_interval)) {
    if (stop.stop_requested()) throw Cancelled();
    if (look % looks_per_question != 0 && !(is_unwanted() && is_submitted)) continue;
    try {
      if (is_unwanted()) call_slurm({"scancel", "--name=" + name}, folder);
      if (!is_unwanted() && is_listed()) {
        is_submitted = true;
        continue;
      }
    } catch (const RunError& error) {
      if (!fs::exists(folder / "job.sbatch")) throw;
      log(error.what());  // The job may still be running, so keep polling.
      std::this_thread::sleep_for(looks_per_question * look_interval);
      continue;
    }
    if (is_unwanted()) throw Cancelled();
    if (std::exchange(is_submitted, true) || has_ended()) break;
    submit(settings, plan, folder, name);
  }
  const std::optional<int> status = await_status(name, folder, stop);
  if (status == 0) return;
  std::vector<std::string> lines = logged(folder, "weft: ");
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("warning: "); });
  if (lines.empty()) fail("Slurm has ended the job: {}", fmt::join(logged(folder, ""), "\n"));
  if (status == 2) throw InputError(lines.back());
  throw RunError(lines.back());
}

}  // namespace weft::server
