#include "compiler/schedule/find_bands.hpp"

#include <algorithm>
#include <set>

#include "compiler/cost_model.hpp"

namespace weft::compiler {
namespace {

constexpr std::ptrdiff_t max_band_steps = 32;

class BandFinder {
 public:
  BandFinder(Plan& plan, const Processor& processor)
      : plan_(plan), program_(plan.program), graph_(plan.program.graph), processor_(processor) {}

  void find_in(std::vector<Step>& steps) {
    auto done = steps.begin();  // Bands do not overlap.
    for (auto seed = steps.begin(); seed != steps.end(); seed = std::max(seed + 1, done)) {
      for (Block& block : blocks_of(*seed)) find_in(block.steps);
      if (!takes_rows_of(*seed)) continue;
      auto first = seed;
      auto end = seed + 1;
      while (end != steps.end() && end - first < max_band_steps && suit_a_band({first, end + 1})) ++end;
      while (first != done && end - first < max_band_steps && suit_a_band({first - 1, end})) --first;
      if (!reuse_rows({first, end})) continue;
      // What is not a launch reads no array, and a kernel has no effect, so none can tell the change of order.
      const auto launches = std::stable_partition(first, end, [&](const Step& step) { return !kernel_of(step); });
      plan_.schedule.kernels[std::get<Launch>(launches->action).kernel].band = band_of({launches, end});
      done = end;
    }
  }

 private:
  const Kernel* kernel_of(const Step& step) const {
    const auto* const launch = std::get_if<Launch>(&step.action);
    return launch != nullptr ? &plan_.kernels[launch->kernel] : nullptr;
  }

  // If the step reduces rows, their leading axes become those of the band that is sought.
  bool takes_rows_of(const Step& step) {
    const Kernel* const kernel = kernel_of(step);
    const auto* const reduce = kernel != nullptr ? std::get_if<ir::Reduce>(&kernel->collective) : nullptr;
    if (reduce == nullptr) return false;
    const ir::Shape& shape = kernel->stages.back().shape;
    rows_.assign(shape.begin(), shape.begin() + reduce->first_axis);
    return long_axes(graph_, rows_) != 0 && works_by_rows(*kernel);
  }

  bool has_rows(const ir::Shape& shape) const {
    return shape.size() >= rows_.size() && std::equal(rows_.begin(), rows_.end(), shape.begin());
  }

  bool has_long_rows(const ir::Shape& shape) const { return long_axes(graph_, shape) >> rows_.size() != 0; }

  bool works_by_rows(const Kernel& kernel) const {
    const auto* const reduce = std::get_if<ir::Reduce>(&kernel.collective);
    const bool keeps_rows = reduce != nullptr
                                ? reduce->first_axis >= std::ssize(rows_) && reduce->end_axis == reduce->first_axis + 1
                                : kernel.collective.index() == 0;
    return keeps_rows && !kernel.is_in_nest && has_rows(kernel.stages.back().shape);
  }

  // A device may widen an earlier stage along its last long axis, so that axis must not be one of the band's.
  bool reads_own_rows(const Kernel& kernel, const Stage& stage, const Access& access) const {
    if (!has_rows(program_[access.array].shape) || !has_rows(stage.shape)) return false;
    if (&stage != &kernel.stages.back() && !has_long_rows(stage.shape)) return false;
    for (int axis = 0; axis < std::ssize(rows_); ++axis) {
      if (is_short(graph_, rows_[axis])) continue;
      const Window& window = access.windows[axis];
      const auto [tile_axis, low, high] = stage.halo[axis];
      if (tile_axis != axis || low != 0 || high != 0 || !window.bounded || window.axis != axis || window.scale != 1 ||
          graph_.as_integer(window.low) != 0 || graph_.as_integer(window.high) != 0)
        return false;
    }
    return true;
  }

  bool suit_a_band(std::span<const Step> steps) const {
    std::set<ir::ArrayId> made;
    for (const Step& step : steps) {
      if (!expressions_of(step).empty() && step.reads.empty()) continue;
      const Kernel* const kernel = kernel_of(step);
      if (kernel == nullptr || !works_by_rows(*kernel)) return false;
      for (const Stage& stage : kernel->stages) {
        for (const Access& access : stage.accesses) {
          if (made.contains(access.array) && !reads_own_rows(*kernel, stage, access)) return false;
        }
      }
      made.insert(kernel->results.begin(), kernel->results.end());
    }
    return true;
  }

  std::set<ir::ArrayId> passing_through(const Kernel& kernel) const {
    std::set<ir::ArrayId> arrays(kernel.results.begin(), kernel.results.end());
    for (const Stage& stage : kernel.stages) {
      for (const Access& access : stage.accesses) {
        if (!is_staged(kernel, access.array) && reads_own_rows(kernel, stage, access)) arrays.insert(access.array);
      }
    }
    return arrays;
  }

  // Whether two of the kernels touch one array of long rows. If not, a band would save nothing.
  bool reuse_rows(std::span<const Step> steps) const {
    std::set<ir::ArrayId> seen;
    for (const Step& step : steps) {
      if (kernel_of(step) == nullptr) continue;
      for (const ir::ArrayId array : passing_through(*kernel_of(step))) {
        if (!seen.insert(array).second && has_long_rows(program_[array].shape)) return true;
      }
    }
    return false;
  }

  Band band_of(std::span<const Step> launches) const {
    Band band{.kernels = launches.size(), .rows = rows_, .bytes = cost::tile_bytes(processor_)};
    std::set<ir::ArrayId> made;
    std::set<ir::ArrayId> passing;
    for (const Step& step : launches) {
      made.insert(kernel_of(step)->results.begin(), kernel_of(step)->results.end());
      passing.merge(passing_through(*kernel_of(step)));
      std::ranges::copy_if(step.last_uses, std::back_inserter(band.contracted),
                           [&](ir::ArrayId array) { return made.contains(array); });
    }
    band.passing.assign(passing.begin(), passing.end());
    return band;
  }

  Plan& plan_;
  const ir::Program& program_;
  const ir::Graph& graph_;
  const Processor& processor_;
  ir::Shape rows_;
};

}  // namespace

void find_bands(Plan& plan, const Processor& processor) { BandFinder(plan, processor).find_in(plan.steps); }

std::int64_t rows_per_band(const ir::Program& program, const Band& band, const ir::Frame& frame) {
  const ir::AxisSet cut = long_axes(program.graph, band.rows);
  double rows = 1;
  double bytes_per_row = 0;
  for (const ir::ArrayId array : band.passing) {
    auto bytes = static_cast<double>(size_of(program[array].type));
    rows = 1;
    for (std::size_t axis = 0; axis < program[array].shape.size(); ++axis)
      ((cut & ir::axis_bit(axis)) != 0 ? rows : bytes) *= static_cast<double>(frame[array].extents[axis]);
    bytes_per_row += bytes;
  }
  const auto room = static_cast<double>(band.bytes);
  if (rows * bytes_per_row <= room || bytes_per_row > cost::max_band_excess * room) return 0;
  return std::max<std::int64_t>(static_cast<std::int64_t>(room / bytes_per_row), 1);
}

}  // namespace weft::compiler
