// What a part of a kernel needs, in numbers.
#pragma once

#include <vector>

#include "ir/interpreter.hpp"
#include "runtime/ranges/part_program.hpp"
#include "runtime/ranges/range.hpp"
#include "weft/arguments.hpp"

namespace weft::runtime {

/// A part's program with a run's current sizes. `own` is always a frame of that program's parameters.
class PartGeometry {
 public:
  /// Along one axis of an operand.
  struct Need {
    Range held;   // It lies within the array, unless the operand wraps.
    Range asked;  // The range that is read, before clipping to the array.
  };

  PartGeometry(const ir::Program& program, const compiler::Kernel& kernel, const PartProgram& part,
               const ir::Frame& frame);

  /// A frame in which the imports have their values.
  const ir::Frame& imported() const { return imported_; }
  std::int64_t items(std::size_t cut) const { return items_[cut]; }
  std::int64_t halo(std::size_t cut) const { return halos_[cut]; }

  /// The range with its halo.
  Range window_of(std::size_t cut, Range range) const;
  void set_bounds(ir::Frame& own, std::size_t cut, Range range, Range window) const;
  void set(ir::Frame& own, ir::Expr parameter, std::int64_t value) const;
  /// The bounds must be set.
  Need need_of(const ir::Frame& own, const Operand& operand, const Operand::Axis& axis) const;

 private:
  const PartProgram& part_;
  const ir::Frame& frame_;
  ir::Frame imported_;
  std::vector<std::int64_t> items_;
  std::vector<std::int64_t> halos_;
};

/// Gives each import its value from the run's frame.
void import_values(const ir::Program& program, const PartProgram& part, const ir::Frame& frame, ir::Frame& own);

/// The parameters in the frame, by name.
std::vector<Argument> parameters_of(const ir::Program& program, const ir::Frame& frame);

/// The number of elements, as a double because it may overflow an int64.
double volume_of(const ir::Graph& graph, const ir::Shape& shape, const ir::Frame& frame);
/// The cost of one launch of the kernel, counted in additions.
double cost_of(const ir::Program& program, const compiler::Kernel& kernel, const ir::Frame& frame);

}  // namespace weft::runtime
