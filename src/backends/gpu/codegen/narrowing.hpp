// Which int64 values a GPU may hold in 32 bits, where 64-bit arithmetic takes two to five instructions for each one.
//
// Kernels are written with the type `idx`. It has 32 bits in the usual build, which runs a launch if no array, index
// space or size is over `max_narrow`. Any other launch gets a second build, in which it has 64.
#pragma once

#include <span>
#include <unordered_set>

#include "ir/program.hpp"

namespace weft::gpu {

enum class Width : std::uint8_t { narrow, wide };

/// A sum of three such numbers still fits.
constexpr std::int64_t max_narrow = std::int64_t{1} << 29;

/// Whether the variable is passed as an `idx`. Others, such as a seed, are often large.
bool is_index(const ir::Program& program, ir::VariableId variable);

/// With it, `QUOTIENT` divides by a narrow number in a multiplication and a shift (Granlund and Montgomery).
std::uint32_t multiplier_for(std::int64_t divisor);

class Narrowing {
 public:
  /// It narrows nothing.
  Narrowing() = default;
  /// `offsets` are roots that only address an array.
  Narrowing(const ir::Program& program, std::span<const ir::Expr> values, std::span<const ir::Expr> offsets);

  /// An int64 that is held as an `idx`: its value fits, or only its low bits matter. A uint64 that is held as a `uidx`:
  /// it is such a value, cast for a comparison.
  bool is_held_narrow(ir::Expr expr) const { return held_.contains(expr); }
  /// Whether the operation takes its operands as they are held.
  bool is_computed_narrow(ir::Expr expr) const { return computed_.contains(expr); }

 private:
  std::unordered_set<ir::Expr> held_;
  std::unordered_set<ir::Expr> computed_;
};

}  // namespace weft::gpu
