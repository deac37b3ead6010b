#include "backends/fpga/codegen/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backends/fpga/codegen/library.hpp"
#include "backends/fpga/codegen/verilog.hpp"
#include "ir/print.hpp"

namespace weft::fpga {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_core(const ir::Program& program, const Part& part) {
  const Core& core = *part.core;
  std::vector<std::string> traits{fmt::format("a latency of {}", counted(latency_of(core), "cycle")),
                                  counted(core.chip.lanes, "lane")};
  if (core.timing.slots > 0) traits.push_back(fmt::format("loops in which {} elements take turns", core.timing.slots));
  const auto lines = std::ranges::count_if(core.timing.order, [&](ir::Expr expr) {
    const auto* tap = core.circuit.source_of<Tap>(expr);
    return tap != nullptr && tap->axis + 1 < core.axes.size();
  });
  if (lines > 0) traits.push_back(counted(lines, "line buffer"));

  std::string text = part.module == part.label ? fmt::format("is a core with {}\n", fmt::join(traits, ", "))
                                               : fmt::format("runs on the core of {}\n", part.module);
  for (const CoreInput& table : core.tables)
    text += fmt::format("    holds {} on the chip\n", ir::array_name(program, table.array));
  for (const CoreInput& stream : core.streams)
    text += fmt::format("    streams {}\n", ir::array_name(program, stream.array));
  return text;
}

std::string describe_feed(const ir::Program& program, const CoreInput& feed) {
  const std::vector<std::size_t> offsets = offsets_in_beat(program.graph, feed.fields);
  std::vector<std::string> targets;
  for (std::size_t k = 0; k < feed.fields.size(); ++k)
    targets.push_back(fmt::format("bits {}:{}", 8 * offsets[k + 1] - 1, 8 * offsets[k]));
  return ir::print_assignments(program, targets, feed.fields, 2);
}

std::string describe_registers(const ir::Program& program, const Core& core) {
  const RegisterMap map(program.graph, core);
  const auto address = [](std::size_t word) { return fmt::format("{:#04x}", RegisterMap::address_of(word)); };
  std::map<std::size_t, std::string> lines;
  for (std::size_t axis = 0; axis < core.axes.size(); ++axis) {
    lines[map.last_position[axis]] = fmt::format("the last i{}", axis);
    if (map.line_length[axis])
      lines[*map.line_length[axis]] = fmt::format("the positions from one i{} to the next", axis);
  }
  for (std::size_t k = 0; k < core.tables.size(); ++k)
    lines[map.last_row[k]] = fmt::format("the rows of table{}, less 1", k);

  std::string text = "s_axi\n";
  for (const auto& [word, line] : lines) text += fmt::format("  {} = {}\n", address(word), line);
  std::vector<std::string> targets;
  for (std::size_t k = 0; k < core.registers.size(); ++k)
    targets.push_back(
        fmt::format("{} ({})", address(map.registers[k]), name_of(program.graph[core.registers[k]].type)));
  return text + ir::print_assignments(program, targets, core.registers, 2);
}

std::string describe_output(const ir::Program& program, const Core& core) {
  const compiler::Stage& stage = core.stages.back();
  const std::vector<std::size_t> offsets = offsets_in_beat(core.circuit.graph, core.circuit.results);
  std::string text = fmt::format("{}, for each position from 0 on\n", output_stream);
  for (std::size_t field = 0; const auto& [result, place, lane] : core.outlets) {
    std::vector<std::string> position;
    for (std::size_t axis = 0; axis < stage.shape.size(); ++axis) position.push_back(std::to_string(place[axis]));
    for (std::size_t axis = 0; axis < core.axes.size(); ++axis) position[core.axes[axis]] = fmt::format("i{}", axis);
    if (core.chip.lanes > 1) position[core.axes.back()] += fmt::format(" * {} + {}", core.chip.lanes, lane);
    text += fmt::format("  bits {}:{} = {}[{}]\n", 8 * offsets[field + 1] - 1, 8 * offsets[field],
                        ir::array_name(program, stage.results[result]), fmt::join(position, ", "));
    ++field;
  }
  return text;
}

}  // namespace

std::string describe(const Design& design) {
  std::string text = "on an FPGA\n";
  for (const std::vector<Part>& parts : design.parts) {
    for (const Part& part : parts) {
      text += fmt::format("  {}, for {}, ", part.label, ir::list_arrays(design.program, part.on_host.back().results));
      text += part.core ? describe_core(design.program, part) : fmt::format("stays on the host: {}\n", part.reason);
    }
  }
  return text;
}

std::string describe_ports(const ir::Program& program, const Core& core) {
  std::string text = "the scan\n";
  for (std::size_t axis = 0; axis < core.axes.size(); ++axis) {
    const std::string extent = ir::print_size(program, core.stages.back().shape[core.axes[axis]]);
    const bool has_lanes = axis + 1 == core.axes.size() && core.chip.lanes > 1;
    text += fmt::format("  i{} from {} to below {}\n", axis, -core.lead[axis],
                        has_lanes ? fmt::format("({}) / {}, rounded up", extent, core.chip.lanes) : extent);
  }
  text += describe_registers(program, core);
  for (std::size_t k = 0; const std::string& port : input_streams(core)) {
    const CoreInput& feed = feed_of(core, k++);
    text += fmt::format("{}, for each position {}\n", port,
                        feed.rows.empty() ? "of the scan" : "in " + ir::print_shape(program, feed.rows));
    text += describe_feed(program, feed);
  }
  return text + describe_output(program, core);
}

std::string cycles_per_element(const Core& core) {
  return (core.chip.lanes == 1 ? "1" : fmt::format("1/{}", core.chip.lanes)) +
         (core.timing.slots > 0 ? " for each iteration" : "");
}

std::string list_verilog(const Design& design) {
  std::vector<SourceFile> files;
  for (const Part* part : modules_of(design))
    files.push_back({"", write_verilog(design.program.graph, *part->core, part->label)});
  std::ranges::copy(library_for(files), std::back_inserter(files));
  std::string text = files.empty() ? "// All of this program stays on the host.\n" : "";
  for (const SourceFile& file : files) text += (text.empty() ? "" : "\n") + file.text;
  return text;
}

}  // namespace weft::fpga
