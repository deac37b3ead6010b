#include "backends/cpu/run/bands.hpp"

#include "backends/cpu/run/launch.hpp"
#include "backends/cpu/run/reduce.hpp"
#include "backends/cpu/run/tiling.hpp"
#include "compiler/schedule/find_bands.hpp"

namespace weft::cpu {
namespace {

constexpr std::int64_t stretches_per_thread = 16;
// A stage computes blocks of a few rows, so a band is a multiple of this many.
constexpr std::int64_t row_granule = 4;

// The rows grow along memory first.
Tiling cut_rows(const ir::Program& program, const compiler::Band& band, const ir::Frame& frame) {
  const Point extents = ir::evaluate_shape(program.graph, band.rows, frame);
  std::int64_t room = compiler::rows_per_band(program, band, frame);
  Tiling tiling{band.rows.size()};
  for (std::size_t axis = tiling.rank; axis-- > 0;) {
    const bool is_cut = !compiler::is_short(program.graph, band.rows[axis]);
    const std::int64_t size = !is_cut || room >= extents[axis] ? extents[axis]
                              : room > row_granule             ? room - room % row_granule
                                                               : room;
    tiling.domain[axis] = {0, extents[axis]};
    tiling.sizes[axis] = size;
    tiling.counts[axis] = ceil_divide(extents[axis], size);
    if (is_cut) room /= size;
  }
  return tiling;
}

void hold_contracted(const ir::Program& program, const ir::Frame& frame, Rows& rows, TileRunner& runner) {
  std::vector<std::int64_t> offsets{0};
  for (auto& [array, held] : rows.contracted) {
    const auto& [type, shape] = program[array];
    Point lengths = frame[array].extents;
    for (std::size_t axis = 0; axis < rows.rank; ++axis) {
      held.start[axis] = rows.box[axis].begin;
      lengths[axis] = rows.box[axis].length();
    }
    held.strides = dense_strides(lengths, shape.size());
    auto bytes = static_cast<std::int64_t>(size_of(type));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) bytes *= std::max<std::int64_t>(lengths[axis], 1);
    offsets.push_back(offsets.back() + round_up(bytes, compiler::cost::cache_line));
  }
  std::byte* const memory = runner.band_memory(offsets.back());
  for (std::size_t k = 0; k < rows.contracted.size(); ++k) rows.contracted[k].second.data = memory + offsets[k];
}

// Whether a kernel after this one reads one of its results.
bool feeds(const compiler::Kernel& kernel, std::span<const CompiledKernel* const> later) {
  for (const CompiledKernel* const reader : later) {
    for (const compiler::Stage& stage : reader->kernel.stages) {
      if (std::ranges::find_first_of(stage.accesses, kernel.results, {}, &compiler::Access::array) !=
          stage.accesses.end())
        return true;
    }
  }
  return false;
}

}  // namespace

void launch_in_bands(const compiler::Band& band, std::span<const CompiledKernel* const> kernels, const ir::Frame& frame,
                     Workers& workers) {
  const ir::Program& program = kernels[0]->program;
  std::vector<Geometry> whole;
  std::vector<bool> is_read_at_once;
  double work = 0;
  for (const CompiledKernel* const compiled : kernels) {
    const Geometry& geometry = whole.emplace_back(*compiled, frame);
    is_read_at_once.push_back(feeds(compiled->kernel, kernels.subspan(whole.size())));
    work += geometry.work * static_cast<double>(geometry.elements);
  }
  const Tiling tiling = cut_rows(program, band, frame);
  const std::int64_t stretches = std::min(tiling.count(), stretches_per_thread * workers.threads());
  workers.for_each(stretches, work, [&](std::int64_t stretch) {
    Rows rows{.rank = tiling.rank, .has_one_thread = true};
    for (const ir::ArrayId array : band.contracted) rows.contracted.emplace_back(array, Held());
    std::vector<Geometry> own = whole;
    for (Geometry& geometry : own) geometry.rows = &rows;
    const std::int64_t end = tiling.count() * (stretch + 1) / stretches;
    for (std::int64_t number = tiling.count() * stretch / stretches; number < end; ++number) {
      tiling.place(number, rows.box);
      hold_contracted(program, frame, rows, workers.runner());
      for (std::size_t k = 0; k < own.size(); ++k) {
        const auto* const reduce = std::get_if<ir::Reduce>(&kernels[k]->kernel.collective);
        reduce != nullptr ? launch_reduce(own[k], *reduce, workers) : launch_map(own[k], workers, is_read_at_once[k]);
      }
    }
  });
}

}  // namespace weft::cpu
