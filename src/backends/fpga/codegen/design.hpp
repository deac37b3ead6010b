// A plan for an FPGA: its cores, and the work that stays on the host.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/fpga/codegen/core.hpp"
#include "compiler/machine.hpp"
#include "compiler/plan.hpp"

namespace weft::fpga {

/// The machine description to give the planner.
compiler::Machine machine();

/// A piece of a kernel.
struct Part {
  std::string label;  // Like "k3", or "k3_0" where the kernel has several.
  std::optional<Core> core;
  std::string module;                       // The label of the first part whose core is the same hardware.
  std::string reason;                       // Why the host does it, if it does.
  std::vector<compiler::Kernel> on_host{};  // The same work for a processor.
};

struct Design {
  ir::Program program;                   // The plan's, with more expressions and arrays.
  std::vector<std::vector<Part>> parts;  // By kernel, in the order in which they run.
};

/// Throws InputError, which names the cause, for what neither a core nor the host's share of the work covers.
Design make_design(const compiler::Plan& plan, const Chip& chip);

/// The parts that are cores, in order.
std::vector<const Part*> cores_of(const Design& design);
/// One part for each distinct Verilog module: the first that uses it.
std::vector<const Part*> modules_of(const Design& design);

}  // namespace weft::fpga
