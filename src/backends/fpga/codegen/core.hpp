// A core: the hardware for a chain of stages.
//
// A run scans the long axes of the last stage in row-major order, `lanes` elements of the innermost at a time. It
// starts before the origin by as much as the stencils need. For each position from the origin on it gives one beat of
// a stream, which holds the writes of all lanes and of all places on the short axes.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "backends/fpga/codegen/chain.hpp"
#include "backends/fpga/codegen/circuit.hpp"
#include "backends/fpga/codegen/memory.hpp"
#include "backends/fpga/codegen/timing.hpp"
#include "ir/interpreter.hpp"

namespace weft::fpga {

/// What a design is built for.
struct Chip {
  int lanes;
  std::int64_t depth;   // The longest line of a stencil.
  std::int64_t memory;  // In elements: a power of two.
  int ring = 1;         // How many FPGAs share the work.
};

/// Throws InputError for one that is out of bounds. The memory is rounded up.
Chip chip_with(std::int64_t lanes, std::int64_t depth, std::int64_t memory);

inline int address_bits(const Chip& chip) { return std::countr_zero(static_cast<std::uint64_t>(chip.memory)); }

/// A part of the first axis.
struct Rows {
  ir::Expr begin;
  ir::Expr end;
};

/// An axis of the scan, by the numbers of its arguments.
struct ScanAxis {
  std::size_t first;
  std::size_t last;
  std::optional<std::size_t> line{};  // The positions from one step to the next, if it has line buffers.
};

struct Core {
  int lanes;
  std::optional<Rows> rows{};       // All, if there are none.
  std::vector<std::size_t> axes{};  // The axes of the last stage that are scanned.
  ir::Point lead{};                 // How far before the origin the scan starts, on each of its axes.

  std::vector<ir::Expr> arguments{};  // These belong to the program's graph, and not the circuit's.
  std::vector<ScanAxis> scan{};
  Circuit circuit{};
  Timing timing{};
};

/// The values of the chain's last stage must be writes: for each an enable, a uint32 address and a value. Throws
/// InputError, which names the cause, for what has no hardware.
Core make_core(ir::Program& program, const Chain& chain, int lanes, std::optional<Rows> rows,
               const AddressOf& address_of);

constexpr std::size_t fields_of_a_write = 3;
inline std::size_t writes_of(const Core& core) { return core.circuit.results.size() / fields_of_a_write; }
/// The loads, in the order of their ports.
std::vector<ir::Expr> reads_of(const Core& core);

/// The cycles from a position to its beat, for one pass: the pipeline and its skid buffer.
inline int latency_of(const Core& core) { return core.timing.latency + 2; }

}  // namespace weft::fpga
