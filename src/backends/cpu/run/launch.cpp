#include "backends/cpu/run/launch.hpp"

#include <utility>

#include "backends/cpu/run/collectives.hpp"
#include "backends/cpu/run/reduce.hpp"
#include "backends/cpu/run/tiling.hpp"
#include "backends/cpu/run/update.hpp"
#include "base/errors.hpp"
#include "runtime/update.hpp"

namespace weft::cpu {

void launch_map(const Geometry& geometry, Workers& workers, bool is_read_at_once) {
  if (geometry.elements == 0) return;
  const CompiledKernel& compiled = geometry.compiled;
  std::size_t bytes = 0;
  for (const ir::ArrayId result : compiled.kernel.results)
    bytes += geometry.elements * size_of(compiled.program[result].type);
  const bool streams = std::cmp_greater_equal(bytes, compiled.tiles.streamed_bytes) && !is_read_at_once;
  const Tiling tiling = fit_tiles(geometry);
  share_out(geometry, workers, tiling.count(), [&](std::int64_t number) {
    Box tile;
    tiling.place(number, tile);
    workers.runner().run(geometry, tile, {.streams = streams});
  });
}

void launch(const CompiledKernel& compiled, const ir::Frame& frame, Workers& workers) {
  std::visit(
      ir::Overloaded{[&](std::monostate) { launch_map(Geometry(compiled, frame), workers); },
                     [&](const ir::Reduce& reduce) { launch_reduce(Geometry(compiled, frame), reduce, workers); },
                     [&](const ir::Update&) {
                       compiled.stages.empty() ? runtime::update_in_place(compiled.program, compiled.kernel, frame)
                                               : launch_update(Geometry(compiled, frame), workers);
                     },
                     [&](const ir::UpdateAt&) { runtime::update_in_place(compiled.program, compiled.kernel, frame); },
                     [](const ir::Native&) { bug("the CPU device is given OpenCL C"); },
                     [&](const auto& collective) { launch(collective, WholeArrays{compiled, frame, workers}); }},
      compiled.kernel.collective);
}

}  // namespace weft::cpu
