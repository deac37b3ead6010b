// The text of an mzML array: little-endian numbers or MS-Numpress, perhaps compressed with zlib, in base64.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "spectra/mzml/numpress.hpp"
#include "spectra/spectrum.hpp"

namespace weft::spectra {

struct ArrayEncoding {
  DType type = DType::float64;  // As stored: a float or a signed integer of 32 or 64 bits.
  bool zlib = false;
  std::optional<Numpress> numpress;  // With it, the type is float64.
};

/// Gives a vector of exactly `length` floats; integers become float64. A refusal starts with `subject`, which says
/// what array this is and where.
Buffer decode_array(std::string_view text, ArrayEncoding encoding, std::int64_t length, std::string_view subject);

/// The same for bytes that are not in base64.
Buffer decode_bytes(std::vector<unsigned char> bytes, ArrayEncoding encoding, std::int64_t length,
                    std::string_view subject);

std::string encode_array(const Buffer& values, bool zlib);

}  // namespace weft::spectra
