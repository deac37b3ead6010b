#include "runtime/loader.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <map>
#include <sstream>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::runtime {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> device_folders() {
  std::vector<fs::path> folders;
  std::istringstream extra(environment("WEFT_DEVICE_PATH").value_or(""));
  for (std::string folder; std::getline(extra, folder, ':');) folders.emplace_back(folder);
  Dl_info library{};
  if (dladdr(reinterpret_cast<const void*>(&device_folders), &library) == 0) bug("the library cannot find itself");
  folders.push_back(fs::path(library.dli_fname).parent_path() / "weft" / "devices");
  return folders;
}

std::map<std::string, fs::path> find_modules() {
  std::map<std::string, fs::path> modules;
  for (const fs::path& folder : device_folders()) {
    std::error_code no_such_folder;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, no_such_folder)) {
      if (entry.path().extension() == ".so") modules.emplace(entry.path().stem(), entry.path());
    }
  }
  return modules;
}

}  // namespace

std::vector<std::string> installed_devices() {
  std::vector<std::string> names;
  for (const auto& [name, path] : find_modules()) names.push_back(name);
  return names;
}

std::unique_ptr<Device> open_device(const std::string& name, const DeviceOptions& options) {
  const std::map<std::string, fs::path> modules = find_modules();
  const auto found = modules.find(name);
  if (found == modules.end()) refuse("{}", unknown_name("device", name, installed_devices()));

  // Never closed: a module's threads and exceptions may outlive its devices.
  void* const module = dlopen(found->second.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* const entry = module != nullptr ? dlsym(module, "weft_open_device") : nullptr;
  if (entry == nullptr) fail("the device '{}' cannot be loaded: {}", name, dlerror());
  std::unique_ptr<Device> device;
  reinterpret_cast<decltype(&weft_open_device)>(entry)(options, device);
  return device;
}

}  // namespace weft::runtime
