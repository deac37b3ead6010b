#include "formats/raw/raw.hpp"

#include <charconv>
#include <limits>

#include "base/dtype.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "formats/input_file.hpp"
#include "formats/raw/pipe.hpp"

namespace weft::formats {
namespace {

namespace fs = std::filesystem;

Extents parse_extents(std::string_view list, std::string_view layout) {
  Extents extents;
  for (std::size_t begin = 0; begin <= list.size();) {
    const std::string_view text = list.substr(begin, list.find(',', begin) - begin);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), extents.emplace_back());
    if (error != std::errc() || end != text.data() + text.size() || extents.back() < 0) {
      refuse("the layout '{}' has '{}' where an extent belongs; write it like float32:480,640", layout, text);
    }
    begin += text.size() + 1;
  }
  return extents;
}

}  // namespace

Extents extents_for(const fs::path& name, const Layout& layout, std::uint64_t size) {
  const std::size_t element = size_of(layout.type);
  if (!layout.extents) {
    if (size % element == 0) return {static_cast<std::int64_t>(size / element)};
    refuse_file(name, "{} bytes are not a whole number of {} elements, which have {} bytes each; check the layout",
                size, name_of(layout.type), element);
  }
  if (const std::uint64_t needed = element_count(layout.type, *layout.extents) * element; size != needed) {
    refuse_file(name, "{} {} needs {} bytes, but there are {}; check the layout", name_of(layout.type),
                format_extents(*layout.extents), needed, size);
  }
  return *layout.extents;
}

Layout parse_layout(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::optional<DType> type = parse_dtype(text.substr(0, colon));
  if (!type) {
    std::vector<std::string> known;
    for (int code = 0; code <= static_cast<int>(DType::complex128); ++code) {
      known.emplace_back(name_of(static_cast<DType>(code)));
    }
    refuse("the layout '{}' has an {}", text, unknown_name("element type", text.substr(0, colon), known));
  }
  if (colon == std::string_view::npos) return {.type = *type};
  return {.type = *type, .extents = parse_extents(text.substr(colon + 1), text)};
}

Contents read_raw(const fs::path& path, const ReadOptions& options) {
  if (!options.layout) refuse_file(path, "packed elements do not state their type; give a layout like float32:480,640");
  if (is_pipe(path))
    return {Pipe(path, *options.layout).read_whole(std::numeric_limits<std::uint64_t>::max()).value_or(Buffer())};
  const Buffer array(options.layout->type, extents_for(path, *options.layout, expect_regular_file(path)));
  if (array.size() > 0) InputFile(path).read({array.mutable_data(), array.byte_size()});
  if (array.dtype() == DType::boolean) normalise_booleans({array.mutable_data(), array.byte_size()});
  return {array};
}

void write_raw(AtomicFile& file, const Buffer& array) { file.write(std::span(array.data(), array.byte_size())); }

}  // namespace weft::formats
