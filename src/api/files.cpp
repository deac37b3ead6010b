#include "weft/files.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "formats/in_parts.hpp"
#include "formats/paths.hpp"

namespace weft {

Buffer read(const std::filesystem::path& path) {
  if (formats::holds_spectra(path))
    refuse("{} holds mass spectra, and not one array; convert it with 'weft run copy'", path.string());
  const formats::Contents contents = formats::read_array(path);
  std::ranges::for_each(contents.warnings, print_warning);
  return contents.array;
}

Source read_in_parts(const std::filesystem::path& path) {
  if (const std::optional<formats::OpenArray> parts = formats::open_array(path, {})) {
    std::ranges::for_each(parts->warnings, print_warning);
    return parts->source;
  }
  const Buffer whole = read(path);
  return {whole.dtype(), whole.extents(), [whole](std::uint64_t offset, std::span<std::byte> to) {
            std::ranges::copy_n(whole.data() + offset, std::ssize(to), to.begin());
          }};
}

void write(const std::filesystem::path& path, const Buffer& array, const std::vector<std::string>& columns) {
  formats::check_writable(path, array.dtype(), array.rank());
  const std::int64_t width = array.rank() == 2 ? array.extents()[1] : 1;
  if (formats::is_table(path) && !columns.empty() && std::ssize(columns) != width)
    refuse("{}: the table has {} columns, but {} names are given", path.string(), width, columns.size());
  std::deque<AtomicFile> files = formats::open_outputs({&path, 1});
  formats::write_array(files[0], array, {.columns = columns});
  commit_all(files);
}

}  // namespace weft
