#include "backends/fpga/export/project.hpp"

#include <fmt/format.h>

#include "backends/fpga/design/describe.hpp"
#include "backends/fpga/design/top.hpp"
#include "backends/fpga/export/host_library.hpp"
#include "backends/fpga/export/synthesis.hpp"
#include "base/errors.hpp"
#include "base/source_text.hpp"
#include "compiler/explain.hpp"
#include "compiler/planner.hpp"
#include "ir/print.hpp"

namespace weft::fpga {
namespace {

constexpr std::int64_t memory_per_depth = 8;

constexpr std::string_view makefile_form = R"(# Written by Weft. It needs Verilator 5 and Yosys.
CYCLES = 1000000000

.PHONY: test lint synthesis

test:
	mkdir -p build
	cd build && $(CC) -std=c11 -O1 -Wall -Wextra -c ../host/weft_fpga.c ../host/$name_design.c
	rm -f build/bench
	verilator --cc --exe --build -j 0 --output-split-cfuncs 500 --x-initial unique --prefix Design --Mdir build -o bench \
	  -y rtl rtl/$name.v bench/bench.cc -CFLAGS -I../host -LDFLAGS "weft_fpga.o $name_design.o -lm"
	build/bench $(CYCLES)

lint:
	verilator --lint-only -Wall -y rtl rtl/$name.v

synthesis:
	yosys -q synthesis.ys
	cat *.stat
)";

constexpr std::string_view report_form = R"(# $name on an FPGA

`make test` runs the host library on a simulation of the design, `make lint` runs the linter, and `make synthesis` Yosys. The memory holds $memory elements, and a line of a stencil $depth.

| Module | Latency in cycles | Cycles per element | LUTs | Registers | DSPs | Block RAMs |
|---|---|---|---|---|---|---|
$rows
The first row is the whole design, and the others are its cores. $method Nothing has been placed, routed or timed, or has run on a board.

## What `weft_run` takes and gives

$ports
## Where each step runs

$parts
## The plan

The sequencer runs these steps.

$plan)";

// Indents the text as a Markdown code block, so that users' port names cannot act as markup.
std::string as_code(std::string_view text) {
  std::string block;
  for (const char letter : text) {
    if (block.empty() || block.back() == '\n') block += "    ";
    block += letter == '\r' ? ' ' : letter;
  }
  return block;
}

std::string list_ports(const ir::Program& program) {
  std::string text;
  const auto add = [&](std::string_view kind, std::size_t number, ir::ArrayId array) {
    text += fmt::format("{} {}, {}: {}{}\n", kind, number, ir::array_name(program, array), name_of(program[array].type),
                        ir::print_shape(program, program[array].shape));
  };
  for (std::size_t k = 0; const ir::ArrayId array : ir::inputs_of(program)) add("input", k++, array);
  for (std::size_t k = 0; const ir::Output& output : program.outputs) add("output", k++, output.array);
  for (const auto& [kind, name, type, usual] : program.variables) {
    if (kind == ir::Variable::Kind::parameter)
      text += fmt::format("parameter {}: {}, by default {}\n", name, name_of(type), ir::format_scalar(type, usual));
  }
  return text;
}

std::string write_report(const compiler::Plan& plan, const Design& design, std::span<const std::string> modules,
                         std::span<const Resources> resources) {
  Blanks blanks{{"name", modules[0]},
                {"depth", std::to_string(design.chip.depth)},
                {"memory", std::to_string(design.chip.memory)},
                {"method", !resources.empty() ? "The cells are those of Yosys's `synth_xilinx` for the 7 series, "
                                                "with no latch. A block RAM has 36 Kibit."
                                              : "Synthesis was not asked for."},
                {"ports", as_code(list_ports(plan.program))},
                {"parts", as_code(describe(design))},
                {"plan", as_code(compiler::print(plan))}};
  const auto timing = [](const Core& core) {
    return fmt::format("{} | {}", latency_of(core), cycles_per_element(core));
  };
  const auto cells = [](const Resources& used) {
    return fmt::format("{} | {} | {} | {}", used.luts, used.registers, used.dsps, used.block_rams);
  };
  for (std::size_t k = 0; k < modules.size(); ++k) {
    blanks["rows"] += fmt::format("| `{}` | {} | {} |\n", modules[k],
                                  k > 0 ? timing(design.parts[design.modules[k - 1]].core.value()) : "|",
                                  !resources.empty() ? cells(resources[k]) : "| | |");
  }
  return fill(report_form, blanks);
}

}  // namespace

std::vector<SourceFile> make_project(const ir::Program& program, std::string_view name, const FpgaOptions& options) {
  // The suffix keeps the name apart from Verilog's keywords and the library's modules.
  const std::string top = identifier(name) + "_top";
  const compiler::Plan plan = compiler::make_plan(program, machine());
  const std::int64_t depth = chip_with(options.lanes, options.depth, 1).depth;
  const Design design = make_design(plan, chip_with(options.lanes, depth, memory_per_depth * depth), Probes::none);
  if (design.modules.empty())
    refuse("no part of the program becomes an FPGA core; it runs like this {}", describe(design));

  std::vector<SourceFile> files = write_design(design, top);
  for (SourceFile& file : files) file.name = "rtl/" + file.name;
  for (SourceFile& file : write_host(design, top, make_sample(program, options.sample)))
    files.push_back(std::move(file));
  std::vector modules{top};
  for (std::size_t k = 0; k < design.modules.size(); ++k) modules.push_back(module_name(design, top, k));
  files.push_back({"Makefile", fill(makefile_form, {{"name", top}})});
  files.push_back(synthesis_script(modules));
  const std::vector<Resources> resources = options.synthesis ? synthesise(files, modules) : std::vector<Resources>();
  files.push_back({"report.md", write_report(plan, design, modules, resources)});
  return files;
}

}  // namespace weft::fpga
