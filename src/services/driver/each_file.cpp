#include "services/driver/each_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/atomic_file.hpp"
#include "base/errors.hpp"
#include "formats/paths.hpp"
#include "services/driver/port_files.hpp"
#include "services/driver/progress.hpp"
#include "spectra/files.hpp"

namespace weft::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view name_blank = "{}";

Request request_for_file(const Request& all, const std::string& input) {
  Request own = all;
  own.inputs = {input};
  own.report.clear();
  const std::string name = spectra::stem_of(formats::file_of(split_word(input).second));
  for (std::string& word : own.outputs) {
    const auto [port, pattern] = split_word(word);
    std::string file = pattern;
    if (file.find(name_blank) == file.npos)
      refuse("each file's output would replace {}; put {{}} in its name too", file);
    for (std::size_t at = file.find(name_blank); at != file.npos; at = file.find(name_blank, at + name.size()))
      file.replace(at, name_blank.size(), name);
    // A name with "=" in it must not pass for a port's.
    word = fmt::format("{}{}{}{}", port, port.empty() ? "" : "=", file.find('=') < file.find('/') ? "./" : "", file);
  }
  return own;
}

void expect_no_clash(const std::vector<Request>& requests) {
  std::map<fs::path, std::string> uses;
  for (const Request& own : requests)
    uses.emplace(fs::weakly_canonical(fs::absolute(files_in(own.inputs)[0])), own.inputs[0]);
  for (const Request& own : requests) {
    for (const fs::path& output : files_in(own.outputs)) {
      const auto [use, is_new] =
          uses.emplace(fs::weakly_canonical(fs::absolute(output)), "the output of " + own.inputs[0]);
      if (!is_new) refuse("the output of {}, {}, would replace {}", own.inputs[0], output.string(), use->second);
    }
  }
}

}  // namespace

bool is_for_each_file(const Request& request) {
  return std::ranges::any_of(request.outputs,
                             [](const std::string& word) { return word.find(name_blank) != word.npos; });
}

void for_each_file(const Request& request, const std::function<void(const Request&)>& run) {
  if (request.inputs.empty()) refuse("{{}} in an output's name stands for each input's, but there is no input");
  if (!request.checkpoint.empty() || !request.snapshots.empty() || !request.trace.empty())
    refuse("--checkpoint, --snapshot and --trace are for one file at a time");
  std::vector<Request> requests;
  for (const std::string& input : request.inputs) requests.push_back(request_for_file(request, input));
  expect_no_clash(requests);

  std::size_t failures = 0;
  bool are_all_refusals = true;
  for (std::size_t done = 0; const Request& own : requests) {
    if (request.shows_progress || ProgressBar::is_seen())
      fmt::print(stderr, "[{}/{}] {}\n", done + 1, requests.size(), own.inputs[0]);
    ++done;
    try {
      std::error_code told_later;
      for (const fs::path& output : files_in(own.outputs))
        fs::create_directories(formats::file_of(output).parent_path(), told_later);
      run(own);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      const bool names_it =
          std::string_view(error.what()).find(files_in(own.inputs)[0].string()) != std::string_view::npos;
      fmt::print(stderr, "weft: {}{}\n", names_it ? "" : own.inputs[0] + ": ", error.what());
      are_all_refusals = are_all_refusals && dynamic_cast<const InputError*>(&error) != nullptr;
      ++failures;
    }
  }
  const std::string summary = fmt::format("{} of {} files failed", failures, requests.size());
  if (failures > 0) are_all_refusals ? refuse("{}", summary) : fail("{}", summary);
}

}  // namespace weft::driver
