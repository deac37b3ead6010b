#include "backends/fpga/design/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "backends/fpga/design/top.hpp"
#include "ir/print.hpp"

namespace weft::fpga {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_core(const Core& core) {
  std::vector<std::string> traits{fmt::format("a latency of {}", counted(latency_of(core), "cycle")),
                                  counted(core.lanes, "lane"), counted(reads_of(core).size(), "read port")};
  if (core.timing.slots > 0) traits.push_back(fmt::format("loops in which {} elements take turns", core.timing.slots));
  const auto lines = std::ranges::count_if(core.timing.order, [&](ir::Expr expr) {
    const auto* tap = core.circuit.source_of<Tap>(expr);
    return tap != nullptr && tap->axis + 1 < core.axes.size();
  });
  if (lines > 0) traits.push_back(counted(lines, "line buffer"));
  return fmt::format("is a core with {}", fmt::join(traits, ", "));
}

std::string describe_part(const Design& design, const Part& part) {
  constexpr std::array sinks{"", "the scanner", "the reducer of float sums", "the reducer of float products",
                             "the reducer of integer products"};
  const std::string head = fmt::format("  {}, for {}, ", part.label, ir::list_arrays(design.program, part.results));
  if (!part.core) return fmt::format("{}is the sequencer's: {}\n", head, part.reason);
  const Part& first = design.parts[design.modules[part.module]];
  std::string text = head + (&first == &part ? describe_core(*part.core) : "runs on the core of " + first.label) + "\n";
  if (part.sink != Sink::memory) text += fmt::format("    streams into {}\n", sinks.at(ir::slot(part.sink)));
  if (part.core->rows) text += "    does each FPGA's own rows\n";
  return text;
}

std::string bytes_of(const ir::Program& program, ir::ArrayId array) {
  std::size_t fixed = size_of(program[array].type);
  std::string factors;
  for (const ir::Expr extent : program[array].shape) {
    const std::optional<std::int64_t> known = program.graph.as_integer(extent);
    const std::string size = ir::print_size(program, extent);
    fixed *= known.value_or(1);
    if (!known) factors += " * " + (size.find(' ') == size.npos ? size : "(" + size + ")");
  }
  return fmt::format("{}: {}{} bytes", ir::array_name(program, array), fixed, factors);
}

std::string describe_bus(const Design& design) {
  const ir::Program& program = design.program;
  std::size_t bytes = 0;
  for (const auto& [id, place] : design.code.variables) {
    const ir::Variable& variable = program.variables[slot(id)];
    if (variable.kind != ir::Variable::Kind::computed) bytes += 8;
  }
  std::string text = fmt::format("over the bus\n  in: parameters and extents: {} bytes\n", bytes);
  for (const ir::ArrayId array : design.given) text += fmt::format("  in: {}\n", bytes_of(program, array));
  for (const ir::Output& output : program.outputs) text += fmt::format("  out: {}\n", bytes_of(program, output.array));
  std::set<std::string> services;
  for (const Request& each : design.code.requests) {
    if (const auto* maths = std::get_if<request::Maths>(&each.what))
      services.insert(
          fmt::format("  out and in: each value of {}, which the host computes\n", ir::info(maths->operation.op).name));
    if (const auto* factorise = std::get_if<request::Factorise>(&each.what))
      services.insert(fmt::format("  out: {}, and in: its factors, which the host computes\n",
                                  bytes_of(program, factorise->step.source)));
  }
  return text + fmt::format("{}  and 8 bytes for each request, to read it and to go on\n", fmt::join(services, ""));
}

std::string describe_links(const Design& design, std::span<const Link> links) {
  std::string text = links.empty() ? "" : "over the links\n";
  for (std::size_t k = 0; k < links.size(); ++k) {
    text += fmt::format("  link {0} joins FPGA {0} and FPGA {1}, both ways, with a latency of {2} and a width of {3}\n",
                        k, (k + 1) % links.size(), counted(links[k].latency, "cycle"), counted(links[k].width, "bit"));
  }
  for (const auto& [array, halo] : design.exchanges) {
    const std::string name = ir::array_name(design.program, array);
    const std::optional<std::int64_t> rows = halo ? design.program.graph.as_integer(*halo) : std::nullopt;
    text += !halo  ? fmt::format("  all of {} goes round the ring\n", name)
            : rows ? fmt::format("  a halo of {} of {} goes to each neighbour\n", counted(*rows, "row"), name)
                   : fmt::format("  a halo of {}, whose depth follows from the sizes, goes to each neighbour\n", name);
  }
  return text;
}

}  // namespace

std::string describe(const Design& design, std::span<const Link> links) {
  std::string text =
      fmt::format("on {}, as one design: {}, a sequencer of {}, and a memory of {} elements of {} bits\n",
                  design.chip.ring > 1 ? fmt::format("each of {} FPGAs", design.chip.ring) : "an FPGA",
                  counted(design.modules.size(), "core"), counted(design.code.instructions.size(), "instruction"),
                  design.chip.memory, design.word_bits);
  for (const Part& part : design.parts) text += describe_part(design, part);
  return text + describe_bus(design) + describe_links(design, links);
}

std::string cycles_per_element(const Core& core) {
  return (core.lanes == 1 ? "1" : fmt::format("1/{}", core.lanes)) +
         (core.timing.slots > 0 ? " for each iteration" : "");
}

std::string list_verilog(const Design& design) {
  std::string text;
  for (const SourceFile& file : write_design(design, "top")) text += (text.empty() ? "" : "\n") + file.text;
  return text;
}

}  // namespace weft::fpga
