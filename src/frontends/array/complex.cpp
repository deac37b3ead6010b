#include "weft/complex.hpp"

#include <array>

#include "base/errors.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/promote.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/elementwise.hpp"

namespace weft {
namespace {

Array transform(std::string_view operation, const Array& x, int axis, bool inverse) {
  const std::size_t along = lazy::normalise_axis(operation, axis, x.rank());
  const std::size_t last = x.shape().size() - 1;
  const Array rows = lazy::interleaved(
      lazy::move_axis(cast(x, lazy::promote(lazy::as_float(x).dtype(), DType::complex64)), along, last));
  const lazy::Collective transforming{[=](auto arrays, auto) { return ir::Fourier{arrays[0], inverse}; }};
  const Array result = lazy::make(operation, {transforming, rows.dtype(), rows.shape(), {rows}});
  return lazy::move_axis(lazy::from_interleaved(result), last, along);
}

}  // namespace

Array complex(const Operand& real, const Array& imaginary) {
  const DType type = lazy::float_type_for(lazy::common_type(std::array<Array, 2>{real, imaginary}));
  if (is_complex(type)) refuse("complex: the parts must be real, not {}", name_of(type));
  return lazy::pair(lazy::convert(real, type), lazy::convert(imaginary, type));
}

Array real(const Operand& z) { return is_complex(z.dtype()) ? lazy::node_of(z).operands[0] : z; }
Array imag(const Operand& z) {
  return is_complex(z.dtype()) ? lazy::node_of(z).operands[1] : zeros(z.shape(), z.dtype());
}
Array conj(const Operand& z) {
  if (z.dtype() == DType::boolean) return cast(z, DType::int8);
  return is_complex(z.dtype()) ? lazy::pair(real(z), -imag(z)) : Array(z);
}
Array angle(const Operand& z) { return atan2(imag(z), real(z)); }

Array fft(const Operand& x, int axis) { return transform("fft", x, axis, false); }
Array ifft(const Operand& x, int axis) { return transform("ifft", x, axis, true); }

}  // namespace weft
