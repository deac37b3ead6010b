// What every reader starts with: an open file, and refusals that name it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/errors.hpp"

namespace weft::formats {

/// Refuses with "PATH: MESSAGE".
template <class... Args>
[[noreturn]] void refuse_file(const std::filesystem::path& path, fmt::format_string<Args...> message, Args&&... args) {
  refuse("{}: {}", path.string(), fmt::format(message, std::forward<Args>(args)...));
}

/// Refuses with "PATH, line LINE: MESSAGE".
template <class... Args>
[[noreturn]] void refuse_line(const std::filesystem::path& path, std::uint64_t line,
                              fmt::format_string<Args...> message, Args&&... args) {
  refuse("{}, line {}: {}", path.string(), line, fmt::format(message, std::forward<Args>(args)...));
}

/// Shortens a file's text for an error message, and replaces control and invisible characters with '?'.
std::string excerpt(std::string_view text);

/// The text with its ASCII letters in lower case, whatever the locale.
std::string lower_case(std::string_view text);

/// Makes each byte 0 or 1. NumPy and C take any byte but 0 as true.
void normalise_booleans(std::span<std::byte> bytes);

/// Refuses a path that is missing, a folder, a pipe or a device. Gives the file's size.
std::uint64_t expect_regular_file(const std::filesystem::path& path);

/// Bytes that are read sequentially. The total is known, so a reader can check the sizes in a header against it.
class ByteSource {
 public:
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// What messages call the source.
  const std::filesystem::path& path() const { return path_; }
  /// The bytes not yet read.
  std::uint64_t remaining() const { return remaining_; }

  /// These refuse a source that ends too soon.
  void read(std::span<std::byte> bytes);
  std::string read_text(std::size_t size);

  /// Reads as many bytes as the signature has, and tells whether they match it.
  bool read_signature(std::string_view signature);

 protected:
  ByteSource(std::filesystem::path path, std::uint64_t size) : path_(std::move(path)), remaining_(size) {}

 private:
  virtual void fetch(std::span<std::byte> bytes) = 0;
  void expect_remaining(std::size_t size) const;

  std::filesystem::path path_;
  std::uint64_t remaining_;
};

/// A regular file that is not empty.
class InputFile : public ByteSource {
 public:
  explicit InputFile(const std::filesystem::path& path);

 private:
  void fetch(std::span<std::byte> bytes) override;

  std::ifstream stream_;
};

}  // namespace weft::formats
