#include "compiler/copy_windows.hpp"

#include <algorithm>
#include <set>

#include "compiler/accesses.hpp"
#include "compiler/halo.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

using ir::Expr;

constexpr std::size_t min_reads = 4;

std::vector<Read> reads_of(ir::Graph& graph, const Kernel& kernel, ir::ArrayId array, std::size_t& count) {
  std::vector<Read> reads;
  for (const Stage& stage : kernel.stages) {
    for (const Expr load : ir::find_all(graph, stage.values, ir::Op::load)) {
      if (graph[load].array() != array) continue;
      reads.push_back({&stage, windows_of(graph, load)});
      count += graph[load].loops.empty() ? 1 : min_reads;
    }
  }
  return reads;
}

void try_to_copy(ir::Program& program, const Machine& machine, Kernel& kernel, ir::ArrayId array) {
  ir::Graph& graph = program.graph;
  const ir::Shape shape = program[array].shape;
  std::size_t count = 0;
  const std::vector<Read> reads = reads_of(graph, kernel, array, count);
  const auto halo = halo_of(graph, machine, shape, kernel.stages.back(), reads);
  if (count < min_reads || !halo || std::ranges::none_of(*halo, [](const Halo& each) { return each.high > each.low; }))
    return;

  Stage copy{.shape = shape, .values = {program.load(array, program.identity(shape))}, .halo = *halo};
  copy.results = program.define_map(copy.values, shape);
  kernel.stages.insert(kernel.stages.begin(), copy);
  if (local_bytes(program, kernel, least_tile(long_axes(graph, kernel.stages.back().shape))) > machine.local_bytes) {
    kernel.stages.erase(kernel.stages.begin());
    return;
  }
  for (Stage& stage : std::span(kernel.stages).subspan(1)) {
    stage.values =
        ir::rewrite(graph, graph, stage.values, [&](Expr old, std::span<const Expr> position) -> std::optional<Expr> {
          if (graph[old].op != ir::Op::load || graph[old].array() != array) return std::nullopt;
          return program.load(copy.results[0], {position.begin(), position.end()}, graph[old].edges());
        });
  }
}

}  // namespace

void copy_windows(ir::Program& program, const Machine& machine, Kernel& kernel) {
  if (kernel.collective.index() != 0) return;
  std::set<ir::ArrayId> stored;
  for (const Stage& stage : kernel.stages) {
    for (const Expr load : ir::find_all(program.graph, stage.values, ir::Op::load)) {
      if (!is_staged(kernel, program.graph[load].array())) stored.insert(program.graph[load].array());
    }
  }
  for (const ir::ArrayId array : stored) try_to_copy(program, machine, kernel, array);
}

}  // namespace weft::compiler
