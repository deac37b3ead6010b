#include "backends/fpga/codegen/traffic.hpp"

#include <algorithm>
#include <limits>

#include "base/errors.hpp"
#include "base/memory.hpp"
#include "ir/print.hpp"

namespace weft::fpga {
namespace {

using ir::Point;

constexpr std::string_view mend = "raise WEFT_FPGA_DEPTH, or an export's --depth";

Point end_of_scan(const Core& core, const Point& box) {
  Point end{};
  for (std::size_t axis = 0; axis < core.axes.size(); ++axis) end[axis] = box[core.axes[axis]];
  std::int64_t& innermost = end[core.axes.size() - 1];
  innermost = (innermost + core.chip.lanes - 1) / core.chip.lanes;
  return end;
}

std::int64_t volume(std::size_t rank, const Point& extents) {
  return element_count(DType::uint8, std::span(extents).first(rank));
}

Beats beats_of(const ir::Graph& graph, const CoreInput& feed, const ir::Frame& frame, std::size_t rank,
               const Point& first, const Point& end) {
  const std::vector<std::size_t> offsets = offsets_in_beat(graph, feed.fields);
  const ir::Interpreter fields(graph, feed.fields);
  std::vector<ir::Bits> registers;
  Beats beats{offsets.back()};
  for_each_position(rank, first, end, [&](const Point& position) {
    beats.bytes.resize(beats.bytes.size() + beats.width);
    std::byte* const beat = &beats.bytes[beats.bytes.size() - beats.width];
    for (std::size_t k = 0; const ir::Bits value : fields.run(frame, position, registers)) {
      ir::write_element(graph[feed.fields[k]].type, beat + offsets[k], 0, value);
      ++k;
    }
  });
  return beats;
}

// An empty table gets a row of zeros.
Beats table_of(const ir::Program& program, const Core& core, const CoreInput& table, const ir::Frame& frame) {
  Point end = ir::evaluate_shape(program.graph, table.rows, frame);
  for (std::int64_t& extent : end) extent = std::max<std::int64_t>(extent, 1);
  if (const std::int64_t rows = volume(table.rows.size(), end); rows > core.chip.depth) {
    refuse("an FPGA core must hold {} rows of '{}' on the chip, but has room for {}; {}", rows,
           ir::array_name(program, table.array), core.chip.depth, mend);
  }
  return beats_of(program.graph, table, frame, table.rows.size(), {}, end);
}

void set_scan(const Core& core, const RegisterMap& map, const Point& end, std::vector<std::uint32_t>& arguments) {
  std::int64_t line = 1;
  for (std::size_t axis = core.axes.size(); axis-- > 0;) {
    if (end[axis] > std::numeric_limits<std::int32_t>::max())
      refuse("an FPGA core scans under 2^31 positions of an axis, not {}; run it in chunks", end[axis]);
    arguments[map.last_position[axis]] = end[axis] - 1;
    if (map.line_length[axis] && line > core.chip.depth)
      refuse("a stencil's lines have {} positions, but an FPGA core's buffers hold {}; {}", line, core.chip.depth,
             mend);
    if (map.line_length[axis]) arguments[*map.line_length[axis]] = line;
    line *= end[axis] + core.lead[axis];
  }
}

}  // namespace

Traffic traffic_for(const ir::Program& program, const Core& core, const ir::Frame& frame, const Point& box) {
  const ir::Graph& graph = program.graph;
  const RegisterMap map(graph, core);
  const Point end = end_of_scan(core, box);
  Traffic traffic{
      std::vector<std::uint32_t>(map.words), {}, {offsets_in_beat(core.circuit.graph, core.circuit.results).back()}};
  set_scan(core, map, end, traffic.arguments);
  for (std::size_t k = 0; k < core.tables.size(); ++k) {
    traffic.inputs.push_back(table_of(program, core, core.tables[k], frame));
    traffic.arguments[map.last_row[k]] = traffic.inputs.back().count() - 1;
  }

  std::vector<ir::Bits> registers;
  for (std::size_t k = 0; const ir::Bits value : ir::Interpreter(graph, core.registers).run(frame, {}, registers)) {
    traffic.arguments[map.registers[k]] = value;
    if (size_of(graph[core.registers[k]].type) > 4) traffic.arguments[map.registers[k] + 1] = value >> 32;
    ++k;
  }

  Point first{};
  std::ranges::transform(core.lead, first.begin(), std::negate());
  for (const CoreInput& stream : core.streams)
    traffic.inputs.push_back(beats_of(graph, stream, frame, core.axes.size(), first, end));
  traffic.output.bytes.resize(volume(core.axes.size(), end) * traffic.output.width);
  return traffic;
}

void for_each_output(const Core& core, const Point& box,
                     const std::function<void(const Point&, std::size_t, std::size_t)>& visit) {
  const std::vector<std::size_t> offsets = offsets_in_beat(core.circuit.graph, core.circuit.results);
  std::size_t beat = 0;
  for_each_position(core.axes.size(), {}, end_of_scan(core, box), [&](const Point& scanned) {
    for (std::size_t field = 0; field < core.outlets.size(); ++field) {
      auto [result, position, lane] = core.outlets[field];
      for (std::size_t axis = 0; axis < core.axes.size(); ++axis) position[core.axes[axis]] = scanned[axis];
      std::int64_t& innermost = position[core.axes.back()];
      innermost = innermost * core.chip.lanes + lane;
      if (innermost < box[core.axes.back()]) visit(position, result, beat + offsets[field]);
    }
    beat += offsets.back();
  });
}

void for_each_position(std::size_t rank, const Point& first, const Point& end,
                       const std::function<void(const Point&)>& visit) {
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (first[axis] >= end[axis]) return;
  }
  for (Point position = first;;) {
    visit(position);
    std::size_t axis = rank;
    for (; axis > 0 && ++position[axis - 1] == end[axis - 1]; --axis) position[axis - 1] = first[axis - 1];
    if (axis == 0) return;
  }
}

}  // namespace weft::fpga
