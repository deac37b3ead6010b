// The CUDA device: NVRTC builds all of a plan's kernels as one module, and the driver runs them.
#include "backends/gpu/codegen/as_written.hpp"
#include "backends/gpu/codegen/nvrtc.hpp"
#include "backends/gpu/cuda/queue.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/kernel_cache.hpp"

namespace weft::cuda {
namespace {

struct Gpu {
  explicit Gpu(const runtime::Request& request)
      : memory(Memory::of(request.number.value_or(0))), cache(request.options.cache) {}

  Loaded load(const std::string& source, std::size_t functions) const {
    const std::string key = "cuda_" + fingerprint(fmt::format("{} {}\n{}", compiler.version(), architecture, source));
    std::optional<std::string> image = cache.find(key);
    const bool was_cached = image.has_value();
    if (!image) {
      image = compiler.loadable(source, architecture).code;
      cache.store(key, *image);
      cache.trim();
    }
    const Driver& driver = context.driver;
    const auto entered = context.enter();
    Handle handle = nullptr;
    driver.load_module(&handle, image->c_str());
    Loaded loaded{context.own(handle, driver.unload_module), std::vector<Handle>(functions), was_cached};
    for (std::size_t k = 0; k < functions; ++k)
      driver.get_function(&loaded.functions[k], handle, gpu::function_name(k).c_str());
    return loaded;
  }

  Loaded load(const ir::Native& native, std::size_t results) const {
    const std::optional<std::string> source = gpu::rewriter().as_cuda(native, results);
    if (!source) refuse("{}, so it runs only on opencl", native.reason);
    try {
      return load(*source, 1);
    } catch (const gpu::Nvrtc::BuildError& error) {
      refuse("{}; and as written it needs more of OpenCL C than cuda has, so run it on opencl. {}", native.reason,
             error.what());
    }
  }

  std::shared_ptr<Memory> memory;
  const Context& context = memory->context;
  int architecture = 10 * context.attribute(Driver::capability_major) + context.attribute(Driver::capability_minor);
  gpu::Nvrtc compiler = gpu::Nvrtc::find({{context.driver.version(), architecture}});
  KernelCache cache;
};

class Code final : public runtime::Code {
 public:
  Code(const Gpu& on, const compiler::Plan& plan)
      : gpu_(on),
        kernels_{gpu::translate(plan, gpu::cuda_c, gpu::for_gpus), gpu::ByWidth<Loaded>([this](gpu::Width width) {
                   return gpu_.load(kernels_.module.source(width), kernels_.module.functions);
                 })} {
    kernels_.cublas_files = on.compiler.cublas_files();
    for (const compiler::Kernel& kernel : plan.kernels) {
      if (const auto* native = std::get_if<ir::Native>(&kernel.collective))
        kernels_.natives[&kernel] = on.load(*native, kernel.results.size());
    }
  }

  std::unique_ptr<runtime::Queue> open_queue() const override {
    return std::make_unique<Queue>(*gpu_.memory, kernels_);
  }
  std::size_t compiled() const override { return was_cached_ ? 0 : kernels_.module.scripts.size(); }
  std::optional<std::string> listing(std::string_view form) const override {
    const std::string source = kernels_.module.source(gpu::Width::narrow);
    if (form == "ptx") return gpu_.compiler.ptx(source, gpu_.architecture).code;
    return form == "cuda" ? std::optional(source) : std::nullopt;
  }

 private:
  const Gpu& gpu_;
  Kernels kernels_;
  bool was_cached_ = kernels_.code[gpu::Width::narrow].was_cached;
};

class Device final : public runtime::Device {
 public:
  explicit Device(const runtime::Request& request) : gpu_(request) {}

  std::string describe() const override {
    return fmt::format("{}, sm_{}, {} multiprocessors, NVRTC {}", gpu_.context.name(), gpu_.architecture,
                       gpu_.context.attribute(Driver::multiprocessor_count), gpu_.compiler.version());
  }
  std::optional<std::size_t> memory() const override {
    const auto entered = gpu_.context.enter();
    std::size_t free = 0;
    std::size_t total = 0;
    gpu_.context.driver.get_memory(&free, &total);
    return free / 4 * 3;  // The rest is for the kernels' own needs.
  }
  DeviceMemory* own_memory() const override { return gpu_.memory.get(); }
  bool runs_opencl_c() const override { return true; }
  compiler::Machine machine() const override { return gpu::for_gpus.machine(); }
  std::unique_ptr<runtime::Code> compile(const compiler::Plan& plan) override {
    return std::make_unique<Code>(gpu_, plan);
  }

 private:
  Gpu gpu_;
};

}  // namespace
}  // namespace weft::cuda

int weft_count_devices() {
  int count = 0;
  weft::cuda::Driver().count_devices(&count);
  return count;
}

void weft_identify_device(int number, std::string& identity) { identity = weft::cuda::Driver().uuid_of(number); }

void weft_open_device(const weft::runtime::Request& request, std::unique_ptr<weft::runtime::Device>& device) {
  device = std::make_unique<weft::cuda::Device>(request);
}
