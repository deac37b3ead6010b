#include "formats/mzml_array.hpp"

#include <openssl/evp.h>
#include <zlib.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "base/errors.hpp"
#include "formats/limits.hpp"

namespace weft::formats {
namespace {

using Bytes = std::vector<unsigned char>;

constexpr std::string_view blanks = " \t\r\n";

static_assert(max_xml_held_bytes < (1U << 31) && max_spectrum_points * 16 < (1U << 31), "OpenSSL counts in an int");

std::optional<Bytes> decode_unbroken_base64(std::string_view text) {
  // OpenSSL reads '=' as zero bits wherever it stands, and counts the padding as data.
  const std::size_t padding = text.size() - std::min(text.find('='), text.size());
  if (text.size() % 4 != 0 || padding > 2 || (padding == 2 && text.back() != '=')) return std::nullopt;
  Bytes bytes(text.size() / 4 * 3);
  const auto* const letters = reinterpret_cast<const unsigned char*>(text.data());
  if (EVP_DecodeBlock(bytes.data(), letters, static_cast<int>(text.size())) != std::ssize(bytes)) return std::nullopt;
  bytes.resize(bytes.size() - padding);
  return bytes;
}

std::optional<Bytes> decode_base64(std::string_view text) {
  if (text.empty()) return Bytes();
  if (auto bytes = decode_unbroken_base64(text)) return bytes;
  // Few writers break the text into lines, so only they pay for a copy.
  std::string unbroken(text);
  std::erase_if(unbroken, [](char letter) { return blanks.find(letter) != std::string_view::npos; });
  return decode_unbroken_base64(unbroken);
}

std::string encode_base64(std::span<const unsigned char> bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');  // OpenSSL adds a terminator.
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), bytes.data(), static_cast<int>(bytes.size()));
  text.pop_back();
  return text;
}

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

Buffer inflate_values(const Bytes& packed, DType type, std::int64_t length, std::string_view subject) {
  const std::size_t expected = static_cast<std::size_t>(length) * size_of(type);
  if (expected / max_deflate_ratio > packed.size()) {
    refuse_length(subject, type, length, fmt::format("only {} compressed bytes", packed.size()));
  }
  // zlib does not report surplus data when it is given no room at all.
  Buffer values(type, {std::max<std::int64_t>(length, 1)});
  uLongf size = values.byte_size();
  uLong consumed = packed.size();
  const int status = uncompress2(reinterpret_cast<Bytef*>(values.mutable_data()), &size, packed.data(), &consumed);
  if (status == Z_MEM_ERROR) fail("{} cannot be decompressed: out of memory", subject);
  if (status == Z_BUF_ERROR && consumed < packed.size()) refuse_length(subject, type, length, "more");
  if (status != Z_OK || consumed != packed.size()) refuse("{} has damaged zlib data", subject);
  if (size != expected) refuse_length(subject, type, length, fmt::format("{} bytes", size));
  return length == 0 ? Buffer(type, {0}) : values;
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
  const std::optional<Bytes> bytes = decode_base64(text);
  if (!bytes) refuse("{} is not valid base64", subject);
  // Writers leave an empty array's text empty, even where they mark it as compressed.
  Buffer values = encoding.zlib && !bytes->empty() ? inflate_values(*bytes, encoding.type, length, subject)
                                                   : copy_values(*bytes, encoding.type, length, subject);
  if (encoding.type == DType::int32) return to_float64<std::int32_t>(values);
  if (encoding.type == DType::int64) return to_float64<std::int64_t>(values);
  return values;
}

std::string encode_array(const Buffer& values, bool zlib) {
  const std::span bytes(reinterpret_cast<const unsigned char*>(values.data()), values.byte_size());
  if (!zlib) return encode_base64(bytes);
  uLongf size = compressBound(bytes.size());
  Bytes packed(size);
  const int status = compress2(packed.data(), &size, bytes.data(), bytes.size(), Z_BEST_SPEED);
  if (status != Z_OK) fail("cannot compress an mzML array: {}", zError(status));
  return encode_base64(std::span(packed).first(size));
}

}  // namespace weft::formats
