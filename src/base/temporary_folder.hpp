// A scratch folder for the files of an external tool.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace weft {

/// A new folder in TMPDIR or else /var/tmp, which is removed with all that is in it. Its errors are RunErrors.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

  /// Also creates the parent folders.
  void write(const std::filesystem::path& name, std::string_view contents) const;
  std::string read(const std::filesystem::path& name) const;

 private:
  std::filesystem::path path_;
};

}  // namespace weft
