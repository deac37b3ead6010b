#include "runtime/device.hpp"

#include "base/errors.hpp"
#include "base/memory.hpp"

namespace weft::runtime {
namespace {

class HostQueue final : public Queue {
 public:
  explicit HostQueue(const HostCode& code) : code_(code) {}

  bool uses_host_memory() const override { return true; }
  std::shared_ptr<std::byte> allocate(std::size_t bytes) override { return weft::allocate(bytes); }
  void upload(std::byte* to, const std::byte* from, std::size_t bytes) override { copy(to, 0, from, bytes); }
  void download(std::byte* to, const std::byte* from, std::size_t offset, std::size_t bytes) override {
    copy(to, 0, from + offset, bytes);
  }
  void copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) override {
    code_.copy(to + offset, from, bytes);
  }
  void launch(std::size_t kernel, const ir::Frame& frame) override { code_.launch(kernel, frame); }
  void launch_in_bands(std::span<const compiler::Step> steps, const ir::Frame& frame) override {
    code_.launch_in_bands(steps, frame);
  }
  void finish() override {}

 private:
  const HostCode& code_;
};

}  // namespace

void Queue::launch_in_bands(std::span<const compiler::Step> /*steps*/, const ir::Frame& /*frame*/) {
  bug("this device is given a band");
}

void HostCode::launch_in_bands(std::span<const compiler::Step> /*steps*/, const ir::Frame& /*frame*/) const {
  bug("this device is given a band");
}

bool Code::run_nest(std::size_t /*nest*/, const ir::Frame& /*frame*/, std::int64_t /*begin*/, std::int64_t /*end*/,
                    const std::stop_token& /*stop*/, const CheckReporter& /*report*/) const {
  bug("this device is given a loop nest");
}

std::unique_ptr<Queue> HostCode::open_queue() const { return std::make_unique<HostQueue>(*this); }

}  // namespace weft::runtime
