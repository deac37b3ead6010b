// A scratch folder for the files of an external tool.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/janitor.hpp"

namespace weft {

/// A new folder in TMPDIR or else /var/tmp, which is removed with all that is in it, even if the process is killed.
/// Its errors are RunErrors.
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
  std::optional<Janitor> janitor_;
};

}  // namespace weft
