// A core: the hardware for a chain of stages, and what the host must give it.
//
// A run scans the long axes of the last stage in row-major order, `lanes` elements of the innermost at a time. It
// starts before the origin by as much as the stencils need. Each stream gives one beat for each position of the scan,
// and the output gives one for each from the origin on. Short axes are side by side in a beat.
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

/// Of the number of a table's row.
inline int row_bits(const Chip& chip) { return std::bit_width(static_cast<std::uint64_t>(chip.depth - 1)); }

/// Elements of one array, which the host lays out in beats.
struct Feed {
  ir::ArrayId array;
  /// Loads. For a stream their index is the position of the scan; for a table it is the row, in `rows`.
  std::vector<ir::Expr> fields{};
  ir::Shape rows{};
};

/// A field of the output.
struct Outlet {
  std::size_t result;
  ir::Point position;  // Along the axes that are not scanned.
  int lane;
};

struct Core {
  Chip chip;
  std::vector<compiler::Stage> stages;  // In order. The last is the output's.
  std::vector<std::size_t> axes{};      // Those that are scanned.
  ir::Point lead{};                     // The positions before the origin, by axis of the scan.

  // In the program's graph.
  std::vector<ir::Expr> registers{};
  std::vector<Feed> tables{};
  std::vector<Feed> streams{};
  std::vector<Outlet> outlets{};

  Circuit circuit{};
  Timing timing{};
};

/// The core's inputs are numbered with the tables first.
inline const Feed& feed_of(const Core& core, std::size_t input) {
  return input < core.tables.size() ? core.tables[input] : core.streams[input - core.tables.size()];
}

/// From a beat going in to its result coming out, with one pass: the pipeline, and a register at each end.
inline int latency_of(const Core& core) { return core.timing.latency + 2; }

/// Where each field of a beat begins, in bytes, and then the beat's size. A bool takes a byte.
std::vector<std::size_t> offsets_in_beat(const ir::Graph& graph, const std::vector<ir::Expr>& fields);

/// The 32-bit words of a core's arguments. verilog/weft_registers.v has the addresses before them.
struct RegisterMap {
  static constexpr std::uint32_t control = 0x00;
  static constexpr std::uint32_t cycles = 0x08;
  static constexpr std::uint32_t passes = 0x10;
  static constexpr std::size_t max_words = 16'000;
  static constexpr std::uint32_t address_of(std::size_t word) { return 0x20 + 4 * word; }

  RegisterMap(const ir::Graph& graph, const Core& core);

  std::vector<std::size_t> last_position;               // By axis of the scan.
  std::vector<std::optional<std::size_t>> line_length;  // The same, where the axis has line buffers.
  std::vector<std::size_t> last_row;                    // By table.
  std::vector<std::size_t> registers;                   // A value of 64 bits takes two words.
  std::size_t words = 0;
};

}  // namespace weft::fpga
