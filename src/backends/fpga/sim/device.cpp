// The fpga-sim device: a program's design, run cycle by cycle in Verilator's model of it.
#include "runtime/device.hpp"

#include <fmt/format.h>

#include <mutex>

#include "backends/fpga/design/describe.hpp"
#include "backends/fpga/sim/host.hpp"
#include "runtime/autonomous.hpp"

namespace weft::fpga {
namespace {

class Code final : public runtime::AutonomousCode {
 public:
  Code(const compiler::Plan& plan, const Settings& settings, const Verilator& verilator)
      : settings_(settings),
        kernels_(plan.kernels.size()),
        design_(make_design(plan, settings.chip)),
        simulator_(verilator.build(write_design(design_, "top"), ports_of(design_))) {}

  // Boards that a run has left by an error are not used again.
  std::vector<std::string> run_plan(runtime::ArrayStore& arrays, const std::stop_token& stop,
                                    const runtime::Observers& observers) const override {
    std::unique_ptr<Boards> boards = take_boards();
    boards->begin(stop);
    std::vector<std::string> warnings = run_on(*boards, design_, settings_, arrays, observers);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(boards));
    return warnings;
  }

  std::size_t compiled() const override { return simulator_.was_cached ? 0 : kernels_; }

  std::optional<std::string> listing(std::string_view form) const override {
    if (form == "plan") return describe(design_, settings_.links);
    return form == "verilog" ? std::optional(list_verilog(design_)) : std::nullopt;
  }

 private:
  std::unique_ptr<Boards> take_boards() const {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<Boards>(simulator_, settings_);
    std::unique_ptr<Boards> boards = std::move(idle_.back());
    idle_.pop_back();
    return boards;
  }

  const Settings& settings_;
  std::size_t kernels_;
  Design design_;
  Simulator simulator_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Boards>> idle_;
};

class Device final : public runtime::Device {
 public:
  Device(const DeviceOptions& options, int ring) : settings_(read_settings(ring)), verilator_(options) {}

  std::string describe() const override {
    const Chip& chip = settings_.chip;
    return fmt::format("a simulation by {}, not a board; {}{} lane{}, a memory of {} elements", verilator_.name(),
                       chip.ring > 1 ? fmt::format("a ring of {}, ", chip.ring) : "", chip.lanes,
                       chip.lanes == 1 ? "" : "s", chip.memory);
  }

  compiler::Machine machine() const override { return fpga::machine(); }

  // An element takes a word whatever its type, and a sort or a scan needs arrays of its own. So this counts one byte
  // for a word, and larger jobs go in chunks.
  std::optional<std::size_t> memory() const override { return settings_.chip.memory; }

  std::unique_ptr<runtime::Code> compile(const compiler::Plan& plan) override {
    return std::make_unique<Code>(plan, settings_, verilator_);
  }

 private:
  Settings settings_;
  Verilator verilator_;
};

}  // namespace
}  // namespace weft::fpga

void weft_open_device(const weft::runtime::Request& request, std::unique_ptr<weft::runtime::Device>& device) {
  weft_open_linked_devices(request, 1, device);
}

void weft_open_linked_devices(const weft::runtime::Request& request, int count,
                              std::unique_ptr<weft::runtime::Device>& device) {
  device = std::make_unique<weft::fpga::Device>(request.options, count);
}
