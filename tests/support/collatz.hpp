// A loop whose length differs from element to element.
#pragma once

#include <optional>
#include <vector>

#include "weft/weft.hpp"

namespace weft::testing {

/// From 0 it never ends, unless it has a limit.
inline Array collatz_steps(const Array& start, const std::optional<Extent>& limit = {}) {
  using Arrays = std::vector<Array>;
  return while_loop(
      {start, 0}, [](const Arrays& c, const Array&) { return c[0] != 1; },
      [](const Arrays& c, const Array&) { return Arrays{where(c[0] & 1, 3 * c[0] + 1, c[0] >> 1), c[1] + 1}; },
      limit)[1];
}

}  // namespace weft::testing
