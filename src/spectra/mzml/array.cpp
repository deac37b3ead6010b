#include "spectra/mzml/array.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "base/errors.hpp"
#include "formats/base64.hpp"
#include "formats/limits.hpp"

namespace weft::spectra {
namespace {

using Bytes = std::vector<unsigned char>;

static_assert(formats::max_xml_held_bytes < (1U << 31) && formats::max_spectrum_points * 16 < (1U << 31),
              "base64 text must be under 2 GiB");

[[noreturn]] void refuse_length(std::string_view subject, DType type, std::int64_t length, std::string_view held) {
  refuse("{} should hold {} {} values ({} bytes), but holds {}", subject, length, name_of(type),
         static_cast<std::size_t>(length) * size_of(type), held);
}

Buffer copy_values(const Bytes& bytes, DType type, std::int64_t length, std::string_view subject) {
  if (bytes.size() != static_cast<std::size_t>(length) * size_of(type)) {
    refuse_length(subject, type, length, fmt::format("{} bytes", bytes.size()));
  }
  Buffer values(type, {length});
  std::ranges::copy(std::as_bytes(std::span(bytes)), values.mutable_data());
  return values;
}

// Gives the number of bytes, or nothing where they do not fit.
std::optional<std::size_t> inflate(const Bytes& packed, std::span<std::byte> room, std::string_view subject) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) fail("{} cannot be decompressed: out of memory", subject);
  std::size_t consumed = 0;
  std::size_t size = 0;
  const libdeflate_result result = libdeflate_zlib_decompress_ex(decompressor.get(), packed.data(), packed.size(),
                                                                 room.data(), room.size(), &consumed, &size);
  if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return std::nullopt;
  if (result != LIBDEFLATE_SUCCESS || consumed != packed.size()) refuse("{} has damaged zlib data", subject);
  return size;
}

Buffer inflate_values(const Bytes& packed, DType type, std::int64_t length, std::string_view subject) {
  const std::size_t expected = static_cast<std::size_t>(length) * size_of(type);
  if (expected / formats::max_deflate_ratio > packed.size()) {
    refuse_length(subject, type, length, fmt::format("only {} compressed bytes", packed.size()));
  }
  Buffer values(type, {length});
  const std::optional<std::size_t> size = inflate(packed, {values.mutable_data(), expected}, subject);
  if (size != expected) refuse_length(subject, type, length, size ? fmt::format("{} bytes", *size) : "more");
  return values;
}

Buffer numpress_values(Bytes bytes, Numpress code, bool zlib, std::size_t length, std::string_view subject) {
  if (zlib) {
    Bytes inflated(std::min(max_numpress_bytes(length), bytes.size() * formats::max_deflate_ratio));
    const std::optional<std::size_t> size = inflate(bytes, std::as_writable_bytes(std::span(inflated)), subject);
    if (!size) refuse("{} should hold {} values, but holds more", subject, length);
    inflated.resize(*size);
    bytes = std::move(inflated);
  }
  const std::optional<Buffer> values = decode_numpress(bytes, code, length);
  if (!values) refuse("{} has MS-Numpress data that are damaged, or are not {} values", subject, length);
  return *values;
}

template <class Integer>
Buffer to_float64(const Buffer& integers) {
  Buffer floats(DType::float64, integers.extents());
  std::ranges::transform(integers.values<Integer>(), floats.mutable_values<double>().begin(),
                         [](Integer value) { return static_cast<double>(value); });
  return floats;
}

}  // namespace

Buffer decode_array(std::string_view text, ArrayEncoding encoding, std::int64_t length, std::string_view subject) {
  std::optional<Bytes> bytes = formats::decode_base64(text);
  if (!bytes) refuse("{} is not valid base64", subject);
  return decode_bytes(std::move(*bytes), encoding, length, subject);
}

Buffer decode_bytes(Bytes bytes, ArrayEncoding encoding, std::int64_t length, std::string_view subject) {
  // Writers leave an empty array's text empty, even where they mark it as compressed.
  if (encoding.numpress && !bytes.empty()) {
    return numpress_values(std::move(bytes), *encoding.numpress, encoding.zlib, static_cast<std::size_t>(length),
                           subject);
  }
  Buffer values = encoding.zlib && !bytes.empty() ? inflate_values(bytes, encoding.type, length, subject)
                                                  : copy_values(bytes, encoding.type, length, subject);
  if (encoding.type == DType::int32) return to_float64<std::int32_t>(values);
  if (encoding.type == DType::int64) return to_float64<std::int64_t>(values);
  return values;
}

std::string encode_array(const Buffer& values, bool zlib) {
  const std::span bytes(reinterpret_cast<const unsigned char*>(values.data()), values.byte_size());
  if (!zlib || bytes.empty()) return formats::encode_base64(bytes);
  constexpr int fastest_level = 1;
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(fastest_level), libdeflate_free_compressor);
  if (!compressor) fail("cannot compress an mzML array: out of memory");
  Bytes packed(libdeflate_zlib_compress_bound(compressor.get(), bytes.size()));
  const std::size_t size =
      libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(), packed.data(), packed.size());
  return formats::encode_base64(std::span(packed).first(size));
}

}  // namespace weft::spectra
