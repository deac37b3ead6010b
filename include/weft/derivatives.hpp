// Derivatives of functions of arrays. Each function that is given is called once, only to describe the work. The
// results are arrays like any other, so they fuse, save and export, and can be differentiated again.
#pragma once

#include <functional>
#include <vector>

#include "weft/array.hpp"

namespace weft {

using ArrayFunction = std::function<std::vector<Array>(const std::vector<Array>&)>;

struct Derivatives {
  std::vector<Array> values;  // What the function gives.
  std::vector<Array> derivatives;
};

/// Forward mode: how fast each value changes as the arguments move along the tangents, one like each.
Derivatives jvp(const ArrayFunction& function, const std::vector<Array>& arguments, const std::vector<Array>& tangents,
                const Caller& caller = {});

/// Reverse mode: for each argument, the gradient of the sum of the values times the cotangents, one like each.
/// That by a complex argument is the one by its real part, plus i times the one by its imaginary part.
Derivatives vjp(const ArrayFunction& function, const std::vector<Array>& arguments,
                const std::vector<Array>& cotangents, const Caller& caller = {});

/// The gradient of a function that gives one real number.
Array grad(const std::function<Array(const Array&)>& function, const Operand& argument);

/// The same values, which count as constants.
Array stop_gradient(const Operand& x);

}  // namespace weft
