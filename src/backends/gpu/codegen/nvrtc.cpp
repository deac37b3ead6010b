#include "backends/gpu/codegen/nvrtc.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include "base/environment.hpp"
#include "base/errors.hpp"

namespace weft::gpu {
namespace {

namespace fs = std::filesystem;

constexpr const char* variable = "WEFT_NVRTC";
constexpr int newest_known = 13;
constexpr int oldest_usable = 11;

// From the most particular to the least. The empty one stands for the loader's own path.
std::vector<fs::path> likely_folders() {
  std::vector<fs::path> folders;
  const auto add = [&](const fs::path& prefix, std::initializer_list<const char*> within) {
    for (const char* each : within) folders.push_back(prefix / each);
  };
  const std::initializer_list<const char*> in_toolkit{"lib64", "lib"};
  const std::initializer_list<const char*> from_pip{"nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"};
  if (const auto named = environment("CUDA_HOME") ? environment("CUDA_HOME") : environment("CUDA_PATH"))
    add(*named, in_toolkit);
  for (fs::path above = module_folder(); above.has_relative_path(); above = above.parent_path()) {
    if (above.filename().string().ends_with("-packages")) add(above, from_pip);
  }
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const std::optional<std::string> prefix = environment(name);
    if (!prefix) continue;
    add(*prefix, {"lib"});
    std::error_code no_such_folder;
    for (const fs::path& each : fs::directory_iterator(fs::path(*prefix) / "lib", no_such_folder)) {
      if (each.filename().string().starts_with("python3")) add(each / "site-packages", from_pip);
    }
  }
  folders.emplace_back();
  add("/usr/local/cuda", in_toolkit);
  return folders;
}

// Those that the driver is too old for come last, and serve only to explain that.
std::vector<std::string> likely_files(int driver_major) {
  std::vector<std::string> suited;
  std::vector<std::string> too_new;
  for (const fs::path& folder : likely_folders()) {
    for (int major = std::max(driver_major, newest_known); major >= oldest_usable; --major) {
      const std::string name = fmt::format("libnvrtc.so.{}{}", major, major == oldest_usable ? ".2" : "");
      (major <= driver_major ? suited : too_new).push_back(folder / name);
    }
  }
  suited.insert(suited.end(), too_new.begin(), too_new.end());
  return suited;
}

}  // namespace

Nvrtc Nvrtc::find(std::optional<Gpu> gpu) {
  const std::vector<std::string> files = likely_files(gpu ? gpu->driver_version / 1000 : newest_known);
  Nvrtc first(files);
  const std::optional<std::string> objection = gpu ? first.objection_to(*gpu) : std::nullopt;
  if (!objection) return first;
  for (const std::string& file : files) {
    if (!Library::can_open(file)) continue;
    if (Nvrtc other({file}); !other.objection_to(*gpu)) return other;
  }
  fail("{}, or name its file in {}", *objection, variable);
}

// A driver loads machine code from any compiler of its own major version. It is newer than one that lacks its GPU.
std::optional<std::string> Nvrtc::objection_to(Gpu gpu) const {
  const int driver_major = gpu.driver_version / 1000;
  if (major_version() > driver_major) {
    return fmt::format("NVRTC {} is too new for this driver, which supports CUDA {}.{}; install NVRTC {}", version(),
                       driver_major, gpu.driver_version % 1000 / 10, driver_major);
  }
  if (target_for(gpu.architecture)) return std::nullopt;
  return fmt::format("NVRTC {} no longer builds for sm_{}; install an older one", version(), gpu.architecture);
}

Nvrtc::Nvrtc(const std::vector<std::string>& files)
    : library_("NVRTC, the CUDA toolkit's run-time compiler,", variable, files) {
  library_.bind(version_, "nvrtcVersion");
  library_.bind(error_text_, "nvrtcGetErrorString");
  library_.bind(count_architectures_, "nvrtcGetNumSupportedArchs");
  library_.bind(list_architectures_, "nvrtcGetSupportedArchs");
  library_.bind(create_, "nvrtcCreateProgram");
  library_.bind(destroy_, "nvrtcDestroyProgram");
  library_.bind(compile_, "nvrtcCompileProgram");
  library_.preload_neighbour("libnvrtc-builtins.so." + version());
}

void Nvrtc::check(int status) const {
  if (status != 0) fail("NVRTC failed: {}", error_text_(status));
}

std::string Nvrtc::version() const {
  int major = 0;
  int minor = 0;
  check(version_(&major, &minor));
  return fmt::format("{}.{}", major, minor);
}

// Before CUDA 13, each of pip's packages has a folder of its own.
std::vector<std::string> Nvrtc::cublas_files() const {
  const std::string name = fmt::format("libcublas.so.{}", major_version());
  return {library_.folder() / name, library_.folder() / "../../cublas/lib" / name};
}

std::optional<int> Nvrtc::target_for(int architecture) const {
  int count = 0;
  check(count_architectures_(&count));
  std::vector<int> known(count);
  check(list_architectures_(known.data()));
  std::erase_if(known, [&](int each) { return each > architecture; });
  return known.empty() ? std::nullopt : std::optional(std::ranges::max(known));
}

Nvrtc::Output Nvrtc::loadable(const std::string& source, int architecture) const {
  const int target = target_for(architecture).value_or(architecture);
  return build(source, target, target == architecture);
}

Nvrtc::Output Nvrtc::build(const std::string& source, int architecture, bool is_native) const {
  Program* created = nullptr;
  check(create_(&created, source.c_str(), "weft.cu", 0, nullptr, nullptr));
  const std::shared_ptr<Program> program(created, [&](Program* each) { destroy_(&each); });
  const auto fetch = [&](const std::string& part) {
    int (*size_of_part)(Program*, std::size_t*) = nullptr;
    int (*copy_part)(Program*, char*) = nullptr;
    library_.bind(size_of_part, ("nvrtcGet" + part + "Size").c_str());
    library_.bind(copy_part, ("nvrtcGet" + part).c_str());
    std::size_t size = 0;
    check(size_of_part(created, &size));
    std::string bytes(size, '\0');
    check(copy_part(created, bytes.data()));
    if (part != "CUBIN" && bytes.ends_with('\0')) bytes.pop_back();
    return bytes;
  };
  const std::string target = fmt::format("--gpu-architecture={}_{}", is_native ? "sm" : "compute", architecture);
  // Before C++17 there are no hexadecimal floats, and NVRTC 11.2 takes no options for its assembler.
  std::vector<const char*> options{target.c_str(), "--std=c++17", "--fmad=false", "--disable-warnings"};
  if (major_version() > oldest_usable) options.push_back("--ptxas-options=--verbose");
  const int status = compile_(created, static_cast<int>(options.size()), options.data());
  std::string log = fetch("ProgramLog");
  if (status != 0)
    throw BuildError(fmt::format("NVRTC could not build the kernels ({}):\n{}", error_text_(status), log));
  return {fetch(is_native ? "CUBIN" : "PTX"), std::move(log)};
}

}  // namespace weft::gpu
