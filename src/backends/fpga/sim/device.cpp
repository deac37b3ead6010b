// The fpga-sim device: a design's cores, run cycle by cycle in Verilator's models of them.
#include "runtime/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <mutex>

#include "backends/fpga/codegen/describe.hpp"
#include "backends/fpga/codegen/host.hpp"
#include "backends/fpga/codegen/settings.hpp"
#include "backends/fpga/sim/bus.hpp"
#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/memory.hpp"

namespace weft::fpga {
namespace {

class Code final : public runtime::HostCode {
 public:
  Code(const compiler::Plan& plan, const Settings& settings, const Verilator& verilator, const DeviceOptions& options)
      : settings_(settings), design_(make_design(plan, settings.chip)), host_(design_, Host::Share::own, options) {
    const ir::Graph& graph = design_.program.graph;
    for (const Part* part : modules_of(design_)) {
      numbers_.emplace(part->module, modules_.size());
      modules_.push_back({write_verilog(graph, *part->core, Module::name), ports_of(graph, *part->core)});
    }
    simulator_ = verilator.build(modules_);
  }

  void launch(std::size_t kernel, const ir::Frame& frame) const override {
    Arrays arrays(design_.program, frame);
    for (const Part& part : design_.parts[kernel]) part.core ? simulate(part, arrays) : host_.run(part, arrays);
  }

  std::size_t compiled() const override {
    const auto has_core = [](const Part& part) { return part.core.has_value(); };
    const auto is_built = [&](const auto& parts) {
      return !simulator_.was_cached && std::ranges::any_of(parts, has_core);
    };
    return std::min(design_.parts.size(), std::ranges::count_if(design_.parts, is_built) + host_.compiled());
  }

  std::optional<std::string> listing(std::string_view form) const override {
    if (form == "plan") return describe(design_);
    return form == "verilog" ? std::optional(list_verilog(design_)) : std::nullopt;
  }

 private:
  void simulate(const Part& part, Arrays& arrays) const {
    const Core& core = *part.core;
    const std::vector<ir::ArrayId>& results = core.stages.back().results;
    arrays.provide(results);
    const std::optional<ir::Point> box = arrays.box_of(core);
    if (!box) return;

    Traffic traffic = traffic_for(design_.program, core, arrays.frame(), *box);
    std::unique_ptr<Model> model = take_model(numbers_.at(part.module));
    const Counts counts = drive(*model, core, traffic, settings_.stalls);
    for_each_output(core, *box, [&](const ir::Point& position, std::size_t result, std::size_t offset) {
      std::memcpy(arrays.element(results[result], position), &traffic.output.bytes[offset],
                  size_of(design_.program[results[result]].type));
    });

    const std::lock_guard lock(mutex_);
    idle_.emplace(numbers_.at(part.module), std::move(model));
    if (settings_.log) log(part, *box, counts);
  }

  std::unique_ptr<Model> take_model(std::size_t module) const {
    const std::lock_guard lock(mutex_);
    if (auto idle = idle_.extract(module)) return std::move(idle.mapped());
    return std::make_unique<Model>(simulator_.entries[module], modules_[module].ports);
  }

  void log(const Part& part, const ir::Point& box, const Counts& counts) const {
    std::int64_t elements = 1;
    for (const std::size_t axis : part.core->axes) elements *= box[axis];
    const std::string line =
        fmt::format("{} elements {} passes {} cycles {}\n", part.label, elements, counts.passes, counts.cycles);
    if (!(std::ofstream(*settings_.log, std::ios::app) << line << std::flush))
      fail("cannot write to {}, which WEFT_FPGA_LOG names", *settings_.log);
  }

  const Settings& settings_;
  Design design_;
  Host host_;
  std::vector<Module> modules_;
  std::map<std::string, std::size_t> numbers_;  // Indices into `modules_`, by label.
  Simulator simulator_;
  mutable std::mutex mutex_;
  mutable std::multimap<std::size_t, std::unique_ptr<Model>> idle_;  // By module.
};

class Device final : public runtime::Device {
 public:
  explicit Device(const DeviceOptions& options) : options_(options), settings_(read_settings()), verilator_(options) {}

  std::string describe() const override {
    return fmt::format("a simulation by {}, not a board; {} lane{}, tables of {} rows", verilator_.name(),
                       settings_.chip.lanes, settings_.chip.lanes == 1 ? "" : "s", settings_.chip.depth);
  }

  compiler::Machine machine() const override { return fpga::machine(); }

  std::unique_ptr<runtime::Code> compile(const compiler::Plan& plan) override {
    return std::make_unique<Code>(plan, settings_, verilator_, options_);
  }

 private:
  DeviceOptions options_;
  Settings settings_;
  Verilator verilator_;
};

}  // namespace
}  // namespace weft::fpga

void weft_open_device(const weft::runtime::Request& request, std::unique_ptr<weft::runtime::Device>& device) {
  device = std::make_unique<weft::fpga::Device>(request.options);
}
