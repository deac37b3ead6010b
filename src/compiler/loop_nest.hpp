// The loop nest: a small statement IR, for sequential loops whose steps are too short to be worth a launch each.
//
// Unlike a Program it has state. Statements run in order, variables can be set again, and a load gives what its buffer
// holds at that moment. A buffer is named by one of the arrays that live in it, and a load has one operand, an offset.
// No two buffers overlap unless both are only read.
#pragma once

#include <array>
#include <optional>
#include <variant>
#include <vector>

#include "ir/program.hpp"

namespace weft::compiler {

/// A check, as a step of a plan or within a nest.
struct Check : ir::Check {
  ir::Location location;
};

}  // namespace weft::compiler

namespace weft::compiler::nest {

struct Statement;
using Statements = std::vector<Statement>;

/// Evaluates all the values, and then writes each to its place, which is a load.
struct Store {
  std::vector<ir::Expr> places;
  std::vector<ir::Expr> values;
};

/// `for (index = 0; index < count; ++index) { body; if (stop) break; }`
struct For {
  ir::VariableId index;
  ir::Expr count;
  Statements body;
  ir::Expr stop;
  bool is_over_row = false;  // Whether it is a loop over the elements of a row, which may be short.
};

struct If {
  ir::Expr condition;
  std::array<Statements, 2> arms;
};

/// Allocates `count` elements for a buffer that is local to the nest. Its old contents are lost.
struct Reserve {
  ir::ArrayId buffer;
  ir::Expr count;
};

/// Calls the device's own reduction of one row, and writes the result to a place.
struct Reduce {
  ir::Reduction kind;
  ir::Expr row;                     // A load of its first element.
  std::optional<ir::Expr> factors;  // For a sum of floats, the same of a row that multiplies it.
  ir::Expr length;
  ir::Expr place;
};

/// Where one of the nest's checks is false, reports it to the host. If it stops the run, the nest then ends.
struct Report {
  std::size_t check;
};

struct Statement {
  std::variant<ir::Let, Store, For, If, Reserve, Reduce, Report> action;
};

}  // namespace weft::compiler::nest

namespace weft::compiler {

/// The caller chooses the range of the outer loop's index, so it can pause between iterations.
struct LoopNest {
  nest::For loop;
  std::vector<Check> checks{};
};

}  // namespace weft::compiler
