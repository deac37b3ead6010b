#include "formats/elements.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "formats/input_file.hpp"
#include "formats/limits.hpp"

namespace weft::formats {

float widen_half(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 0x1f;
  const auto fraction = static_cast<float>(bits & 0x3ff);
  float magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 0x1f) {
    magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

void swap_bytes(std::span<std::byte> bytes, std::size_t word_size) {
  for (std::size_t at = 0; at < bytes.size(); at += word_size) std::ranges::reverse(bytes.subspan(at, word_size));
}

std::optional<DType> integer_type(std::size_t bytes, bool is_signed) {
  switch (bytes) {
    case 1: return is_signed ? DType::int8 : DType::uint8;
    case 2: return is_signed ? DType::int16 : DType::uint16;
    case 4: return is_signed ? DType::int32 : DType::uint32;
    case 8: return is_signed ? DType::int64 : DType::uint64;
    default: return std::nullopt;
  }
}

void expect_credible_size(const std::filesystem::path& path, DType type, const Extents& extents, std::uint64_t stored) {
  constexpr double always_credible = 1 << 30;
  auto bytes = static_cast<double>(size_of(type));
  for (const std::int64_t extent : extents) bytes *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  if (bytes > std::max(always_credible, static_cast<double>(stored) * max_expansion)) {
    refuse_file(path, "the shape {} of {} is too large for a file of {}; the limit is {} times its size",
                format_extents(extents), name_of(type), format_bytes(stored), max_expansion);
  }
}

}  // namespace weft::formats
