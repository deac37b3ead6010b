#include "formats/raw.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <limits>
#include <memory>

#include "base/dtype.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "formats/input_file.hpp"

namespace weft::formats {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t block_size = std::size_t{16} << 20;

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

std::uint64_t bytes_needed(DType type, const Extents& extents) {
  return static_cast<std::uint64_t>(element_count(type, extents)) * size_of(type);
}

// The array, not yet filled, that `size` bytes make.
Buffer array_for(const fs::path& name, const Layout& layout, std::uint64_t size) {
  const std::size_t element = size_of(layout.type);
  if (!layout.extents) {
    if (size % element == 0) return {layout.type, {static_cast<std::int64_t>(size / element)}};
    refuse_file(name, "{} bytes are not a whole number of {} elements, which have {} bytes each; check the layout",
                size, name_of(layout.type), element);
  }
  if (const std::uint64_t needed = bytes_needed(layout.type, *layout.extents); size != needed) {
    refuse_file(name, "{} {} needs {} bytes, but there are {}; check the layout", name_of(layout.type),
                format_extents(*layout.extents), needed, size);
  }
  return {layout.type, *layout.extents};
}

Buffer read_stream(const fs::path& name, std::FILE* stream, const Layout& layout) {
  const std::uint64_t most =
      layout.extents ? bytes_needed(layout.type, *layout.extents) : std::numeric_limits<std::uint64_t>::max();
  std::vector<std::shared_ptr<std::byte>> blocks;
  std::uint64_t size = 0;
  while (std::feof(stream) == 0) {
    size += std::fread(blocks.emplace_back(allocate(block_size)).get(), 1, block_size, stream);
    if (std::ferror(stream) != 0) refuse("cannot read {}: {}", name.string(), describe_errno(errno));
    if (size > most) refuse_file(name, "the layout needs {} bytes, but there are more; check the layout", most);
  }
  Buffer array = array_for(name, layout, size);
  for (std::uint64_t at = 0; at < size; at += block_size) {
    // Each block is freed as it is copied, so the elements are never held twice.
    const std::shared_ptr<std::byte> block = std::move(blocks[at / block_size]);
    std::copy_n(block.get(), std::min(block_size, size - at), array.mutable_data() + at);
  }
  return array;
}

Buffer read_elements(const fs::path& path, const Layout& layout) {
  if (path == standard_stream) return read_stream("standard input", stdin, layout);
  if (std::error_code unknown; fs::is_fifo(path, unknown)) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe(std::fopen(path.c_str(), "rbe"), std::fclose);
    if (!pipe) refuse("cannot read {}: {}", path.string(), describe_errno(errno));
    return read_stream(path, pipe.get(), layout);
  }
  Buffer array = array_for(path, layout, expect_regular_file(path));
  if (array.size() > 0) InputFile(path).read({array.mutable_data(), array.byte_size()});
  return array;
}

}  // namespace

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
  const Buffer array = read_elements(path, *options.layout);
  if (array.dtype() == DType::boolean) normalise_booleans({array.mutable_data(), array.byte_size()});
  return {array};
}

void write_raw(AtomicFile& file, const Buffer& array) { file.write(std::span(array.data(), array.byte_size())); }

}  // namespace weft::formats
