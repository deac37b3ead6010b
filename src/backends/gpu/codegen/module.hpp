// A Plan as source code, and what the host must do to run each of its kernels.
//
// The host's part is data too, so that one description serves a device at run time and exported C alike.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "backends/gpu/codegen/dialect.hpp"
#include "compiler/machine.hpp"
#include "compiler/plan.hpp"

namespace weft::gpu {

struct Schedule {
  int threads;               // In a group; a power of two.
  std::int64_t local_bytes;  // For a group.
  std::size_t max_arguments;

  /// With one thread, a group takes long runs of neighbouring elements, which a processor's compiler vectorises.
  bool is_serial() const { return threads == 1; }
  compiler::Machine machine() const;
};

/// What every CUDA device has, and every OpenCL GPU in practice.
constexpr Schedule for_gpus{256, 32 << 10, 128};
constexpr Schedule for_processors{1, 256 << 10, 128};

constexpr std::int64_t max_groups = (std::int64_t{1} << 31) - 1;

// Expressions here are integer arithmetic on variables. Arrays and variables past the plan's own last for one launch.
struct Command;

struct Set {
  ir::VariableId variable;
  ir::Expr value;
};
/// Gives a scratch array room for `count` elements.
struct Reserve {
  ir::ArrayId array;
  ir::Expr count;
};
/// Makes `alias` another name for the memory of `array`.
struct Point {
  ir::ArrayId alias;
  ir::ArrayId array;
};
/// Runs a function in zero or more work-groups. Its arguments are the arrays, and then the numbers as 64-bit words.
struct Dispatch {
  std::size_t function;
  ir::Expr groups;
  std::vector<ir::ArrayId> arrays;
  std::vector<ir::Expr> numbers;
};
/// Runs a kernel that is a Native.
struct AsWritten {
  const compiler::Kernel* kernel;
};
/// An `if`, or a `while`.
struct Branch {
  ir::Expr condition;
  bool repeats;
  std::vector<Command> body;
};

struct Command {
  std::variant<Set, Reserve, Point, Dispatch, AsWritten, Branch> action;
};

struct Module {
  ir::Program program;                        // The plan's, with more expressions, variables and arrays.
  std::vector<std::vector<Command>> scripts;  // By kernel.
  std::size_t functions = 0;
  std::string source;
  bool needs_float64 = false;
};

/// What comes before the functions.
std::string prelude_of(const Dialect& dialect, const Schedule& schedule, bool with_float64);

std::string function_name(std::size_t function);

/// The plan must have been made for the schedule's machine. No name or message of the user's gets into the source.
Module translate(const compiler::Plan& plan, const Dialect& dialect, const Schedule& schedule);

}  // namespace weft::gpu
