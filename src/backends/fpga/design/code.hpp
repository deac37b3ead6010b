// The code of a design's sequencer: a small processor that runs a plan's steps on the chip. It works out sizes and
// shared values, finds room for arrays, starts the cores and the transfers, and does what is too small for a core.
//
// A register has 64 bits, and holds a narrower value with zeros above it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "backends/fpga/codegen/operators.hpp"
#include "compiler/plan.hpp"

namespace weft::fpga {

using RegisterId = std::uint32_t;

/// As in verilog/weft_sequencer.v. The design's operations follow.
// NOLINTNEXTLINE(performance-enum-size): a design may have more operations than a byte counts.
enum class Opcode : std::uint16_t {
  ask,          // Waits until the host has served request number `target`.
  jump_unless,  // To instruction number `target`, unless the bool a is true.
  store,        // b, at the address a.
  set,          // Argument number `target` becomes a.
  move,         // This and all after it write the register `target`.
  load,
  run,       // Starts unit number a, and waits until all are idle. It gives {passes, cycles}, of 32 bits each.
  multiply,  // These two are of uint64.
  divide,
  first_operation,
};

struct Instruction {
  Opcode opcode;
  std::uint32_t target = 0;
  RegisterId a = 0;
  RegisterId b = 0;
  RegisterId c = 0;
};

/// What `run` starts. The cores follow.
enum class Unit : std::uint8_t { receive, send, exchange, first_core };

/// Where a core's stream goes. The low bits of argument 0 choose, and the next three are the scanner's modes.
enum class Sink : std::uint8_t { memory, scanner, float_sum, float_product, integer_product };
constexpr std::int64_t takes_maximum = 8, scans = 16, compacts = 32;
/// Arguments 1 to 3 are a reducer's.
constexpr std::size_t first_core_argument = 4;

/// What the sequencer asks of the host. The comments name the arguments.
namespace request {

/// The run has ended, or has not begun.
struct Idle {};
/// The host is to stream these arrays in, all but the empty ones. The extents of each.
struct Receive {
  std::vector<ir::ArrayId> arrays;
};
/// The first FPGA is about to stream the array out, unless it is empty. Its extents.
struct Send {
  ir::ArrayId array;
};
/// A check has failed. Its details.
struct Report {
  compiler::Check check;
};
/// A function that has no hardware. Its operands; the reply is the result.
struct Maths {
  Operation operation;
};
/// Of the array that was sent last. The extents of each result.
struct Factorise {
  compiler::Factorise step;
};
/// An outermost loop is between two iterations. Its count, and the extents of `arrays`. The replies, which the host may
/// read too: the iterations done, whether it has stopped, the iteration of the next visit (0 at the first), and what to
/// do. That is 0 to go on, 1 + k to send array k, and -1 - k to receive it.
struct Visit {
  const compiler::Loop* loop;
  std::vector<ir::ArrayId> arrays;
};
/// A core has run. Its elements, and what `run` gave.
struct Trace {
  std::size_t part;
};

}  // namespace request

struct Request {
  std::variant<request::Idle, request::Receive, request::Send, request::Report, request::Maths, request::Factorise,
               request::Visit, request::Trace>
      what;
  std::vector<RegisterId> arguments{};
  std::vector<RegisterId> replies{};
};

struct SequencerCode {
  std::vector<Instruction> instructions;
  std::vector<Operation> operations;
  std::vector<Request> requests;
  std::size_t arguments = first_core_argument;

  RegisterId registers = 0;
  std::map<RegisterId, ir::Bits> constants;
  std::map<ir::VariableId, RegisterId> variables;
};

}  // namespace weft::fpga
