#include "formats/numpy/npy.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <ranges>
#include <vector>

#include "base/text.hpp"
#include "formats/elements.hpp"
#include "formats/input_file.hpp"
#include "formats/numpy/npy_header.hpp"

namespace weft::formats {
namespace {

static_assert(std::endian::native == std::endian::little, "the formats assume a little-endian host");

constexpr std::size_t block_elements = std::size_t{1} << 16;

// Gives the row-major position of each element in the order that the file stores them.
class StorageOrder {
 public:
  explicit StorageOrder(const NpyHeader& header) {
    std::size_t stride = 1;
    for (const std::int64_t extent : std::views::reverse(header.extents)) {
      axes_.push_back({.extent = static_cast<std::size_t>(extent), .stride = stride});
      stride *= axes_.back().extent;
    }
    if (header.fortran_order) std::ranges::reverse(axes_);
  }

  std::size_t next() {
    const std::size_t current = position_;
    for (Axis& axis : axes_) {
      position_ += axis.stride;
      if (++axis.index < axis.extent) break;
      position_ -= axis.extent * axis.stride;
      axis.index = 0;
    }
    return current;
  }

 private:
  struct Axis {
    std::size_t extent = 0;
    std::size_t stride = 0;
    std::size_t index = 0;
  };

  std::vector<Axis> axes_;  // The fastest first.
  std::size_t position_ = 0;
};

// Reads a block at a time and puts each element in its place, so that the array is never held twice.
template <class Word, class Convert = std::identity>
void read_rearranged(ByteSource& file, const NpyHeader& header, const Buffer& array, Convert convert = {}) {
  std::vector<Word> block;
  const std::size_t parts = is_complex(header.type) ? 2 : 1;
  StorageOrder order(header);
  std::byte* const elements = array.mutable_data();
  while (file.remaining() > 0) {
    block.resize(std::min<std::uint64_t>(block_elements, file.remaining() / sizeof(Word)));
    file.read(std::as_writable_bytes(std::span(block)));
    if (header.big_endian) swap_bytes(std::as_writable_bytes(std::span(block)), sizeof(Word) / parts);
    for (const Word word : block) {
      const auto element = convert(word);
      std::memcpy(elements + order.next() * sizeof(element), &element, sizeof(element));
    }
  }
}

void read_elements(ByteSource& file, const NpyHeader& header, const Buffer& array) {
  if (array.size() == 0) return;
  if (header.half) return read_rearranged<std::uint16_t>(file, header, array, widen_half);
  if (!header.big_endian && !header.fortran_order) return file.read({array.mutable_data(), array.byte_size()});
  switch (header.item_size()) {
    case 1: return read_rearranged<std::uint8_t>(file, header, array);
    case 2: return read_rearranged<std::uint16_t>(file, header, array);
    case 4: return read_rearranged<std::uint32_t>(file, header, array);
    case 8: return read_rearranged<std::uint64_t>(file, header, array);
    default: return read_rearranged<std::array<std::uint64_t, 2>>(file, header, array);
  }
}

}  // namespace

// The sizes must match exactly: spare bytes mean a damaged shape, or more arrays that would go unnoticed.
void check_npy_size(const ByteSource& file, const NpyHeader& header) {
  const std::string shape = format_extents(header.extents);
  std::uint64_t promised = std::ranges::count(header.extents, 0) > 0 ? 0 : header.item_size();
  for (const std::int64_t extent : header.extents) {
    if (__builtin_mul_overflow(promised, extent, &promised)) {
      refuse_file(file.path(), "the header's shape {} is too large to address", shape);
    }
  }
  if (promised > file.remaining()) {
    refuse_file(file.path(), "the file is cut short: the shape {} needs {} bytes, but {} follow the header", shape,
                promised, file.remaining());
  }
  if (promised < file.remaining()) {
    refuse_file(file.path(), "the shape {} needs {} bytes, but {} follow the header; save one array to a file", shape,
                promised, file.remaining());
  }
}

Contents read_npy(const std::filesystem::path& path, const ReadOptions& options) {
  InputFile file(path);
  return {read_npy_from(file, options.memory)};
}

Buffer read_npy_from(ByteSource& file, MemoryLimit memory) {
  const NpyHeader header = read_npy_header(file);
  check_npy_size(file, header);
  memory.expect_room(file.path(), file.remaining() / header.item_size() * size_of(header.type));
  Buffer array(header.type, header.extents);
  read_elements(file, header, array);
  if (header.type == DType::boolean) normalise_booleans({array.mutable_data(), array.byte_size()});
  return array;
}

void write_npy(AtomicFile& file, const Buffer& array, const Annotations& /*annotations*/) {
  file.write(format_npy_header(file.path(), array.dtype(), array.extents()));
  file.write(std::span(array.data(), array.byte_size()));
}

}  // namespace weft::formats
