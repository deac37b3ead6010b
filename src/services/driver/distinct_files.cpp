#include "services/driver/distinct_files.hpp"

#include "base/atomic_file.hpp"
#include "base/errors.hpp"
#include "formats/paths.hpp"
#include "programs/catalog.hpp"

namespace weft::driver {
namespace {

namespace fs = std::filesystem;

struct FileUse {
  std::string_view purpose;
  fs::path path;
};

// Any number of outputs may go to a device such as /dev/null.
bool are_one_file(const fs::path& a, const fs::path& b) {
  if (a == "-" || b == "-") return a == b;
  std::error_code absent;
  return !fs::is_character_file(a, absent) && (fs::equivalent(a, b, absent) || destination_of(a) == destination_of(b));
}

// Two datasets of one file are apart.
bool overlap(const fs::path& a, const fs::path& b) {
  const std::string first = formats::dataset_of(a);
  const std::string second = formats::dataset_of(b);
  return (first.empty() || second.empty() || first == second) && are_one_file(formats::file_of(a), formats::file_of(b));
}

void expect_apart(const FileUse& written, std::span<const FileUse> others) {
  for (const FileUse& other : others) {
    if (overlap(written.path, other.path))
      refuse("{} {} and {} {} are the same file; give one of them another name", written.purpose, written.path.string(),
             other.purpose, other.path.string());
  }
}

}  // namespace

void expect_distinct_files(const Request& request, std::span<const fs::path> inputs,
                           std::span<const fs::path> outputs) {
  std::vector<FileUse> taken;
  const auto claim = [&](const FileUse& written) {
    expect_apart(written, taken);
    taken.push_back(written);
  };
  if (programs::names_a_graph(request.program)) taken.push_back({"the program", request.program});
  for (const fs::path& output : outputs) claim({"the output", output});
  for (const fs::path& input : inputs) {
    if (input != "-") taken.push_back({"the input", input});
  }
  if (!request.report.empty()) claim({"--report", request.report});
  if (!request.trace.empty()) claim({"--trace", request.trace});
}

}  // namespace weft::driver
