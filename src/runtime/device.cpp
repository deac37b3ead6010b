#include "runtime/device.hpp"

#include "base/errors.hpp"
#include "base/memory.hpp"

namespace weft::runtime {
namespace {

class PlainQueue final : public HostQueue {
 public:
  explicit PlainQueue(const HostCode& code) : code_(code) {}

  void launch(std::size_t kernel, const ir::Frame& frame) override { code_.launch(kernel, frame); }

 private:
  const HostCode& code_;
};

}  // namespace

std::shared_ptr<std::byte> HostQueue::allocate(std::size_t bytes) { return weft::allocate(bytes); }

void Queue::launch_in_bands(std::span<const compiler::Step> /*steps*/, const ir::Frame& /*frame*/) {
  bug("this device is given a band");
}

bool Code::run_nest(std::size_t /*nest*/, const ir::Frame& /*frame*/, std::int64_t /*begin*/, std::int64_t /*end*/,
                    const std::stop_token& /*stop*/, const CheckReporter& /*report*/) const {
  bug("this device is given a loop nest");
}

std::unique_ptr<Queue> HostCode::open_queue() const { return std::make_unique<PlainQueue>(*this); }

}  // namespace weft::runtime
