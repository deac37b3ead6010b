// Kernels of many kinds, for comparing the lifter with an OpenCL compiler.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

namespace weft::testing {

/// Its behaviour is defined for floats within ±16 and integers within ±25, cast to the point's type.
struct Body {
  std::string name;
  std::string points;  // As `kernel_of` takes them.
  std::string text;    // `i` and `n` are the id and the size in dimension 0.
  std::string extra{};
};

inline std::ostream& operator<<(std::ostream& stream, const Body& body) { return stream << body.name; }

std::vector<Body> written_bodies();

/// Nested branches, loops and jumps around integer arithmetic of mixed types.
Body random_body(std::uint32_t seed);

}  // namespace weft::testing
