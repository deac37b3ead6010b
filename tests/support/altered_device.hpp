// A real device that is made slow, faulty or small.
#pragma once

#include <functional>

#include "api/handles.hpp"
#include "runtime/device.hpp"

namespace weft::testing {

struct Alteration {
  /// Called after each launch, with the first extent of the kernel's result. It may wait, or throw.
  std::function<void(std::int64_t rows)> after_launch = [](std::int64_t) {};
  std::optional<std::size_t> memory{};
};

class AlteredDevice final : public runtime::Device {
 public:
  /// The named device must work in host memory.
  static weft::Device of(const std::string& name, Alteration alteration) {
    const weft::Device real(name, {.threads = 1});
    return api::Handles::with(real, std::make_shared<AlteredDevice>(api::Handles::of(real), std::move(alteration)));
  }

  AlteredDevice(std::shared_ptr<runtime::Device> real, Alteration alteration)
      : real_(std::move(real)), alteration_(std::move(alteration)) {}

  std::string describe() const override { return real_->describe(); }
  std::optional<std::size_t> memory() const override { return alteration_.memory; }
  compiler::Machine machine() const override { return real_->machine(); }
  std::unique_ptr<runtime::Code> compile(const compiler::Plan& plan) override {
    return std::make_unique<Code>(*this, plan);
  }

 private:
  class Code final : public runtime::HostCode {
   public:
    Code(const AlteredDevice& device, const compiler::Plan& plan)
        : alteration_(device.alteration_), plan_(plan), real_(device.real_->compile(plan)) {}

    std::size_t compiled() const override { return real_->compiled(); }
    std::optional<std::string> listing(std::string_view form) const override { return real_->listing(form); }
    bool run_nest(std::size_t nest, const ir::Frame& frame, std::int64_t begin, std::int64_t end,
                  const std::stop_token& stop, const runtime::CheckReporter& report) const override {
      return real_->run_nest(nest, frame, begin, end, stop, report);
    }
    void launch(std::size_t kernel, const ir::Frame& frame) const override {
      const std::unique_ptr<runtime::Queue> queue = real_->open_queue();
      queue->launch(kernel, frame);
      queue->finish();
      alteration_.after_launch(frame[plan_.kernels[kernel].results[0]].extents[0]);
    }

   private:
    const Alteration& alteration_;
    const compiler::Plan& plan_;
    std::unique_ptr<runtime::Code> real_;
  };

  std::shared_ptr<runtime::Device> real_;
  Alteration alteration_;
};

/// Small arrays then take the ways of large ones.
class WithTinyCaches final : public runtime::Device {
 public:
  static weft::Device of(const weft::Device& cpu) {
    return api::Handles::with(cpu, std::make_shared<WithTinyCaches>(api::Handles::of(cpu)));
  }

  explicit WithTinyCaches(std::shared_ptr<runtime::Device> real) : real_(std::move(real)) {}

  std::string describe() const override { return real_->describe(); }
  std::unique_ptr<runtime::Code> compile(const compiler::Plan& plan) override { return real_->compile(plan); }
  std::unique_ptr<runtime::Backlog> open_backlog(const compiler::Wavefronts& sizes) override {
    return real_->open_backlog(sizes);
  }
  compiler::Machine machine() const override {
    compiler::Machine machine = real_->machine();
    machine.processor->first_cache = 1 << 10;
    machine.processor->second_cache = 8 << 10;
    machine.processor->last_cache = 32 << 10;
    return machine;
  }

 private:
  std::shared_ptr<runtime::Device> real_;
};

}  // namespace weft::testing
