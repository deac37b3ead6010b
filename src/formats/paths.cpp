#include "formats/paths.hpp"

#include <algorithm>
#include <map>

#include "formats/formats.hpp"
#include "formats/hdf5/hdf5.hpp"
#include "formats/input_file.hpp"

namespace weft::formats {
namespace {

namespace fs = std::filesystem;

// The length of the part that names the file.
std::size_t end_of_file(const fs::path& path) {
  const std::string lower = lower_case(path.string());
  std::size_t end = lower.size();
  for (const std::string_view mark : {".h5:", ".hdf5:"}) {
    if (const std::size_t at = lower.find(mark); at != lower.npos) end = std::min(end, at + mark.size() - 1);
  }
  std::error_code unknown;
  return end < lower.size() && fs::exists(path, unknown) ? lower.size() : end;
}

}  // namespace

fs::path file_of(const fs::path& path) { return path.string().substr(0, end_of_file(path)); }

std::string dataset_of(const fs::path& path) {
  const std::size_t start = end_of_file(path) + 1;
  if (start >= path.string().size()) return "";
  return (fs::path("/") / path.string().substr(start)).lexically_normal();
}

std::deque<AtomicFile> open_outputs(std::span<const fs::path> paths) {
  std::deque<AtomicFile> files;
  std::map<fs::path, AtomicFile*> amended;
  for (const fs::path& path : paths) {
    if (dataset_of(path).empty()) {
      if (is_hdf5(path)) expect_replaceable_hdf5(file_of(path));
      files.emplace_back(file_of(path));
    } else if (AtomicFile*& whole = amended[destination_of(file_of(path))]; whole != nullptr) {
      files.emplace_back(path, *whole);
    } else {
      whole = &files.emplace_back(path, file_of(path));
    }
  }
  return files;
}

}  // namespace weft::formats
