#include "backends/cpu/run/launch.hpp"

#include "backends/cpu/run/collectives.hpp"
#include "backends/cpu/run/reduce.hpp"
#include "backends/cpu/run/tiling.hpp"
#include "backends/cpu/run/update.hpp"
#include "base/errors.hpp"
#include "runtime/update.hpp"

namespace weft::cpu {
namespace {

// Results this large would leave the caches before anything read them, so they are written past the caches,
// which saves reading the old contents first.
constexpr std::size_t min_streamed_bytes = std::size_t{24} << 20;

void launch_map(const Geometry& geometry, Workers& workers) {
  if (geometry.elements == 0) return;
  std::size_t bytes = 0;
  for (const ir::ArrayId result : geometry.compiled.kernel.results)
    bytes += geometry.elements * size_of(geometry.compiled.program[result].type);
  const Tiling tiling = choose_tiling(geometry, Outflow::to_memory);
  workers.for_each(tiling.count(), geometry.work * static_cast<double>(geometry.elements), [&](std::int64_t number) {
    Box tile;
    tiling.place(number, tile);
    workers.runner().run(geometry, tile, {.streams = bytes >= min_streamed_bytes});
  });
}

}  // namespace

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
