// One kernel of a plan as a program of its own, which computes any one box of it.
//
// That program's inputs are the parts of the kernel's operands that the box needs, and its parameters tell where they
// lie. It is compiled and run like any other, so no device knows of ranges or shards.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/ranges/split.hpp"

namespace weft::runtime {

/// A stored array as an input of the program. Loads that read far apart get separate operands.
struct Operand {
  /// In the part's program: a position in the whole array, for each index of `space`.
  struct Read {
    ir::Expr position;
    std::optional<Edge> edge;
    ir::Shape space;
  };

  struct Axis {
    int number;
    bool wraps;       // If so, the part may reach past the ends, and is filled from the other end.
    ir::Expr origin;  // The parameter for where the part begins.
    std::vector<Read> reads{};
  };

  ir::ArrayId array;  // In the plan.
  std::string port;
  std::vector<Axis> axes{};  // Those along which a part will do. The others are needed whole.
  bool is_exact = false;     // A collective takes just what it needs. A stage also takes a larger part.

  int first_axis() const { return axes.empty() ? Cut::no_axis : axes[0].number; }
};

struct PartOptions {
  std::vector<Cut> cuts;
  /// For a shard, an operand is a part along every axis where that can help, and not only along one cut.
  bool is_for_shard = false;
  /// These operands may be given less than is needed. The elements that read beyond it are then wrong, but safe.
  std::set<std::size_t> clamped{};
};

/// Its outputs are the kernel's results, for the box with its halo. These kernels have other forms:
///
/// | A Reduce of floats, cut along removed axes | gives float64 totals over the last such axis and those after it |
/// | a search, cut along removed axes           | gives positions within the box, and then the values found       |
/// | a Compact that is cut                      | gives as many positions as it finds                             |
/// | an Update with stages                      | writes into its first input, a part of the base, from `starts`  |
struct PartProgram {
  /// A parameter that has the value of a variable or a size of the plan.
  struct Import {
    ir::Expr parameter;
    ir::Expr value;
  };

  /// The parameters of a cut: where the range with its halo begins and how long it is, and the range within that.
  struct Bounds {
    ir::Expr origin;
    ir::Expr length;
    ir::Expr first_kept;
    ir::Expr end_kept;
  };

  std::vector<Cut> cuts;
  std::vector<Bounds> bounds{};
  ir::Program program{};
  std::vector<Operand> operands{};  // In the order of the inputs, after any base.
  std::vector<Import> imports{};
  std::vector<ir::Expr> starts{};
};

PartProgram make_part_program(const ir::Program& program, const compiler::Kernel& kernel, const PartOptions& options);

}  // namespace weft::runtime
