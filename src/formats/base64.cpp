#include "formats/base64.hpp"

#include <openssl/evp.h>

#include <algorithm>

namespace weft::formats {
namespace {

std::optional<std::vector<unsigned char>> decode_unbroken_base64(std::string_view text) {
  if (text.empty()) return std::vector<unsigned char>();
  // OpenSSL reads '=' as zero bits wherever it stands, and counts the padding as data.
  const std::size_t padding = text.size() - std::min(text.find('='), text.size());
  if (text.size() % 4 != 0 || padding > 2 || (padding == 2 && text.back() != '=')) return std::nullopt;
  std::vector<unsigned char> bytes(text.size() / 4 * 3);
  const auto* const letters = reinterpret_cast<const unsigned char*>(text.data());
  if (EVP_DecodeBlock(bytes.data(), letters, static_cast<int>(text.size())) != std::ssize(bytes)) return std::nullopt;
  bytes.resize(bytes.size() - padding);
  return bytes;
}

}  // namespace

std::optional<std::vector<unsigned char>> decode_base64(std::string_view text) {
  if (auto bytes = decode_unbroken_base64(text)) return bytes;
  // Few writers break the text into lines, so only they pay for a copy.
  std::string unbroken(text);
  std::erase_if(unbroken,
                [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; });
  return decode_unbroken_base64(unbroken);
}

std::string encode_base64(std::span<const unsigned char> bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');  // OpenSSL adds a terminator.
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), bytes.data(), static_cast<int>(bytes.size()));
  text.pop_back();
  return text;
}

}  // namespace weft::formats
