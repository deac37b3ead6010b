// The CPU device. codegen/ turns each stage into a vector function; run/ drives those over tiles and threads.
#include "runtime/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "backends/cpu/codegen/jit.hpp"
#include "backends/cpu/run/bands.hpp"
#include "backends/cpu/run/compiled_nest.hpp"
#include "backends/cpu/run/wavefront.hpp"
#include "base/fork.hpp"
#include "base/kernel_cache.hpp"

namespace weft::cpu {
namespace {

constexpr double always_parallel = std::numeric_limits<double>::infinity();

// A function on its way to machine code: a stage of a kernel or, with no stage, a nest.
struct Unit {
  std::size_t number;
  std::optional<std::size_t> stage;
  std::unique_ptr<Translation> translation;
  std::string object_code;
  bool was_cached = true;
};

class Queue final : public runtime::HostQueue {
 public:
  Queue(const compiler::Plan& plan, std::span<const CompiledKernel> kernels, Workers& workers)
      : plan_(plan), kernels_(kernels), workers_(workers), own_(plan.schedule.wavefronts, workers) {}

  void launch(std::size_t kernel, const ir::Frame& frame) override { wavefront_->launch(kernels_[kernel], frame); }

  void launch_in_bands(std::span<const compiler::Step> steps, const ir::Frame& frame) override {
    finish();
    std::vector<const CompiledKernel*> kernels;
    for (const compiler::Step& step : steps)
      kernels.push_back(&kernels_[std::get<compiler::Launch>(step.action).kernel]);
    cpu::launch_in_bands(*band_from(plan_, steps[0]), kernels, frame, workers_);
  }

  void copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) override {
    finish();
    workers_.copy(to + offset, from, bytes);
  }

  void finish() override { wavefront_->finish(); }
  void join(runtime::Backlog& backlog) override { wavefront_ = &static_cast<Wavefront&>(backlog); }

 private:
  const compiler::Plan& plan_;
  std::span<const CompiledKernel> kernels_;
  Workers& workers_;
  Wavefront own_;
  Wavefront* wavefront_ = &own_;
};

class Code final : public runtime::Code {
 public:
  Code(const compiler::Plan& plan, const Target& target, const compiler::Processor& processor, const KernelCache& cache,
       Workers& workers)
      : plan_(plan), target_(target), workers_(workers) {
    for (std::size_t kernel = 0; kernel < plan.kernels.size(); ++kernel) kernels_.emplace_back(plan, kernel, processor);
    for (const compiler::LoopNest& nest : plan.nests) nests_.push_back({nest});
    std::vector<Unit> units = list_units();
    workers.for_each(std::ssize(units), always_parallel, [&](std::int64_t k) {
      Unit& unit = units[k];
      if (unit.stage) {
        unit.translation = translate(unit, kernels_[unit.number].stages[*unit.stage].signature);
      } else {
        unit.translation = translate(unit, nests_[unit.number].signature);
      }
    });

    // Stages that differ only in their arrays are one function.
    std::map<std::string, Unit*> first_with_key;
    std::vector<Unit*> distinct;
    for (Unit& unit : units) {
      if (first_with_key.emplace(unit.translation->key(), &unit).second) distinct.push_back(&unit);
    }
    workers.for_each(std::ssize(distinct), always_parallel, [&](std::int64_t k) { build(*distinct[k], cache); });
    for (const Unit* unit : distinct) linked_.add(unit->object_code);

    std::set<std::pair<std::size_t, bool>> compiled;
    for (const Unit& unit : units) {
      (unit.stage ? kernels_[unit.number].stages[*unit.stage].function : nests_[unit.number].function) =
          linked_.find(unit.translation->key());
      if (!first_with_key.at(unit.translation->key())->was_cached)
        compiled.emplace(unit.number, unit.stage.has_value());
    }
    compiled_ = compiled.size();
    if (compiled_ > 0) cache.trim();
  }

