#include "backends/fpga/export/project.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/fpga/codegen/describe.hpp"
#include "backends/fpga/codegen/library.hpp"
#include "backends/fpga/codegen/verilog.hpp"
#include "backends/fpga/export/bench.hpp"
#include "backends/fpga/export/synthesis.hpp"
#include "base/errors.hpp"
#include "base/source_text.hpp"
#include "compiler/explain.hpp"
#include "compiler/planner.hpp"

namespace weft::fpga {
namespace {

constexpr std::string_view makefile_form = R"(# Written by Weft. It needs Verilator 5 and Yosys.
CORES = $cores

.PHONY: test lint synthesis

test:
	verilator --binary -j 0 --output-split-cfuncs 500 --Mdir build -o bench -y rtl -y bench bench/$name_bench.v
	build/bench

lint:
	for core in $(CORES); do verilator --lint-only -Wall -y rtl rtl/$$core.v || exit; done

synthesis:
	yosys -q synthesis.ys
	cat *.stat
)";

constexpr std::string_view report_form = R"(# $name on an FPGA

`make test` runs the test bench, `make lint` the linter, and `make synthesis` Yosys. A table or a line holds $depth rows.

| Core | Latency in cycles | Cycles per element | LUTs | Registers | DSPs | Block RAMs |
|---|---|---|---|---|---|---|
$rows
$method Nothing has been placed, routed or timed, or has run on a board.

## Where each step runs

$parts
## Ports

`i0`, `i1` and so on are the position of the scan, or a table's row. What is read with `zero` is 0 outside its array.
$ports
## The plan

The host runs its kernels in this order.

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

class Project {
 public:
  Project(const ir::Program& program, std::string_view name, const FpgaOptions& options)
      : options_(options),
        name_(identifier(name)),
        plan_(compiler::make_plan(program, machine())),
        design_(make_design(plan_, chip_with(options.lanes, options.depth))),
        parts_(modules_of(design_)) {
    if (parts_.empty()) refuse("no part of the program becomes an FPGA core; it runs like this {}", describe(design_));
    for (const Part* part : parts_) cores_.push_back(name_ + "_" + part->label);
  }

  std::vector<SourceFile> write() {
    std::vector<SourceFile> modules;
    for (std::size_t k = 0; k < parts_.size(); ++k)
      modules.push_back({cores_[k] + ".v", write_verilog(design_.program.graph, *parts_[k]->core, cores_[k])});
    add("rtl/", modules);

    const std::map<const Part*, Vectors> vectors = test_vectors(plan_, design_, options_.sample);
    if (vectors.empty()) refuse("the sample inputs give no FPGA core any work, so there is nothing to test");
    add(bench_folder, write_bench(design_, name_, vectors));

    files_.push_back(
        {"Makefile", fill(makefile_form, {{"name", name_}, {"cores", fmt::format("{}", fmt::join(cores_, " "))}})});
    files_.push_back(synthesis_script(cores_));
    files_.push_back({"report.md", report(vectors)});
    return std::move(files_);
  }

 private:
  void add(std::string_view folder, std::vector<SourceFile> files) {
    std::ranges::copy(library_for(files), std::back_inserter(files));
    for (SourceFile& file : files) files_.push_back({std::string(folder) + file.name, std::move(file.text)});
  }

  std::string report(const std::map<const Part*, Vectors>& vectors) const {
    const std::vector<Resources> resources = options_.synthesis ? synthesise(files_, cores_) : std::vector<Resources>();
    Blanks blanks{{"name", name_},
                  {"depth", std::to_string(options_.depth)},
                  {"method", options_.synthesis ? "The cells are those of Yosys's `synth_xilinx` for the 7 series, "
                                                  "with no latch. A block RAM has 36 Kibit."
                                                : "Synthesis was not asked for."},

                  {"parts", as_code(describe(design_))},
                  {"plan", as_code(compiler::print(plan_))}};
    for (std::size_t k = 0; k < parts_.size(); ++k) {
      const Core& core = *parts_[k]->core;
      const auto cells = [](const Resources& used) {
        return fmt::format("{} | {} | {} | {}", used.luts, used.registers, used.dsps, used.block_rams);
      };
      blanks["rows"] += fmt::format("| `{}` | {} | {} | {} |\n", cores_[k], latency_of(core), cycles_per_element(core),
                                    options_.synthesis ? cells(resources[k]) : "| | |");
    }
    for (const Part* part : cores_of(design_)) {
      blanks["ports"] += fmt::format("\n### {}, on `{}_{}`\n\n", part->label, name_, part->module);
      if (!vectors.contains(part))
        blanks["ports"] += "The sample gives it no work, so the test bench leaves it out.\n\n";
      blanks["ports"] += as_code(describe_ports(design_.program, *part->core));
    }
    return fill(report_form, blanks);
  }

  const FpgaOptions& options_;
  std::string name_;
  compiler::Plan plan_;
  Design design_;
  std::vector<const Part*> parts_;  // One for each module.
  std::vector<std::string> cores_;
  std::vector<SourceFile> files_;
};

}  // namespace

std::vector<SourceFile> make_project(const ir::Program& program, std::string_view name, const FpgaOptions& options) {
  return Project(program, name, options).write();
}

}  // namespace weft::fpga
