#include "backends/fpga/export/synthesis.hpp"

#include <map>
#include <sstream>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "base/temporary_folder.hpp"

namespace weft::fpga {
namespace {

constexpr const char* script_name = "synthesis.ys";
constexpr std::chrono::hours timeout(12);

// The cores keep their hierarchy, and so do the float modules that have no constant operand.
constexpr std::string_view script_form = R"(# Written by Weft. Run it with: yosys synthesis.ys
read_verilog rtl/*.v
synth_xilinx -family xc7 -top {} -flatten -noiopad -noclkbuf -run :check
check -assert
select -assert-none t:LD* t:$*latch* t:$_DLATCH*
)";

// An inverter takes a LUT too.
std::int64_t luts_in(const std::string& cell) {
  static const std::map<std::string, std::int64_t> memories{{"RAM32M", 4},   {"RAM64M", 4},    {"RAM32X1S", 1},
                                                            {"RAM64X1S", 1}, {"RAM128X1S", 2}, {"RAM256X1S", 4},
                                                            {"RAM32X1D", 2}, {"RAM64X1D", 2},  {"RAM128X1D", 4}};
  if (cell.starts_with("LUT") || cell.starts_with("SRL") || cell == "INV") return 1;
  if (cell.starts_with("RAM") && !cell.starts_with("RAMB") && !memories.contains(cell))
    fail("Yosys has used the cell {}, whose size is not known", cell);
  return memories.contains(cell) ? memories.at(cell) : 0;
}

// The last list of cells is that of the whole hierarchy.
Resources resources_in(const std::string& statistics) {
  const std::size_t totals = statistics.rfind("Number of cells");
  if (totals == std::string::npos) fail("Yosys's statistics have no totals");
  Resources resources;
  std::istringstream lines(statistics.substr(totals));
  for (std::string line; std::getline(lines, line);) {
    std::string cell;
    std::int64_t count = 0;
    if (!(std::istringstream(line) >> cell >> count)) continue;
    resources.luts += luts_in(cell) * count;
    if (cell.starts_with("FD")) resources.registers += count;
    if (cell.starts_with("DSP")) resources.dsps += count;
    if (cell.starts_with("RAMB"))
      resources.block_rams += static_cast<double>(count) / (cell.starts_with("RAMB18") ? 2 : 1);
  }
  return resources;
}

}  // namespace

SourceFile synthesis_script(std::span<const std::string> modules) {
  std::string text = fmt::format(script_form, modules[0]);
  for (const std::string& module : modules) text += fmt::format("tee -o {0}.stat stat -top {0}\n", module);
  return {script_name, text};
}

std::vector<Resources> synthesise(std::span<const SourceFile> files, std::span<const std::string> modules) {
  try {
    output_of({{"yosys", "-V"}}, timeout);
  } catch (const RunError& error) {
    fail("{}; install Yosys, or export with no synthesis", error.what());
  }
  const TemporaryFolder folder;
  for (const SourceFile& file : files) folder.write(file.name, file.text);
  output_of({.command = {"yosys", "-q", "-q", script_name}, .folder = folder.path()}, timeout);
  std::vector<Resources> resources;
  for (const std::string& module : modules) resources.push_back(resources_in(folder.read(module + ".stat")));
  return resources;
}

}  // namespace weft::fpga
