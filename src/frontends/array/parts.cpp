#include "frontends/array/parts.hpp"

#include "base/errors.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/complex.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft::lazy {
namespace {

using ir::Op;

// Smith's method: scaling by the ratio of the divisor's parts keeps their squares from overflowing.
Array divide(const Array& a, const Array& b) {
  const Array is_flat = abs(real(b)) >= abs(imag(b));
  const Array greater = where(is_flat, real(b), imag(b));
  const Array lesser = where(is_flat, imag(b), real(b));
  const Array ratio = where(greater == 0, 0, lesser / greater);
  const Array scale = greater + lesser * ratio;
  const Array first = where(is_flat, real(a), imag(a));
  const Array second = where(is_flat, imag(a), real(a));
  const Array across = (second - first * ratio) / scale;
  return pair((first + second * ratio) / scale, where(is_flat, across, -across));
}

Array square_root(const Array& z) {
  const Array greater = sqrt(where(real(z) < 0, -real(z), real(z)) * 0.5 + abs(z) * 0.5);
  const Array lesser = where(greater == 0, 0, copysign(imag(z), 1) * 0.5 / greater);
  return pair(where(real(z) < 0, lesser, greater), copysign(where(real(z) < 0, greater, lesser), imag(z)));
}

Array exponential(const Array& z) {
  const Array radius = exp(real(z));
  return pair(radius * cos(imag(z)), where(imag(z) == 0 && !isfinite(radius), imag(z), radius * sin(imag(z))));
}

}  // namespace

Array pair(Array real, Array imaginary) {
  if (!surely_equal(real.shape(), imaginary.shape())) {
    const Shape shape = ShapeRules("complex").broadcast(real.shape(), imaginary.shape());
    real = broadcast_to(real, shape);
    imaginary = broadcast_to(imaginary, shape);
  }
  return make("complex", {.kind = Pair{},
                          .type = complex_of(real.dtype()),
                          .shape = real.shape(),
                          .operands = {real, imaginary},
                          .weak = node_of(real).weak && node_of(imaginary).weak});
}

Array from_interleaved(const Array& parts) {
  const Array real = take(parts, 0, -1);
  return make("complex", {Pair{}, complex_of(parts.dtype()), real.shape(), {real, take(parts, 1, -1), parts}});
}

Array interleaved(const Array& z) {
  const std::vector<Array>& parts = node_of(z).operands;
  return parts.size() > 2 ? parts[2] : stack(parts, -1);
}

Array make_by_parts(std::string_view operation, Description description) {
  if (!is_complex(description.type)) return make(operation, std::move(description));
  const auto make_part = [&](std::size_t which) {
    Description part = description;
    part.type = part_of(part.type);
    for (Array& operand : part.operands) {
      if (is_complex(operand.dtype())) operand = Array(node_of(operand).operands[which]);
    }
    return make(operation, std::move(part));
  };
  return pair(make_part(0), make_part(1));
}

Array bilinear(const Array& a, const Array& b, const std::function<Array(const Array&, const Array&)>& product) {
  if (!is_complex(a.dtype()) && !is_complex(b.dtype())) return product(a, b);
  if (!is_complex(a.dtype())) return pair(product(a, real(b)), product(a, imag(b)));
  if (!is_complex(b.dtype())) return pair(product(real(a), b), product(imag(a), b));
  // Each product of the imaginary part is rounded, so that a number times its conjugate is real.
  return pair(product(real(a), real(b)) - product(imag(a), imag(b)),
              product(real(a), imag(b)) - product(-imag(a), real(b)));
}

Array complex_elementwise(std::string_view operation, Op op, const std::vector<Array>& operands) {
  const Array& a = operands.front();
  const Array& b = operands.back();
  switch (op) {
    case Op::neg: return pair(-real(a), -imag(a));
    case Op::add: return pair(real(a) + real(b), imag(a) + imag(b));
    case Op::sub: return pair(real(a) - real(b), imag(a) - imag(b));
    case Op::mul: return bilinear(a, b, [](const Array& x, const Array& y) { return x * y; });
    case Op::div: return divide(a, b);
    case Op::eq: return real(a) == real(b) && imag(a) == imag(b);
    case Op::ne: return real(a) != real(b) || imag(a) != imag(b);
    case Op::select: return pair(where(a, real(operands[1]), real(b)), where(a, imag(operands[1]), imag(b)));
    case Op::abs: return hypot(real(a), imag(a));
    case Op::sqrt: return square_root(a);
    case Op::exp: return exponential(a);
    case Op::log: return pair(log(abs(a)), angle(a));
    default: refuse("{} is not defined on {}", operation, name_of(b.dtype()));
  }
}

std::vector<Array> split(const std::vector<Array>& arrays) {
  std::vector<Array> parts;
  for (const Array& each : arrays) {
    parts.push_back(real(each));
    if (is_complex(each.dtype())) parts.push_back(imag(each));
  }
  return parts;
}

std::vector<Array> rejoin(const std::vector<Array>& parts, const std::vector<Array>& models) {
  std::vector<Array> arrays;
  auto part = parts.begin();
  for (const Array& model : models) {
    arrays.push_back(is_complex(model.dtype()) ? pair(part[0], part[1]) : part[0]);
    part += is_complex(model.dtype()) ? 2 : 1;
  }
  return arrays;
}

}  // namespace weft::lazy
