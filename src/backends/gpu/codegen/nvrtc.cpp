#include "backends/gpu/codegen/nvrtc.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "base/environment.hpp"
#include "base/errors.hpp"

namespace weft::gpu {
namespace {

std::vector<std::string> likely_files() {
  const std::string toolkit = environment("CUDA_HOME").value_or(environment("CUDA_PATH").value_or("/usr/local/cuda"));
  std::vector<std::string> files;
  for (const std::string& folder : {std::string(), toolkit + "/lib64/", toolkit + "/lib/"}) {
    for (const char* version : {"", ".13", ".12", ".11.2"}) files.push_back(folder + "libnvrtc.so" + version);
  }
  return files;
}

}  // namespace

Nvrtc::Nvrtc() : library_("NVRTC, the CUDA toolkit's run-time compiler,", "WEFT_NVRTC", likely_files()) {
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

Nvrtc::Output Nvrtc::loadable(const std::string& source, int architecture) const {
  int count = 0;
  check(count_architectures_(&count));
  std::vector<int> known(count);
  check(list_architectures_(known.data()));
  std::erase_if(known, [&](int each) { return each > architecture; });
  if (known.empty())
    fail("NVRTC {} no longer builds for sm_{}; install an older CUDA toolkit", version(), architecture);
  return build(source, std::ranges::max(known), std::ranges::max(known) == architecture);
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
  const std::array options{target.c_str(), "--fmad=false", "--disable-warnings", "--ptxas-options=--verbose"};
  const int status = compile_(created, options.size(), options.data());
  std::string log = fetch("ProgramLog");
  if (status != 0) fail("NVRTC could not build the kernels ({}):\n{}", error_text_(status), log);
  return {fetch(is_native ? "CUBIN" : "PTX"), std::move(log)};
}

}  // namespace weft::gpu
