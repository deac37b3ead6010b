// One kernel of a plan as a program of its own, which computes any one range of it.
//
// That program's inputs are the parts of the kernel's operands that the range needs, and its parameters tell where they
// lie. It is compiled and run like any other, so no device knows of ranges.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/ranges/split.hpp"

namespace weft::runtime {

/// A stored array as an input of the phase. Loads that read far apart get separate operands.
struct Operand {
  /// In the phase's program: a position along `axis` of the whole array, for each index of `space`.
  struct Read {
    ir::Expr position;
    std::optional<Edge> edge;
    ir::Shape space;
  };

  ir::ArrayId array;  // In the plan.
  std::string port;
  int axis = Split::no_axis;  // With none, it is needed whole.
  bool wraps = false;         // If so, its part may reach past the ends, and is filled from the other end.
  std::vector<Read> reads{};
  ir::Expr origin{};  // The parameter for where its part begins.
};

struct Phase {
  /// A parameter that has the value of a variable or a size of the plan.
  struct Import {
    ir::Expr parameter;
    ir::Expr value;
  };

  Split split;
  ir::Program program{};  // Its outputs are the kernel's results, for the range with its halo.
  std::vector<Operand> operands{};
  std::vector<Import> imports{};
  // Parameters: where the range with its halo begins and how long it is, and the range within that.
  ir::Expr origin{};
  ir::Expr length{};
  ir::Expr first_kept{};
  ir::Expr end_kept{};
};

Phase make_phase(const ir::Program& program, const compiler::Kernel& kernel);

}  // namespace weft::runtime