  std::unique_ptr<runtime::Queue> open_queue() const override {
    return std::make_unique<Queue>(plan_, kernels_, workers_);
  }

  bool run_nest(std::size_t nest, const ir::Frame& frame, std::int64_t begin, std::int64_t end,
                const std::stop_token& stop, const runtime::CheckReporter& report) const override {
    return nests_[nest].run(frame, begin, end, stop, report);
  }

  std::size_t compiled() const override { return compiled_; }

  std::optional<std::string> listing(std::string_view form) const override {
    if (form != "llvm" && form != "asm") return std::nullopt;
    const auto delay = delay_forks();
    std::string text;
    for (const Unit& unit : list_units()) {
      Signature of_stage;
      NestSignature of_nest;
      const std::unique_ptr<Translation> translation =
          unit.stage ? translate(unit, of_stage) : translate(unit, of_nest);
      text += fmt::format("{} {}\n{}\n", form == "llvm" ? ';' : '#',
                          unit.stage ? fmt::format("kernel {}, stage {}", unit.number, *unit.stage)
                                     : fmt::format("native loop {}", unit.number),
                          form == "llvm" ? translation->llvm_text() : translation->assembly());
    }
    return text;
  }

 private:
  std::vector<Unit> list_units() const {
    std::vector<Unit> units;
    for (std::size_t kernel = 0; kernel < plan_.kernels.size(); ++kernel) {
      if (plan_.kernels[kernel].is_in_nest) continue;
      for (std::size_t stage = 0; stage < plan_.kernels[kernel].stages.size(); ++stage)
        units.push_back({kernel, stage});
    }
    for (std::size_t nest = 0; nest < plan_.nests.size(); ++nest) units.push_back({nest});
    return units;
  }

  std::unique_ptr<Translation> translate(const Unit& unit, Signature& signature) const {
    const std::size_t stage = unit.stage.value_or(0);
    const FlatStage flat = flatten_stage(plan_.program, plan_.kernels[unit.number], stage,
                                         plan_.schedule.kernels[unit.number].layouts[stage]);
    signature = flat.signature;
    return std::make_unique<Translation>(flat, target_);
  }

  std::unique_ptr<Translation> translate(const Unit& unit, NestSignature& signature) const {
    return std::make_unique<Translation>(plan_.program, plan_.nests[unit.number], target_, signature);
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
  std::vector<CompiledNest> nests_;
  LinkedCode linked_;
  std::size_t compiled_ = 0;
};

class Device final : public runtime::Device {
 public:
  explicit Device(const DeviceOptions& options)
      : target_(host_target(options.vector_bits)),
        processor_(describe_host(target_)),
        cache_(options.cache),
        workers_(options.threads) {}

  std::string describe() const override {
    return fmt::format("{}, {}-bit vectors, {} thread{}", target_.processor, target_.vector_bits, workers_.threads(),
                       workers_.threads() == 1 ? "" : "s");
  }

  compiler::Machine machine() const override {
    return {
        .nests = compiler::Nests::device, .multiplies_matrices = true, .fuses_updates = true, .processor = processor_};
  }

  std::unique_ptr<runtime::Backlog> open_backlog(const compiler::Wavefronts& sizes) override {
    return std::make_unique<Wavefront>(sizes, workers_);
  }

  std::unique_ptr<runtime::Code> compile(const compiler::Plan& plan) override {
    const auto delay = delay_forks();  // LLVM's locks.
    return std::make_unique<Code>(plan, target_, processor_, cache_, workers_);
  }

 private:
  Target target_;
  compiler::Processor processor_;
  KernelCache cache_;
  Workers workers_;
};

}  // namespace
}  // namespace weft::cpu

void weft_open_device(const weft::runtime::Request& request, std::unique_ptr<weft::runtime::Device>& device) {
  const auto delay = weft::delay_forks();
  device = std::make_unique<weft::cpu::Device>(request.options);
}
