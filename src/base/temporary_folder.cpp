#include "base/temporary_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() {
  const std::string parent = environment("TMPDIR").value_or("/var/tmp");
  std::string name = parent + "/weft-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail("cannot make a folder in {}: {}", parent, describe_errno(errno));
  path_ = fs::absolute(name);
  janitor_.emplace(path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code stays;
  fs::remove_all(path_, stays);
}

void TemporaryFolder::write(const fs::path& name, std::string_view contents) const {
  const fs::path file = path_ / name;
  std::error_code shows_below;
  fs::create_directories(file.parent_path(), shows_below);
  if (!(std::ofstream(file, std::ios::binary) << contents << std::flush))
    fail("cannot write {}: {}", file.string(), describe_errno(errno));
}

std::string TemporaryFolder::read(const fs::path& name) const {
  const std::ifstream file(path_ / name, std::ios::binary);
  if (!file) fail("cannot read {}: {}", (path_ / name).string(), describe_errno(errno));
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

}  // namespace weft
