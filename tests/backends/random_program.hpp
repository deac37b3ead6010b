// Seeded random programs whose every bit is defined, so that devices can be compared exactly.
#pragma once

#include <random>

#include "weft/weft.hpp"

namespace weft::testing {

/// Its inputs have shapes made of the extents "n" and "m" and of short constants.
class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed);

  unsigned seed() const { return seed_; }
  const Program& program() const { return program_; }
  std::vector<Argument> arguments(std::int64_t n, std::int64_t m, double special_rate);

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  int between(int low, int high) { return low + below(high - low + 1); }
  DType any_type();
  Edge any_edge() { return static_cast<Edge>(below(4)); }
  Array recent();
  Array partner_for(const Array& x);

  Program generate();
  Array step(const Array& x);
  Array unary(const Array& x);
  Array binary(const Array& a, const Array& b);
  Array stencil(const Array& x, int axis);
  Array view(const Array& x, int axis);
  Array reduction(const Array& x, int axis);
  Array collective(const Array& x, int axis);
  Array folded(const Array& x);
  Array looped(const Array& x);
  std::vector<Array> statements(std::vector<Array> arrays, const Extent& index, int depth);
  Array assigned(const Array& x, const Array& other, const Extent& index);

  unsigned seed_;
  std::mt19937 random_;
  std::vector<Array> inputs_;
  std::vector<std::vector<int>> input_axes_;  // Each is a constant extent, or -1 for n, or -2 for m.
  std::vector<Array> pool_;
  Program program_;
};

using Sizes = std::vector<std::pair<int, int>>;

/// Asserts that two compiles of the program give the same bits, or the same error, for each n and m. Counts the runs
/// that end well.
void compare_runs(RandomProgram& random, const Executable& reference, const Executable& fused, const Sizes& sizes,
                  int& compared);

/// The same for the seed's program, on the reference and on the device.
void compare_with_reference(unsigned seed, const Device& device, const Sizes& sizes, int& compared);

}  // namespace weft::testing
