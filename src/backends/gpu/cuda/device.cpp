// The CUDA device: NVRTC builds all of a plan's kernels as one module, and the driver runs them.
#include "backends/gpu/codegen/nvrtc.hpp"
#include "backends/gpu/cuda/queue.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/kernel_cache.hpp"

namespace weft::cuda {
namespace {

struct Gpu {
  Context context;
  gpu::Nvrtc compiler;
  KernelCache cache;

  int architecture() const {
    return 10 * context.attribute(Driver::capability_major) + context.attribute(Driver::capability_minor);
  }
};

class Code final : public runtime::Code {
 public:
  Code(const Gpu& on, const compiler::Plan& plan)
      : gpu_(on), module_(gpu::translate(plan, gpu::cuda_c, gpu::for_gpus)) {
    const std::string key =
        "cuda_" + fingerprint(fmt::format("{} {}\n{}", on.compiler.version(), on.architecture(), module_.source));
    std::optional<std::string> image = on.cache.find(key);
    was_cached_ = image.has_value();
    if (!image) {
      image = on.compiler.loadable(module_.source, on.architecture()).code;
      on.cache.store(key, *image);
      on.cache.trim();
    }
    const Driver& driver = on.context.driver;
    const auto entered = on.context.enter();
    Handle handle = nullptr;
    driver.load_module(&handle, image->c_str());
    loaded_ = on.context.own(handle, [&driver](Handle each) { driver.unload_module.status_of(each); });
    functions_.resize(module_.functions);
    for (std::size_t k = 0; k < functions_.size(); ++k)
      driver.get_function(&functions_[k], handle, gpu::function_name(k).c_str());
  }

  std::unique_ptr<runtime::Queue> open_queue() const override {
    return std::make_unique<Queue>(gpu_.context, module_, functions_);
  }
  std::size_t compiled() const override { return was_cached_ ? 0 : module_.scripts.size(); }
  std::optional<std::string> listing(std::string_view form) const override {
    if (form == "ptx") return gpu_.compiler.ptx(module_.source, gpu_.architecture()).code;
    return form == "cuda" ? std::optional(module_.source) : std::nullopt;
  }

 private:
  const Gpu& gpu_;
  gpu::Module module_;
  std::shared_ptr<void> loaded_;
  std::vector<Handle> functions_;
  bool was_cached_ = false;
};

class Device final : public runtime::Device {
 public:
  explicit Device(const runtime::Request& request)
      : gpu_{Context(request.number.value_or(0)), {}, KernelCache(request.options.cache)} {}

  std::string describe() const override {
    return fmt::format("{}, sm_{}, {} multiprocessors, NVRTC {}", gpu_.context.name(), gpu_.architecture(),
                       gpu_.context.attribute(Driver::multiprocessor_count), gpu_.compiler.version());
  }
  std::optional<std::size_t> memory() const override {
    const auto entered = gpu_.context.enter();
    std::size_t free = 0;
    std::size_t total = 0;
    gpu_.context.driver.get_memory(&free, &total);
    return free / 4 * 3;  // The rest is for the kernels' own needs.
  }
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
