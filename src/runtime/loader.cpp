#include "runtime/loader.hpp"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>

#include <charconv>
#include <filesystem>
#include <map>
#include <ranges>
#include <sstream>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/library.hpp"
#include "base/text.hpp"
#include "runtime/autonomous.hpp"

namespace weft::runtime {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> device_folders() {
  std::vector<fs::path> folders;
  std::istringstream extra(environment("WEFT_DEVICE_PATH").value_or(""));
  for (std::string folder; std::getline(extra, folder, ':');) folders.emplace_back(folder);
  folders.push_back(module_folder() / "devices");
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

// Never closed: a module's threads and exceptions may outlive its devices.
template <class Function>
Function* entry_of(const fs::path& module, const char* name) {
  void* const library = dlopen(module.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) fail("the device '{}' cannot be loaded: {}", module.stem().string(), dlerror());
  return reinterpret_cast<Function*>(dlsym(library, name));
}

// To count starts the driver, which forked workers then cannot use. So a child does it, and fails if it is too late.
std::optional<int> count_in_child(decltype(weft_count_devices)* count) {
  constexpr int failed = 255;
  constexpr unsigned patience_seconds = 30;
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGALRM, SIG_DFL);
    alarm(patience_seconds);
    try {
      _exit(std::min(count(), failed));
    } catch (...) {
      _exit(failed);
    }
  }
  int status = 0;
  if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child || !WIFEXITED(status)) return std::nullopt;
  return WEXITSTATUS(status) != failed ? std::optional(WEXITSTATUS(status)) : std::nullopt;
}

// Returns 0 if the module does not number its devices, or cannot find them.
int count_devices(const fs::path& module, Drivers drivers = Drivers::may_start) {
  try {
    auto* const count = entry_of<decltype(weft_count_devices)>(module, "weft_count_devices");
    if (count == nullptr) return 0;
    const std::optional<int> counted = drivers == Drivers::left_alone ? count_in_child(count) : std::nullopt;
    return counted ? *counted : count();
  } catch (const Error&) {
    return 0;  // Opening the device tells why.
  }
}

}  // namespace

std::vector<std::string> installed_devices(Drivers drivers) {
  std::vector<std::string> names;
  for (const auto& [name, path] : find_modules()) {
    const int count = count_devices(path, drivers);
    if (count < 2) names.push_back(name);
    for (int number = 0; number < count && count > 1; ++number) names.push_back(fmt::format("{}:{}", name, number));
  }
  return names;
}

std::string hardware_of(const std::string& kind) {
  const std::map<std::string, fs::path> modules = find_modules();
  const auto module = modules.find(kind);
  const int count = module != modules.end() ? count_devices(module->second) : 0;
  auto* const identify =
      count > 0 ? entry_of<decltype(weft_identify_device)>(module->second, "weft_identify_device") : nullptr;
  std::string all;
  for (int number = 0; number < count && identify != nullptr; ++number) {
    std::string identity;
    identify(number, identity);
    all += identity;
  }
  return all;
}

std::unique_ptr<Device> open_device(const std::string& name, const DeviceOptions& options) {
  const std::map<std::string, fs::path> modules = find_modules();
  const std::string kind = name.substr(0, name.find(':'));
  const auto found = modules.find(kind);
  if (found == modules.end()) {
    if (kind == "gpu") refuse("unknown device 'gpu'; name 'cuda' or 'opencl', or see 'weft devices'");
    const auto kinds = std::views::keys(modules);
    refuse("{}", unknown_name("device", kind, std::vector(kinds.begin(), kinds.end())));
  }
  Request request{options};
  std::unique_ptr<Device> device;
  auto* const open_linked = entry_of<decltype(weft_open_linked_devices)>(found->second, "weft_open_linked_devices");
  if (open_linked != nullptr && name.starts_with(kind + ":0")) {
    open_linked(request, count_linked(name), device);
    return device;
  }
  if (kind != name) {
    int number = -1;
    const auto [end, error] = std::from_chars(&name[kind.size() + 1], name.data() + name.size(), number);
    if (number < 0 || end != name.data() + name.size() ||
        entry_of<int()>(found->second, "weft_count_devices") == nullptr)
      refuse("there is no device '{}'; see 'weft devices'", name);
    request.number = number;
  }
  auto* const open = entry_of<decltype(weft_open_device)>(found->second, "weft_open_device");
  if (open == nullptr)
    fail("the device '{}' cannot be loaded: {} is not a device module", kind, found->second.string());
  open(request, device);
  return device;
}

}  // namespace weft::runtime
