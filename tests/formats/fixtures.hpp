// What the tests of the formats share.
#pragma once

#include <gmock/gmock.h>
#include <zlib.h>

#include <string>
#include <string_view>
#include <vector>

#include "formats/formats.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace weft::formats {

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
