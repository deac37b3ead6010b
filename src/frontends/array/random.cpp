#include "weft/random.hpp"

#include <numbers>

#include "base/errors.hpp"
#include "frontends/array/philox.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft {
namespace {

using enum DType;

// One block's words as uniform numbers: the top 24 bits of each, or the top 53 of each pair.
std::vector<Array> uniforms(const lazy::Words& words, DType type) {
  const auto narrow = [&](std::size_t k) { return cast(cast(words.at(k) >> 8, int32), float32) * 0x1p-24; };
  const auto wide = [&](std::size_t k) {
    return cast(cast((cast(words.at(k), uint64) << 32 | words.at(k + 1)) >> 11, int64), float64) * 0x1p-53;
  };
  return type == float32 ? std::vector{narrow(0), narrow(1), narrow(2), narrow(3)} : std::vector{wide(0), wide(2)};
}

// The cosine and the sine of a fraction of a turn. Quarter turns come off exactly, which leaves float32 two short
// polynomials (Chebyshev fits).
std::array<Array, 2> on_circle(const Array& turn) {
  const Array quarters = round(4 * turn);
  const Array t = 4 * turn - quarters;
  const Array s = t * t;
  const bool is_narrow = turn.dtype() == float32;
  const Array x = is_narrow ? (((9.0362807e-04 * s - 2.086007e-02) * s + 2.536692e-01) * s - 1.2337005) * s + 1
                            : cos(std::numbers::pi / 2 * t);
  const Array y = is_narrow ? (((-4.602149e-03 * s + 7.968022e-02) * s - 6.459635e-01) * s + 1.5707964) * t
                            : sin(std::numbers::pi / 2 * t);
  const Array is_odd = abs(quarters - 2) == 1;
  const Array across = where(is_odd, -y, x);
  const Array up = where(is_odd, x, y);
  const Array is_opposite = abs(quarters - 2.5) < 1;
  return {where(is_opposite, -across, across), where(is_opposite, -up, up)};
}

// Box and Muller's transform of each pair.
std::vector<Array> normals(const lazy::Words& words, DType type) {
  const std::vector<Array> u = uniforms(words, type);
  std::vector<Array> values;
  for (std::size_t k = 0; k < u.size(); k += 2) {
    const Array radius = sqrt(-2 * log(1 - u[k]));
    for (const Array& part : on_circle(u[k + 1])) values.push_back(radius * part);
  }
  return values;
}

Array generate(std::string_view operation, const Shape& shape, const Array& seed, DType type,
               std::vector<Array> (*convert)(const lazy::Words&, DType)) {
  if (!is_float(type)) refuse("{}: the type must be a float, not {}", operation, name_of(type));
  if (seed.rank() != 0 || !is_integer(seed.dtype())) {
    refuse("{}: the seed must be one integer, not {}{}", operation, name_of(seed.dtype()),
           lazy::describe(seed.shape()));
  }
  const auto low = [](const Array& wide) { return cast(wide, uint32); };
  const auto high = [](const Array& wide) { return cast(cast(wide, uint64) >> 32, uint32); };
  const auto from_blocks = [&](const Shape& blocks) {
    const Array number = reshape(iota(lazy::product_of(blocks)), blocks);
    return stack(convert(lazy::philox({low(number), high(number), low(0), low(0)}, {low(seed), high(seed)}), type), -1);
  };

  // If the last axis is exactly one Philox block, skipping the reshape lets its elements share that block's work.
  const std::int64_t per_block = type == float32 ? 4 : 2;
  if (!shape.empty() && shape.back().known() == per_block) return from_blocks({shape.begin(), shape.end() - 1});
  const Extent size = lazy::product_of(shape);
  return reshape(slice(flatten(from_blocks({(size + (per_block - 1)) / per_block})), 0, 0, size), shape);
}

}  // namespace

Array random_uniform(const Shape& shape, const Operand& seed, DType type) {
  return generate("random_uniform", shape, seed, type, uniforms);
}
Array random_normal(const Shape& shape, const Operand& seed, DType type) {
  return generate("random_normal", shape, seed, type, normals);
}

}  // namespace weft
