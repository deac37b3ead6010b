#include "base/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "base/environment.hpp"
#include "base/errors.hpp"

namespace weft {

std::filesystem::path module_folder() {
  static constexpr char anchor = 0;
  Dl_info library{};
  if (dladdr(&anchor, &library) == 0) bug("the library cannot find itself");
  return std::filesystem::path(library.dli_fname).parent_path() / "weft";
}

Library::Library(std::string what, const char* variable, std::span<const std::string> files) : what_(std::move(what)) {
  const std::optional<std::string> chosen = environment(variable);
  std::string first_cause;
  for (const std::string& file : chosen ? std::span(&*chosen, 1) : files) {
    handle_ = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    if (first_cause.empty()) first_cause = dlerror();
  }
  fail("{} is missing ({}); install it, or name its file in {}", what_, first_cause, variable);
}

bool Library::can_open(const std::string& file) { return dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr; }

std::filesystem::path Library::folder() const {
  link_map* loaded = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) bug("{} cannot find itself", what_);
  return std::filesystem::path(loaded->l_name).parent_path();
}

void Library::preload_neighbour(const std::string& name) const { can_open(folder() / name); }

void* Library::find(const char* name) const {
  void* const function = dlsym(handle_, name);
  if (function == nullptr) fail("{} has no function {}; it may be too old", what_, name);
  return function;
}

}  // namespace weft
