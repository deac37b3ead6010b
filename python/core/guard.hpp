// Conditions on a call's numbers and lengths, under which a trace holds.
#pragma once

#include <unordered_map>

#include "bindings.hpp"
#include "frontends/array/node.hpp"
#include "ir/scalar.hpp"

namespace weft::python {

/// Of an int that fits in an int64, or a float.
ir::Bits bits_of(py::handle number);

/// Arithmetic on parameters and named extents alone, which can be worked out before a run and with no compile.
class Arithmetic {
 public:
  /// It is empty if the number depends on anything else, such as an array's values or a loop's counter.
  static std::optional<Arithmetic> of(const Array& number);

  /// The parameters' names, and the extents' after a "#". One may be there twice.
  const std::vector<std::string>& variables() const { return variables_; }

  /// Whether the number is not zero, where `value_of(k)` gives the bits of the kth variable.
  bool holds(const auto& value_of) const {
    std::vector<ir::Bits> values;
    values.reserve(steps_.size());
    for (const Step& step : steps_) {
      const auto [a, b, c] = step.operands;
      values.push_back(step.op == ir::Op::constant ? step.payload
                       : step.op == ir::Op::variable
                           ? value_of(step.payload)
                           : ir::evaluate(step.op, step.from, step.to, {values[a], values[b], values[c]}));
    }
    return values.back() != 0;
  }

 private:
  struct Step {
    ir::Op op = ir::Op::constant;
    ir::Bits payload = 0;  // A constant's value, or a variable's place in `variables_`.
    DType from = DType::int64;
    DType to = DType::int64;
    std::array<std::size_t, 3> operands{};  // Earlier steps.
  };

  bool add_step(const lazy::Node& node, const std::unordered_map<const lazy::Node*, std::size_t>& places);

  std::vector<Step> steps_;
  std::vector<std::string> variables_;
};

/// What the trace took for granted about the numbers and lengths that it left open.
struct Guard {
  Arithmetic condition;
  std::vector<std::int64_t> sources;  ///< Each variable is the kth argument, or for -1 - k the kth free length.
};

}  // namespace weft::python
