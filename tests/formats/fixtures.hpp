// What the tests of the formats share.
#pragma once

#include <gmock/gmock.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "formats/formats.hpp"
#include "formats/in_parts.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"
#include "weft/files.hpp"

namespace weft::formats {

inline constexpr std::array all_types{DType::boolean, DType::int8,      DType::int16,     DType::int32,  DType::int64,
                                      DType::uint8,   DType::uint16,    DType::uint32,    DType::uint64, DType::float32,
                                      DType::float64, DType::complex64, DType::complex128};

/// An array whose bytes do not repeat soon.
inline Buffer numbered(DType type, const Extents& extents) {
  Buffer array(type, extents);
  for (std::size_t k = 0; k < array.byte_size(); ++k)
    array.mutable_data()[k] = static_cast<std::byte>(type == DType::boolean ? k * k % 7 % 2 : k % 251);
  return array;
}

inline void expect_same(const Buffer& found, const Buffer& expected) {
  ASSERT_EQ(found.dtype(), expected.dtype());
  ASSERT_EQ(found.extents(), expected.extents());
  EXPECT_TRUE(std::equal(found.data(), found.data() + found.byte_size(), expected.data()))
      << name_of(found.dtype()) << ::testing::PrintToString(found.extents());
}

class FormatTest : public ::testing::Test {
 protected:
  /// Reads `content` as a file of that name.
  Buffer read(std::string_view name, std::string_view content) const {
    return read_array(scratch.write(name, content)).array;
  }

  /// The bytes that the array is written as.
  std::string written(std::string_view name, const Buffer& array, const Annotations& annotations = {}) const {
    AtomicFile file(scratch / name);
    write_array(file, array, annotations);
    file.commit();
    return scratch.read(name);
  }

  /// Writes the array in pieces of two rows, and reads it back in stretches that suit none of its axes.
  void expect_parts(std::string_view name, const Buffer& array) const {
    AtomicFile file(scratch / name);
    const std::unique_ptr<RowWriter> writer = write_rows(file);
    const std::size_t row_bytes = array.byte_size() / array.extents()[0];
    for (std::int64_t row = 0; row < array.extents()[0]; row += 2) {
      Extents extents = array.extents();
      extents[0] = std::min<std::int64_t>(2, extents[0] - row);
      const Buffer rows(array.dtype(), extents);
      std::memcpy(rows.mutable_data(), array.data() + row * row_bytes, rows.byte_size());
      writer->append(rows);
    }
    writer->finish();
    file.commit();

    const Source source = read_in_parts(file.path());
    const Buffer back(source.type, source.extents);
    const std::size_t stretch = (array.size() / 9 + 1) * size_of(source.type);
    for (std::size_t at = 0; at < back.byte_size(); at += stretch)
      source.read(at, {back.mutable_data() + at, std::min(stretch, back.byte_size() - at)});
    expect_same(back, array);
  }

  testing::Scratch scratch;
};

template <class T>
Buffer array_of(const std::vector<T>& values, const Extents& extents) {
  return Buffer::copy_of(values, extents);
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  const std::span bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  return {bytes.begin(), bytes.end()};
}

inline std::string deflated(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return packed.substr(0, size);
}

/// The text with the first `from`, which must be there, replaced.
inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace weft::formats
