#include "weft/array.hpp"

#include "base/errors.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/elementwise.hpp"
#include "weft/views.hpp"

namespace weft {
namespace {

Array literal_from(Scalar value) {
  const DType given = value.dtype();
  const bool widens = is_integer(given) && ir::fits(value.bits(), given, DType::int64);
  const DType type = is_float(given) ? DType::float64 : widens ? DType::int64 : given;
  return lazy::make("literal",
                    {.kind = lazy::Literal{ir::convert(value.bits(), given, type)}, .type = type, .weak = true});
}

// An array in the caller's memory, where a complex one has its parts side by side.
Array given(std::string_view operation, lazy::Kind kind, DType type, Shape shape) {
  if (!is_complex(type)) return lazy::make(operation, {std::move(kind), type, std::move(shape)});
  shape.emplace_back(2);
  return lazy::from_interleaved(lazy::make(operation, {std::move(kind), part_of(type), std::move(shape)}));
}

Array value_of(const Extent& extent) {
  if (const auto known = extent.known()) {
    return lazy::make("extent", {.kind = lazy::KnownSize{*known}, .type = DType::int64, .weak = true});
  }
  return lazy::make("extent", {.kind = lazy::Elementwise{ir::Op::cast},
                               .type = DType::int64,
                               .operands = {lazy::Handles::wrap(lazy::Handles::pointer(extent))},
                               .weak = true});
}

}  // namespace

Array::Array(Scalar value) : Array(literal_from(value)) {}
Array Array::from_parts(double real, double imaginary) { return lazy::pair(real, imaginary); }
Array::Array(const Extent& extent) : Array(value_of(extent)) {}

DType Array::dtype() const { return node_->type; }
const Shape& Array::shape() const { return node_->shape; }
Extent Array::extent(int axis) const { return shape()[lazy::normalise_axis("extent", axis, rank())]; }
Extent Array::size() const { return lazy::product_of(shape()); }
Array Array::operator[](const Operand& indices) const { return take(*this, indices, 0); }

Array input(std::string name, DType type, Shape shape, const Caller& /*caller*/) {
  if (name.empty()) refuse("input: the name is empty");
  lazy::ShapeRules rules("input");
  rules.expect_not_negative(shape);
  if (!rules.checks().empty()) refuse("input '{}': each extent must be a number or a name", name);
  return given("input", lazy::Port{std::move(name)}, type, std::move(shape));
}

Array parameter(std::string name, Scalar default_value) {
  if (name.empty()) refuse("parameter: the name is empty");
  return lazy::make("parameter", {lazy::Parameter{std::move(name), default_value.bits()}, default_value.dtype()});
}

Array array(Buffer elements) {
  const DType type = elements.dtype();
  Shape shape(elements.extents().begin(), elements.extents().end());
  return given("array", lazy::Data{std::move(elements)}, type, std::move(shape));
}

Array full(const Shape& shape, const Operand& value, DType type) { return broadcast_to(cast(value, type), shape); }
Array zeros(const Shape& shape, DType type, const Caller& /*caller*/) { return full(shape, 0, type); }
Array iota(const Extent& count, DType type, const Caller& /*caller*/) { return coordinate({count}, 0, type); }

Array coordinate(const Shape& shape, int axis, DType type, const Caller& /*caller*/) {
  const std::size_t along = lazy::normalise_axis("coordinate", axis, static_cast<int>(shape.size()));
  lazy::ShapeRules rules("coordinate");
  rules.expect_not_negative(shape);
  const auto element = [=](lazy::ElementContext& at) { return at.graph().cast(at.index()[along], type); };
  return lazy::make("coordinate",
                    {.kind = lazy::Formula{element}, .type = type, .shape = shape, .checks = rules.checks()});
}

}  // namespace weft
