// A whole plan as one design for an FPGA: a memory, the cores, and the code of the sequencer that drives them.
// On a ring, every FPGA has the same design.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/fpga/codegen/core.hpp"
#include "backends/fpga/design/code.hpp"
#include "compiler/machine.hpp"
#include "compiler/plan.hpp"

namespace weft::fpga {

/// The machine description to give the planner.
compiler::Machine machine();

/// A piece of a step.
struct Part {
  std::string label;  // Like "k3", or "k3_0" where the kernel has several.
  std::vector<ir::ArrayId> results;
  std::string reason{};  // Why the sequencer does it, if it does.
  std::optional<Core> core{};
  std::size_t module = 0;
  Sink sink = Sink::memory;
};

/// Rows of an array that pass between the FPGAs of a ring.
struct Exchange {
  ir::ArrayId array;
  std::optional<ir::Expr> halo;  // All rows, if there is none.

  bool operator==(const Exchange&) const = default;
};

struct Design {
  ir::Program program;  // The plan's, with more expressions, variables and arrays.
  Chip chip;
  std::vector<Part> parts{};
  std::vector<std::size_t> modules{};  // For each distinct core, the first part that has it.
  std::vector<Exchange> exchanges{};
  std::vector<ir::ArrayId> given{};  // The inputs and constants that it reads.
  SequencerCode code{};
  int word_bits = 0;

  // Variables that the host may set before a run, beside the parameters and the extents.
  std::optional<ir::VariableId> place{};       // Of this FPGA in its ring.
  std::optional<ir::VariableId> is_visited{};  // Whether to ask for Visits, and for Traces. A run clears them.
  std::optional<ir::VariableId> is_traced{};
};

/// Whether a design can stop to show its loops and its cores' counts to the host.
enum class Probes : std::uint8_t { none, all };

/// The plan must outlive it. Throws InputError, which names the cause, for what has no hardware.
Design make_design(const compiler::Plan& plan, const Chip& chip, Probes probes = Probes::all);

}  // namespace weft::fpga
