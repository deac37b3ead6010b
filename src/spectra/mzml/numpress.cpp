// libmsnumpress trusts its input: it writes as many values as it finds, and can read past the last byte. So the
// values are counted here before it sees them.
#include "spectra/mzml/numpress.hpp"

#include <libmsnumpress/MSNumpress.hpp>

#include <algorithm>
#include <bit>

namespace weft::spectra {
namespace {

using PackedBytes = std::span<const unsigned char>;

constexpr std::size_t scale_size = 8;

// Each integer is a header nibble, then its significant nibbles. A header h <= 8 omits h leading zero nibbles, and h >
// 8 omits h - 8 leading 0xf nibbles. A final nibble of 0 is padding.
std::optional<std::size_t> count_integers(PackedBytes bytes) {
  const std::size_t halves = 2 * bytes.size();
  std::size_t count = 0;
  std::size_t at = 0;
  for (; at < halves; ++count) {
    const unsigned head = at % 2 == 0 ? bytes[at / 2] >> 4U : bytes[at / 2] & 0xfU;
    if (at + 1 == halves && head == 0) return count;
    at += 1 + 8 - (head <= 8 ? head : head - 8);
  }
  return at == halves ? std::optional(count) : std::nullopt;
}

// The data start with a scale factor, a big-endian double, which must be positive since it divides the values.
bool has_scale(PackedBytes bytes) {
  if (bytes.size() < scale_size) return false;
  std::uint64_t bits = 0;
  for (const unsigned char byte : bytes.first(scale_size)) bits = (bits << 8U) | byte;
  return bytes.size() == scale_size || std::bit_cast<double>(bits) > 0;
}

std::optional<std::size_t> count_values(PackedBytes bytes, Numpress code) {
  if (code == Numpress::positive_integer) return count_integers(bytes);
  if (!has_scale(bytes)) return std::nullopt;
  bytes = bytes.subspan(scale_size);
  // The linear code stores its first two values whole.
  const std::size_t width = code == Numpress::linear ? 4 : 2;
  const std::size_t whole = code == Numpress::linear ? std::min(bytes.size(), 2 * width) : bytes.size();
  const std::optional<std::size_t> rest = count_integers(bytes.subspan(whole));
  return rest && whole % width == 0 ? std::optional(whole / width + *rest) : std::nullopt;
}

}  // namespace

std::optional<Buffer> decode_numpress(PackedBytes bytes, Numpress code, std::size_t length) {
  namespace library = ms::numpress::MSNumpress;
  if (count_values(bytes, code) != length) return std::nullopt;
  Buffer values(DType::float64, {static_cast<std::int64_t>(length)});
  if (length == 0) return values;
  double* const into = values.mutable_values<double>().data();
  try {
    const std::size_t count = code == Numpress::linear ? library::decodeLinear(bytes.data(), bytes.size(), into)
                              : code == Numpress::positive_integer
                                  ? library::decodePic(bytes.data(), bytes.size(), into)
                                  : library::decodeSlof(bytes.data(), bytes.size(), into);
    return count == length ? std::optional(values) : std::nullopt;
  } catch (const char*) {  // How the library reports damage.
    return std::nullopt;
  }
}

}  // namespace weft::spectra
