#include "runtime/estimate.hpp"

#include <algorithm>

#include "base/memory.hpp"
#include "runtime/ranges/part_geometry.hpp"

namespace weft::runtime {
namespace {

// Work that takes a few seconds. More is done in ranges, so that its progress shows and it can be stopped.
constexpr double long_cost = 1e11;
// Finding the spare memory takes longer than a run on fewer bytes than this.
constexpr double surely_spare_bytes = 16 << 20;

class Estimator {
 public:
  explicit Estimator(const PreparedPlan& prepared) : prepared_(prepared), program_(prepared.plan.program) {}

  Estimate operator()(const std::vector<Argument>& arguments, DeviceMemory* memory) {
    Ports ports{.device_memory = memory};
    prepared_.binder.bind(arguments, frame_, ports);
    add(prepared_.plan.steps, bytes_in(prepared_.binder.given()));
    for (const ir::Output& output : program_.outputs) estimate_.output_bytes.push_back(bytes_in({&output.array, 1}));
    estimate_.array_bytes.resize(program_.arrays.size());
    for (const compiler::Step& step : prepared_.plan.steps) {
      for (const ir::ArrayId array : step.reads) estimate_.array_bytes[slot(array)] = bytes_in({&array, 1});
    }
    return std::move(estimate_);
  }

 private:
  double bytes_in(std::span<const ir::ArrayId> arrays) const {
    double bytes = 0;
    for (const ir::ArrayId array : arrays)
      bytes +=
          static_cast<double>(size_of(program_[array].type)) * volume_of(program_.graph, program_[array].shape, frame_);
    return bytes;
  }

  // Gives the bytes that are held after the steps. Memory that is passed on is counted only where it is first taken.
  double add(std::span<const compiler::Step> steps, double held) {
    for (const compiler::Step& step : steps) {
      if (const auto* let = std::get_if<ir::Let>(&step.action); let != nullptr && step.reads.empty())
        frame_.variables[slot(let->variable)] = prepared_.host_code.at(&step).run(frame_, {}, registers_)[0];
      if (const auto* copy = std::get_if<compiler::Copy>(&step.action)) held += bytes_in({&copy->to, 1});
      if (const auto* launch = std::get_if<compiler::Launch>(&step.action)) {
        const compiler::Kernel& kernel = prepared_.plan.kernels[launch->kernel];
        estimate_.cost += base_of(kernel) && kernel.stages.empty() ? 0 : cost_of(program_, kernel, frame_);
        held += base_of(kernel) ? 0 : bytes_in(kernel.results);
      }
      if (const auto* factorise = std::get_if<compiler::Factorise>(&step.action)) held += bytes_in(factorise->results);
      estimate_.has_loop = estimate_.has_loop || std::holds_alternative<compiler::Loop>(step.action);
      const double before = held;
      for (const compiler::Block& block : blocks_of(step)) held = add(block.steps, before - bytes_in(block.unused));
      estimate_.bytes = std::max(estimate_.bytes, held);
      held -= bytes_in(step.last_uses);
    }
    return held;
  }

  const PreparedPlan& prepared_;
  const ir::Program& program_;
  ir::Frame frame_;
  std::vector<ir::Bits> registers_;
  Estimate estimate_;
};

}  // namespace

Estimate estimate(const PreparedPlan& prepared, const std::vector<Argument>& arguments, DeviceMemory* memory) {
  return Estimator(prepared)(arguments, memory);
}

bool has_independent_ranges(const PreparedPlan& prepared, const Estimate& estimate) {
  constexpr double large_bytes = 1 << 20;
  const compiler::Plan& plan = prepared.plan;
  return std::ranges::all_of(plan.steps, [&](const compiler::Step& step) {
    const auto* const launch = std::get_if<compiler::Launch>(&step.action);
    const bool splits = launch != nullptr && find_split(plan.program, plan.kernels[launch->kernel]).join != Join::none;
    return blocks_of(step).empty() && std::ranges::all_of(step.reads, [&](ir::ArrayId array) {
             return estimate.array_bytes[slot(array)] <= large_bytes ||
                    (splits && std::ranges::count(prepared.binder.given(), array) > 0);
           });
  });
}

PlacementChoice choose_placement(const Estimate& whole, const Device& device, std::size_t held, bool is_watched) {
  const bool is_large = whole.bytes > surely_spare_bytes;
  const bool streams = is_large && whole.bytes > static_cast<double>(held + spare_memory());
  const bool overflows_device = whole.bytes > static_cast<double>(device.memory().value_or(~std::size_t{0}));
  return {streams, streams || overflows_device || (is_watched && whole.cost > long_cost)};
}

}  // namespace weft::runtime
