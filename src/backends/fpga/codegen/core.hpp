// A core: the hardware for a chain of stages, and what the host must give it.
//
// A run scans the long axes of the last stage in row-major order, `lanes` elements of the innermost at a time. It
// starts before the origin by as much as the stencils need. Each stream gives one beat for each position of the scan,
// and the output gives one for each from the origin on. A beat is one AXI-Stream transfer; it holds short axes whole.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "backends/fpga/codegen/circuit.hpp"
#include "backends/fpga/codegen/timing.hpp"
#include "compiler/plan.hpp"
#include "ir/interpreter.hpp"

namespace weft::fpga {

/// What cores are built for. See FpgaOptions.
struct Chip {
  int lanes;
  std::int64_t depth;
};

/// Throws InputError for one that is out of bounds.
Chip chip_with(std::int64_t lanes, std::int64_t depth);

/// The width of a table's row address.
inline int row_bits(const Chip& chip) { return std::bit_width(static_cast<std::uint64_t>(chip.depth - 1)); }

/// Elements of one array, which the host lays out in beats.
struct CoreInput {
  ir::ArrayId array;
  /// Loads, whose `index` nodes are the scan's position for a stream, or a position within `rows` for a table.
  std::vector<ir::Expr> fields{};
  ir::Shape rows{};
};

/// A field of the output.
struct OutputField {
  std::size_t result;
  ir::Point position;  // Along the axes that are not scanned.
  int lane;
};

struct Core {
  Chip chip;
  std::vector<compiler::Stage> stages;  // In dataflow order, so the last computes the output.
  std::vector<std::size_t> axes{};      // The axes of the last stage that are scanned.
  ir::Point lead{};                     // How far before the origin the scan starts, on each of its axes.

  // The expressions in these members belong to the program's graph, not the circuit's.
  std::vector<ir::Expr> registers{};
  std::vector<CoreInput> tables{};
  std::vector<CoreInput> streams{};
  std::vector<OutputField> outlets{};

  Circuit circuit{};
  Timing timing{};
};

/// The core's inputs are numbered with the tables first.
inline const CoreInput& feed_of(const Core& core, std::size_t input) {
  return input < core.tables.size() ? core.tables[input] : core.streams[input - core.tables.size()];
}

/// The cycles from an input beat to its result, for one pass: the pipeline, and a register at each end.
inline int latency_of(const Core& core) { return core.timing.latency + 2; }

/// Where each field of a beat begins, in bytes, and then the beat's size. A bool takes a byte.
std::vector<std::size_t> offsets_in_beat(const ir::Graph& graph, const std::vector<ir::Expr>& fields);

/// Where a core's arguments are, in 32-bit words. verilog/weft_registers.v defines the fixed registers before them.
struct RegisterMap {
  static constexpr std::uint32_t control = 0x00;
  static constexpr std::uint32_t cycles = 0x08;
  static constexpr std::uint32_t passes = 0x10;
  static constexpr std::size_t max_words = 16'000;
  static constexpr std::uint32_t address_of(std::size_t word) { return 0x20 + 4 * word; }

  RegisterMap(const ir::Graph& graph, const Core& core);

  std::vector<std::size_t> last_position;               // By axis of the scan.
  std::vector<std::optional<std::size_t>> line_length;  // Likewise, for axes that have line buffers.
  std::vector<std::size_t> last_row;                    // By table.
  std::vector<std::size_t> registers;                   // A value of 64 bits takes two words.
  std::size_t words = 0;
};

}  // namespace weft::fpga
