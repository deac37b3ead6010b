#include "formats/input_file.hpp"

#include <algorithm>
#include <cerrno>

#include "base/memory.hpp"
#include "base/text.hpp"
#include "formats/text_file.hpp"

namespace weft::formats {

namespace fs = std::filesystem;

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 80;
  std::string shown;
  while (!text.empty() && shown.size() < longest) {
    const std::string_view before = text;
    const std::uint32_t code = take_code_point(text);
    const bool control = (code < ' ' && code != '\t') || (code >= 0x7f && code <= 0xa0);
    const bool invisible = (code >= 0x2000 && code < 0x2070) || (code >= 0xd800 && code < 0xf900) || code == 0xfeff;
    const bool broken = code == replacement_character || code > 0x10ffff;
    shown += control || invisible || broken ? "?" : before.substr(0, before.size() - text.size());
  }
  return text.empty() ? shown : shown + "...";
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

void normalise_booleans(std::span<std::byte> bytes) {
  for (std::byte& byte : bytes) byte = std::min(byte, std::byte{1});
}

std::uint64_t expect_regular_file(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) refuse("cannot read {}: {}", path.string(), error.message());
  if (fs::is_directory(status)) refuse("cannot read {}: it is a folder; name a file in it", path.string());
  if (!fs::is_regular_file(status)) {
    refuse("cannot read {}: it is a pipe or a device; save its content to a file", path.string());
  }
  const std::uint64_t size = fs::file_size(path, error);
  if (error) refuse("cannot read {}: {}", path.string(), error.message());
  return size;
}

void ByteSource::read(std::span<std::byte> bytes) {
  expect_remaining(bytes.size());
  fetch(bytes);
  remaining_ -= bytes.size();
}

std::string ByteSource::read_text(std::size_t size) {
  expect_remaining(size);
  std::string text;
  text.reserve(size);
  prefer_huge_pages(text.data(), size);
  text.resize(size);
  read(std::as_writable_bytes(std::span(text)));
  return text;
}

bool ByteSource::read_signature(std::string_view signature) {
  return remaining_ >= signature.size() && read_text(signature.size()) == signature;
}

void ByteSource::expect_remaining(std::size_t size) const {
  if (size > remaining_) refuse_file(path_, "the file is cut short");
}

InputFile::InputFile(const fs::path& path)
    : ByteSource(path, expect_regular_file(path)), stream_(path, std::ios::binary) {
  if (!stream_) refuse("cannot read {}: {}", path.string(), describe_errno(errno));
  if (remaining() == 0) refuse_file(path, "the file is empty");
}

void InputFile::fetch(std::span<std::byte> bytes) {
  if (!stream_.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    fail("cannot read {}: {}", path().string(), stream_.eof() ? "it shrank while it was read" : describe_errno(errno));
  }
}

}  // namespace weft::formats
