#include "backends/fpga/codegen/core.hpp"

#include "base/errors.hpp"

namespace weft::fpga {

Chip chip_with(std::int64_t lanes, std::int64_t depth) {
  constexpr std::int64_t max_lanes = 64;
  constexpr std::int64_t max_depth = 1 << 24;
  if (lanes < 1 || lanes > max_lanes) refuse("an FPGA core has 1 to {} lanes, not {}", max_lanes, lanes);
  if (depth < 2 || depth > max_depth) refuse("an FPGA core's depth is 2 to {}, not {}", max_depth, depth);
  return {static_cast<int>(lanes), depth};
}

std::vector<std::size_t> offsets_in_beat(const ir::Graph& graph, const std::vector<ir::Expr>& fields) {
  std::vector<std::size_t> offsets{0};
  for (const ir::Expr field : fields) offsets.push_back(offsets.back() + size_of(graph[field].type));
  return offsets;
}

RegisterMap::RegisterMap(const ir::Graph& graph, const Core& core) : line_length(core.axes.size()) {
  while (last_position.size() < core.axes.size()) last_position.push_back(words++);
  for (const Source& source : core.circuit.sources) {
    const auto* tap = std::get_if<Tap>(&source);
    if (tap != nullptr && tap->axis + 1 < core.axes.size() && !line_length[tap->axis]) line_length[tap->axis] = words++;
  }
  while (last_row.size() < core.tables.size()) last_row.push_back(words++);
  for (const ir::Expr value : core.registers) {
    registers.push_back(words);
    words += size_of(graph[value].type) > 4 ? 2 : 1;
  }
}

}  // namespace weft::fpga
