// MS-Numpress, three lossy codes for the arrays of mass spectra.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "weft/buffer.hpp"

namespace weft::spectra {

enum class Numpress : std::uint8_t { linear, positive_integer, short_logged_float };

/// The most bytes that any of the codes spends on so many values.
constexpr std::size_t max_numpress_bytes(std::size_t length) { return 16 + 5 * length; }

/// Gives float64, or nothing unless the bytes are exactly `length` values in that code.
std::optional<Buffer> decode_numpress(std::span<const unsigned char> bytes, Numpress code, std::size_t length);

}  // namespace weft::spectra
