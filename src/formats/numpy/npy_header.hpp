// The header of an npy file: a signature, a version, and a Python dictionary that describes the array.
#pragma once

#include <cstddef>
#include <string>

#include "formats/input_file.hpp"
#include "weft/buffer.hpp"

namespace weft::formats {

struct NpyHeader {
  DType type = DType::float32;
  bool half = false;  // The file holds float16, and `type` is float32.
  bool big_endian = false;
  bool fortran_order = false;
  Extents extents;

  /// Bytes per element in the file.
  std::size_t item_size() const { return half ? 2 : size_of(type); }
};

/// Leaves the file at the first element.
NpyHeader read_npy_header(ByteSource& file);

/// A version 1 header for a little-endian, row-major array that is written to `path`.
std::string format_npy_header(const std::filesystem::path& path, DType type, const Extents& extents);

}  // namespace weft::formats
