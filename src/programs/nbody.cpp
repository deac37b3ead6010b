#include "programs/precision.hpp"
#include "weft/weft.hpp"

namespace weft::library {

Array nbody(const Operand& bodies, const Extent& steps, const Array& dt, const Array& softening) {
  if (bodies.rank() != 2 || bodies.extent(1).known() != 7)
    throw InputError("nbody: the bodies must have the shape [N, 7]");
  const DType real = working_type(bodies);
  const Array h = cast(dt, real);
  const Array self = iota(bodies.extent(0));
  const Array zero = zeros({bodies.extent(0)}, real);

  return iterate(steps, {cast(bodies, real)}, [&](const std::vector<Array>& state) {
    const auto column = [&](int k) { return take(state[0], k, 1); };
    const auto drifted = [&](int axis) { return column(axis) + column(3 + axis) * (h / 2); };
    const Array places = stack({drifted(0), drifted(1), drifted(2), column(6)}, 1);
    const std::vector<Array> pull =
        fold_many(places, {zero, zero, zero}, [&](const auto& a, const Array& other, const Array& which) {
          const auto to = [&](int axis) { return other[axis] - take(places, axis, 1); };
          const std::vector<Array> d{to(0), to(1), to(2)};
          const Array inverse = rsqrt(cast(square(softening), real) + square(d[0]) + square(d[1]) + square(d[2]));
          const Array weight = where(self != which, other[3] * inverse * square(inverse), 0);
          return std::vector{a[0] + weight * d[0], a[1] + weight * d[1], a[2] + weight * d[2]};
        });
    const std::vector<Array> v{column(3) + pull[0] * h, column(4) + pull[1] * h, column(5) + pull[2] * h};
    const auto moved = [&](int axis) { return take(places, axis, 1) + v[axis] * (h / 2); };
    return std::vector{stack({moved(0), moved(1), moved(2), v[0], v[1], v[2], column(6)}, 1)};
  })[0];
}

}  // namespace weft::library
