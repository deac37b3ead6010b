// What the cost model knows about each definition.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/program.hpp"

namespace weft::compiler {

struct Traits {
  /// The cost of one element, assuming that the Maps that it reads are inlined.
  std::int64_t cost = 1;
  /// The number of operations in its own expression.
  std::int64_t size = 0;
  /// It only renames another array's elements.
  bool is_view = false;
  /// It is far larger than anything it is made from, like the distances between all pairs of points.
  /// Computing it twice beats storing it.
  bool expands = false;
};

/// The traits of the next definition, given those of all before it.
Traits traits_of_next(const ir::Program& program, const std::vector<Traits>& earlier);

std::vector<Traits> find_traits(const ir::Program& program);

}  // namespace weft::compiler
