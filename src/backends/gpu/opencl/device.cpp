// The OpenCL device. All of a plan's kernels are one program, since each build has a high fixed cost.
#include <algorithm>
#include <array>
#include <bit>

#include "backends/gpu/opencl/program.hpp"
#include "backends/gpu/opencl/queue.hpp"
#include "base/environment.hpp"
#include "base/errors.hpp"

namespace weft::opencl {
namespace {

bool is_processor(cl_device_id device) {
  return property<cl_device_type>(device, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU;
}

gpu::Schedule schedule_for(cl_device_id device) {
  const std::string word = environment("WEFT_OPENCL_SCHEDULE").value_or(is_processor(device) ? "cpu" : "gpu");
  if (word != "cpu" && word != "gpu") refuse("WEFT_OPENCL_SCHEDULE must be cpu or gpu, not '{}'", word);
  const gpu::Schedule wanted = word == "cpu" ? gpu::for_processors : gpu::for_gpus;
  const std::size_t threads = std::bit_floor(property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  return {static_cast<int>(std::min<std::size_t>(wanted.threads, threads)),
          std::min(wanted.local_bytes, property<cl_long>(device, CL_DEVICE_LOCAL_MEM_SIZE)),
          std::min(wanted.max_arguments,
                   property<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE) / sizeof(std::int64_t))};
}

const gpu::Dialect& dialect_for(cl_device_id device) {
  const bool has_own = text_property(device, CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos;
  const std::string word = environment("WEFT_OPENCL_FLOAT64").value_or("own");
  if (word != "own" && word != "software") refuse("WEFT_OPENCL_FLOAT64 must be own or software, not '{}'", word);
  return has_own && word == "own" ? gpu::opencl_c : gpu::opencl_c_with_soft_float64;
}

class Code final : public runtime::Code {
 public:
  Code(Memory& memory, const KernelCache& cache, const compiler::Plan& plan, gpu::Module module)
      : memory_(memory),
        module_(std::move(module)),
        code_([&cache, this](gpu::Width width) { return build(memory_.context, cache, module_.source(width)); }) {
    for (const compiler::Kernel& kernel : plan.kernels) {
      const auto* const native = std::get_if<ir::Native>(&kernel.collective);
      if (native == nullptr) continue;
      // A processor runs it in this process's own memory.
      auto checked = is_processor(memory.context.device) ? gpu::rewriter().with_checks(*native) : std::nullopt;
      natives_[&kernel] = {build(memory.context, cache, checked ? checked->text : native->source).handle, checked};
    }
  }

  std::unique_ptr<runtime::Queue> open_queue() const override {
    return std::make_unique<Queue>(memory_, module_, code_, natives_);
  }
  std::size_t compiled() const override { return was_cached_ ? 0 : module_.scripts.size(); }
  std::optional<std::string> listing(std::string_view form) const override {
    return form == "opencl" ? std::optional(module_.source(module_.schedule.usual_width())) : std::nullopt;
  }

 private:
  Memory& memory_;
  gpu::Module module_;
  gpu::ByWidth<Program> code_;
  bool was_cached_ = code_[module_.schedule.usual_width()].was_cached;
  Natives natives_;
};

class Device final : public runtime::Device {
 public:
  Device(int number, cl_device_id device, const DeviceOptions& options)
      : memory_(Memory::of(number, device)),
        schedule_(schedule_for(device)),
        dialect_(dialect_for(device)),
        cache_(options.cache) {}

  std::string describe() const override {
    return fmt::format("{}, {} compute units, {} schedule{}", context_.name,
                       property<cl_uint>(context_.device, CL_DEVICE_MAX_COMPUTE_UNITS),
                       schedule_.is_serial() ? "CPU" : "GPU", dialect_.has_soft_float64 ? ", float64 in software" : "");
  }
  // Reports the largest single allocation, which is commonly a quarter of the device's memory.
  std::optional<std::size_t> memory() const override {
    return property<cl_ulong>(context_.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  }
  DeviceMemory* own_memory() const override { return memory_.get(); }
  bool runs_opencl_c() const override { return true; }
  compiler::Machine machine() const override { return schedule_.machine(); }
  std::unique_ptr<runtime::Code> compile(const compiler::Plan& plan) override {
    return std::make_unique<Code>(*memory_, cache_, plan, gpu::translate(plan, dialect_, schedule_));
  }

 private:
  std::shared_ptr<Memory> memory_;
  const Context& context_ = memory_->context;
  gpu::Schedule schedule_;
  const gpu::Dialect& dialect_;
  KernelCache cache_;
};

}  // namespace
}  // namespace weft::opencl

int weft_count_devices() { return static_cast<int>(weft::opencl::all_devices().size()); }

void weft_identify_device(int number, std::string& identity) {
  using namespace weft::opencl;
  cl_device_id device = all_devices().at(number);
  if (text_property(device, CL_DEVICE_EXTENSIONS).find("cl_khr_device_uuid") == std::string::npos) return;
  const auto uuid = property<std::array<char, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR);
  identity.assign(uuid.begin(), uuid.end());
}

void weft_open_device(const weft::runtime::Request& request, std::unique_ptr<weft::runtime::Device>& device) {
  const std::vector<cl_device_id> devices = weft::opencl::all_devices();
  const int number = request.number.value_or(0);
  if (number >= std::ssize(devices))
    weft::refuse("there is no device 'opencl:{}'; the last is opencl:{}", number, devices.size() - 1);
  device = std::make_unique<weft::opencl::Device>(number, devices[number], request.options);
}
