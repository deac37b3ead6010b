// The binary file that holds the arrays of an imzML file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"

namespace weft::spectra {

class BinaryFile {
 public:
  /// Opens the .ibd file beside the imzML file. Refuses one that does not begin with the UUID, if that is given.
  BinaryFile(const std::filesystem::path& imzml, std::string_view uuid);

  /// Threads may call it at once. A refusal starts with `subject`.
  std::vector<unsigned char> read(std::uint64_t offset, std::uint64_t size, std::string_view subject) const;

 private:
  std::filesystem::path path_;
  std::uint64_t size_;
  Descriptor file_;
};

}  // namespace weft::spectra
