// What a device module provides.
//
// A module is a shared library NAME.so in a devices folder (see loader.hpp) that defines `weft_open_device`.
// It must be built against the same Weft as the library that loads it.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/device_memory.hpp"
#include "compiler/machine.hpp"
#include "compiler/plan.hpp"
#include "ir/interpreter.hpp"
#include "weft/device.hpp"

namespace weft::runtime {

/// Where the arrays of a run lie.
class Memory {
 public:
  virtual ~Memory() = default;

  /// Throws RunError, naming the size, where there is not enough.
  virtual std::shared_ptr<std::byte> allocate(std::size_t bytes) = 0;
  virtual void copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) = 0;
  /// Waits for all work on it.
  virtual void finish() {}
};

/// Launches in host memory that a device has put off, so as to tile them together. The queues of several plans can
/// share one. The code and the memory of a launch must last until it is done or dropped.
class Backlog {
 public:
  virtual ~Backlog() = default;

  virtual void finish() = 0;
  /// Does all that reads or writes these bytes, and little else. The host may then read and write them.
  virtual void settle(std::span<const std::byte> bytes) = 0;
  /// Uses the time of a wait. It may return before the wait is over, or well after.
  virtual void work_while(const std::function<bool()>& is_waiting) = 0;
  virtual void drop() noexcept = 0;
};

/// Memory and work for one run at a time, in the order of the calls. A device with memory of its own gives handles in
/// place of addresses, which only it can read or offset.
class Queue : public Memory {
 public:
  /// If so, the caller's buffers are used in place.
  virtual bool uses_host_memory() const = 0;
  /// It may overtake earlier work, which must not touch the memory. `from` must stay as it is until `finish`.
  virtual void upload(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  /// Returns when the bytes are there.
  virtual void download(std::byte* to, const std::byte* from, std::size_t offset, std::size_t bytes) = 0;

  /// Computes the kernel's results, whose memory is in the frame. An update's result already holds its base.
  /// Even in host memory, they may not be there before `finish`.
  virtual void launch(std::size_t kernel, const ir::Frame& frame) = 0;
  /// The same for the launches of a compiler::Band, whose contracted arrays have no memory. Only a CPU is asked.
  virtual void launch_in_bands(std::span<const compiler::Step> steps, const ir::Frame& frame);
  virtual bool has_clock() const { return false; }
  /// Waits for the work that the function starts, and gives its seconds by that clock.
  virtual double time(const std::function<void()>& /*work*/) { return 0; }
  /// Between runs: from now on it puts its launches in that backlog, which is of its device and outlives it.
  virtual void join(Backlog& /*backlog*/) {}
};

/// For arrays in host memory.
class HostQueue : public Queue {
 public:
  bool uses_host_memory() const final { return true; }
  std::shared_ptr<std::byte> allocate(std::size_t bytes) final;
  void upload(std::byte* to, const std::byte* from, std::size_t bytes) final { copy(to, 0, from, bytes); }
  void download(std::byte* to, const std::byte* from, std::size_t offset, std::size_t bytes) final {
    copy(to, 0, from + offset, bytes);
  }
  void copy(std::byte* to, std::size_t offset, const std::byte* from, std::size_t bytes) override {
    std::copy_n(from, bytes, to + offset);
  }
};

using CheckReporter = std::function<void(const compiler::Check& check, std::span<const ir::Bits> details)>;

/// The kernels of one plan, ready to run.
class Code {
 public:
  virtual ~Code() = default;

  /// The code outlives the queue. Threads may use a queue each at once.
  virtual std::unique_ptr<Queue> open_queue() const = 0;
  /// Runs the iterations [begin, end) of one of the plan's nests, and gives whether the loop has stopped itself. Each
  /// check that fails goes to `report`, which may throw. After a stop it throws Cancelled.
  /// Only a device that runs nests needs this.
  virtual bool run_nest(std::size_t nest, const ir::Frame& frame, std::int64_t begin, std::int64_t end,
                        const std::stop_token& stop, const CheckReporter& report) const;
  /// How many kernels were not in the cache.
  virtual std::size_t compiled() const = 0;
  /// The code as text, if the device has a form of that name. The "plan" form is printed after the plan.
  virtual std::optional<std::string> listing(std::string_view form) const = 0;
};

/// For a device that works in host memory, and needs no queue of its own.
class HostCode : public Code {
 public:
  std::unique_ptr<Queue> open_queue() const final;
  /// Returns when the results are there. Threads may call it at once with frames of their own.
  virtual void launch(std::size_t kernel, const ir::Frame& frame) const = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual std::string describe() const = 0;
  /// The planner's description of this device.
  virtual compiler::Machine machine() const = 0;
  /// The bytes of arrays that it can hold now, if it has memory of its own.
  virtual std::optional<std::size_t> memory() const { return std::nullopt; }
  /// Where its queues' arrays lie, unless that is the host.
  virtual DeviceMemory* own_memory() const { return nullptr; }
  virtual bool runs_opencl_c() const { return false; }
  /// Null if it puts nothing off. The device outlives it.
  virtual std::unique_ptr<Backlog> open_backlog(const compiler::Wavefronts& /*sizes*/) { return nullptr; }
  /// The plan and the device outlive the code.
  virtual std::unique_ptr<Code> compile(const compiler::Plan& plan) = 0;
};

struct Request {
  DeviceOptions options;
  std::optional<int> number;  // The N of "NAME:N".
};

}  // namespace weft::runtime

/// Sets `device`, or throws an Error that says what is missing.
extern "C" void weft_open_device(const weft::runtime::Request& request, std::unique_ptr<weft::runtime::Device>& device);
/// A module for devices that are numbered defines this too. It may throw as well.
extern "C" int weft_count_devices();
/// It may also give a name for the hardware of one, which is the same in every process of the host, or else "".
extern "C" void weft_identify_device(int number, std::string& identity);
