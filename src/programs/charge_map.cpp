#include <algorithm>

#include "programs/precision.hpp"
#include "weft/weft.hpp"

namespace weft::library {

Array charge_map(const Operand& atoms, const Array& origin, const Shape& shape, const Array& spacing,
                 const std::optional<Array>& kappa) {
  if (atoms.rank() != 2 || atoms.extent(1).known() != 4)
    throw InputError("charge_map: the atoms must have the shape [N, 4]");
  if (shape.size() != 3) throw InputError("charge_map: the grid must have three axes");
  const DType real = working_type(atoms);
  const auto grid = [&](int axis) {
    return cast(origin[axis] + spacing * coordinate(shape, axis, DType::float64), real);
  };
  // Float sums are not reordered, so axes of extent 1 go first: their part of r2 is then computed once for many points.
  std::vector axes{0, 1, 2};
  std::ranges::stable_partition(axes, [&](int axis) { return shape[axis].known() == 1; });

  return fold(cast(atoms, real), zeros(shape, real), [&](const Array& potential, const Array& atom) {
    const auto along = [&](int axis) { return square(grid(axis) - atom[axis]); };
    const Array r2 = along(axes[0]) + along(axes[1]) + along(axes[2]);
    const Array nearness = rsqrt(r2);
    const Array charge = kappa ? atom[3] * exp(cast(-*kappa, real) * (r2 * nearness)) : atom[3];
    return where(r2 == 0, potential, potential + charge * nearness);
  });
}

}  // namespace weft::library
