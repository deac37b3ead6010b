#include "weft/checks.hpp"

#include <limits>

#include "base/errors.hpp"
#include "frontends/array/checks.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/shapes.hpp"
#include "weft/elementwise.hpp"
#include "weft/reduce.hpp"

namespace weft {
namespace lazy {
namespace {

struct CheckBuilder {
  Assertion assertion;
  bool names_culprit;
  std::vector<Array> details;

  Array operator()(const Array& witness) const {
    if (node_of(witness).is_in_fold()) return make("check", {DeferredCheck{*this}, DType::boolean, {}, {witness}});
    const Array worst = witness.rank() == 0 ? witness : greatest(witness);
    std::vector<Array> operands{worst == no_witness()};
    if (names_culprit) operands.push_back(worst);
    operands.insert(operands.end(), details.begin(), details.end());
    return make("check", {assertion, DType::boolean, {}, std::move(operands)});
  }
};

Array scalar_check(Assertion assertion, const Array& condition, std::vector<Array> details) {
  details.insert(details.begin(), cast(condition, DType::boolean));
  return make("check", {std::move(assertion), DType::boolean, {}, std::move(details)});
}

Array checked(std::string_view operation, const Array& value, const Array& condition, Assertion assertion,
              const std::vector<Array>& details) {
  for (const Array& detail : details) {
    if (detail.rank() != 0)
      refuse("{}: a detail must be one number, not of shape {}", operation, describe(detail.shape()));
    if (node_of(detail).is_in_fold()) refuse("{}: a detail cannot depend on the row of a fold", operation);
  }
  if (!node_of(condition).is_in_fold())
    return attach(value, scalar_check(std::move(assertion), all(condition), details));
  return attach(value, CheckBuilder{std::move(assertion), false, details}(where(condition, no_witness(), 0)));
}

}  // namespace

Array assertion(const Array& condition, std::string message, const std::vector<Array>& details) {
  return scalar_check({ir::Severity::refusal, std::move(message)}, condition, details);
}

Array check_each(const Array& condition, const Array& culprits, std::string message, std::vector<Array> details) {
  const Array witness = where(condition, no_witness(), maximum(cast(culprits, DType::int64), no_witness() + 1));
  return CheckBuilder{{ir::Severity::refusal, std::move(message)}, true, std::move(details)}(witness);
}

Array no_witness() { return cast(std::numeric_limits<std::int64_t>::min(), DType::int64); }

Array greatest(const Array& witness) {
  return make("check", {Reducing{ir::Reduction::max, 0, witness.rank()}, DType::int64, {}, {witness}});
}

Array attach(const Array& value, const Array& check) {
  return make_by_parts("check", {.kind = Elementwise{ir::Op::cast},
                                 .type = value.dtype(),
                                 .shape = value.shape(),
                                 .operands = {value},
                                 .checks = {check}});
}

}  // namespace lazy

Array require(const Operand& value, const Array& condition, std::string message, const std::vector<Array>& details) {
  return lazy::checked("require", value, condition, {ir::Severity::refusal, std::move(message)}, details);
}

Array warn(const Operand& value, const Array& condition, std::string message, const std::vector<Array>& details) {
  return lazy::checked("warn", value, condition, {ir::Severity::warning, std::move(message)}, details);
}

}  // namespace weft
