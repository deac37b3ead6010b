// The CPU device. codegen/ turns each stage into a vector function; run/ drives those over tiles and threads.
#include "runtime/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "backends/cpu/codegen/jit.hpp"
#include "backends/cpu/run/launch.hpp"
#include "base/fork.hpp"
#include "base/kernel_cache.hpp"

namespace weft::cpu {
namespace {

constexpr double always_parallel = std::numeric_limits<double>::infinity();

// A stage on its way to machine code.
struct Unit {
  std::size_t kernel;
  std::size_t stage;
  std::unique_ptr<Translation> translation;
  std::string object_code;
  bool was_cached = true;
};

class Code final : public runtime::HostCode {
 public:
  Code(const compiler::Plan& plan, const Target& target, const KernelCache& cache, Workers& workers)
      : plan_(plan), target_(target), workers_(workers) {
    for (const compiler::Kernel& kernel : plan.kernels) kernels_.emplace_back(plan.program, kernel, target.vector_bits);
    std::vector<Unit> units = list_units();
    workers.for_each(std::ssize(units), always_parallel, [&](std::int64_t k) {
      const FlatStage flat = flat_stage_of(units[k]);
      kernels_[units[k].kernel].stages[units[k].stage].signature = flat.signature;
      units[k].translation = std::make_unique<Translation>(flat, target);
    });

    // Stages that differ only in their arrays are one function.
    std::map<std::string, Unit*> first_with_key;
    std::vector<Unit*> distinct;
    for (Unit& unit : units) {
      if (first_with_key.emplace(unit.translation->key(), &unit).second) distinct.push_back(&unit);
    }
    workers.for_each(std::ssize(distinct), always_parallel, [&](std::int64_t k) { build(*distinct[k], cache); });
    for (const Unit* unit : distinct) linked_.add(unit->object_code);

    std::set<std::size_t> compiled;
    for (const Unit& unit : units) {
      kernels_[unit.kernel].stages[unit.stage].function = linked_.find(unit.translation->key());
      if (!first_with_key.at(unit.translation->key())->was_cached) compiled.insert(unit.kernel);
    }
    compiled_ = compiled.size();
    if (compiled_ > 0) cache.trim();
  }

  void launch(std::size_t kernel, const ir::Frame& frame) const override {
    cpu::launch(kernels_[kernel], frame, workers_);
  }

  std::size_t compiled() const override { return compiled_; }

  std::optional<std::string> listing(std::string_view form) const override {
    if (form != "llvm" && form != "asm") return std::nullopt;
    const auto delay = delay_forks();
    std::string text;
    for (const Unit& unit : list_units()) {
      Translation translation(flat_stage_of(unit), target_);
      text += fmt::format("{} kernel {}, stage {}\n{}\n", form == "llvm" ? ';' : '#', unit.kernel, unit.stage,
                          form == "llvm" ? translation.llvm_text() : translation.assembly());
    }
    return text;
  }

 private:
  std::vector<Unit> list_units() const {
    std::vector<Unit> units;
    for (std::size_t kernel = 0; kernel < plan_.kernels.size(); ++kernel) {
      for (std::size_t stage = 0; stage < plan_.kernels[kernel].stages.size(); ++stage)
        units.push_back({kernel, stage});
    }
    return units;
  }

  FlatStage flat_stage_of(const Unit& unit) const {
    return flatten_stage(plan_.program, plan_.kernels[unit.kernel], unit.stage, target_);
  }

  static void build(Unit& unit, const KernelCache& cache) {
    std::optional<std::string> cached = cache.find(unit.translation->key());
    unit.was_cached = cached.has_value();
    unit.object_code = cached ? std::move(*cached) : unit.translation->object_code();
    if (!cached) cache.store(unit.translation->key(), unit.object_code);
  }

  const compiler::Plan& plan_;
  const Target& target_;
  Workers& workers_;
  std::vector<CompiledKernel> kernels_;
  LinkedCode linked_;
  std::size_t compiled_ = 0;
};

class Device final : public runtime::Device {
 public:
  explicit Device(const DeviceOptions& options)
      : target_(host_target(options.vector_bits)), cache_(options.cache), workers_(options.threads) {}

  std::string describe() const override {
    return fmt::format("{}, {}-bit vectors, {} thread{}", target_.processor, target_.vector_bits, workers_.threads(),
                       workers_.threads() == 1 ? "" : "s");
  }

  compiler::Machine machine() const override { return {}; }

  std::unique_ptr<runtime::Code> compile(const compiler::Plan& plan) override {
    const auto delay = delay_forks();  // LLVM's locks.
    return std::make_unique<Code>(plan, target_, cache_, workers_);
  }

 private:
  Target target_;
  KernelCache cache_;
  Workers workers_;
};

}  // namespace
}  // namespace weft::cpu

void weft_open_device(const weft::runtime::Request& request, std::unique_ptr<weft::runtime::Device>& device) {
  const auto delay = weft::delay_forks();
  device = std::make_unique<weft::cpu::Device>(request.options);
}
