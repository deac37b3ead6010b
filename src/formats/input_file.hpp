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

/// A piece of a file made fit for a message: short, and printable ASCII.
std::string excerpt(std::string_view text);

/// The text with its ASCII letters in lower case, whatever the locale.
std::string lower_case(std::string_view text);

/// Refuses a path that is missing, a folder, a pipe or a device.
void expect_regular_file(const std::filesystem::path& path);

/// A regular file that is not empty, read from front to back. Its size is known, so a reader can hold a header's
/// promises against it.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  /// The bytes not yet read.
  std::uint64_t remaining() const { return remaining_; }

  /// These refuse a file that ends too soon.
  void read(std::span<std::byte> bytes);
  std::string read_text(std::size_t size);

  /// Reads as many bytes as the signature has, and tells whether they match it.
  bool read_signature(std::string_view signature);

 private:
  void expect_remaining(std::size_t size) const;

  std::filesystem::path path_;
  std::ifstream stream_;
  std::uint64_t remaining_ = 0;
};

}  // namespace weft::formats
