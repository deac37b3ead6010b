// A Plan as source code, and what the host must do to run each of its kernels.
//
// The host's part is data too, so that one description serves a device at run time and exported C alike.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "backends/gpu/codegen/dialect.hpp"
#include "backends/gpu/codegen/narrowing.hpp"
#include "compiler/machine.hpp"
#include "compiler/plan.hpp"

namespace weft::gpu {

struct Schedule {
  int threads;               // In a group; a power of two.
  std::int64_t local_bytes;  // For a group.
  std::size_t max_arguments;

  /// With one thread, a group takes long runs of neighbouring elements, which a processor's compiler vectorises.
  bool is_serial() const { return threads == 1; }
  /// A processor gains nothing by narrow indices.
  Width usual_width() const { return is_serial() ? Width::wide : Width::narrow; }
  compiler::Machine machine() const;
};

/// What every CUDA device has, and every OpenCL GPU in practice.
constexpr Schedule for_gpus{256, 32 << 10, 128};
constexpr Schedule for_processors{1, 256 << 10, 128};

constexpr std::int64_t max_groups = (std::int64_t{1} << 31) - 1;

// Expressions here are arithmetic on variables. Arrays and variables past the plan's own last for one launch.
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
/// Runs a function in zero or more work-groups. Its arguments are in the order of the fields.
struct Dispatch {
  std::size_t function;
  ir::Expr groups;
  std::vector<ir::ArrayId> arrays;
  std::vector<ir::Expr> words;     // Of 64 bits.
  std::vector<ir::Expr> indices;   // Each is an `idx`.
  std::vector<ir::Expr> divisors;  // For each, an `idx` that in a narrow launch is its `multiplier_for`.
};
/// Runs a kernel that is a Native.
struct AsWritten {
  const compiler::Kernel* kernel;
};
/// Offers a batch of matrix products to the device's library, and sets `is_taken` to whether that has computed them.
struct OfferProduct {
  struct Matrices {
    ir::ArrayId array;
    std::array<ir::Expr, 3> strides;  // Between matrices, rows and columns.
  };
  ir::VariableId is_taken;
  std::array<ir::Expr, 4> sizes;   // The batch, the rows, the columns and the depth.
  std::array<Matrices, 3> arrays;  // The result, and the left and the right operand.
};
/// An `if`, or a `while`.
struct Branch {
  ir::Expr condition;
  bool repeats;
  std::vector<Command> body;
};

struct Command {
  std::variant<Set, Reserve, Point, Dispatch, AsWritten, OfferProduct, Branch> action;
};

struct Module {
  ir::Program program;  // The plan's, with more expressions, variables and arrays.
  const Dialect& dialect;
  Schedule schedule;
  std::vector<std::vector<Command>> scripts{};   // By kernel.
  std::vector<std::vector<ir::Shape>> spaces{};  // By kernel: those of its arrays and its stages.
  std::size_t functions = 0;
  std::string text{};  // Of the functions.

  std::string source(Width width) const;
};

/// What comes before the functions.
std::string prelude_of(const Dialect& dialect, const Schedule& schedule, Width width, bool with_float64);

std::string function_name(std::size_t function);

/// The plan must have been made for the schedule's machine. No name or message of the user's gets into the source.
Module translate(const compiler::Plan& plan, const Dialect& dialect, const Schedule& schedule);

}  // namespace weft::gpu
