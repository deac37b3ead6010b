// Lesson 4: all-pairs work, as a reduction or as a fold.
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

int main() {
  const weft::Array points = reshape(weft::array<float>({0, 0, 9, 1, 4, 6}), {3, 2});
  const weft::Array centres = reshape(weft::array<float>({1, 1, 5, 5, 8, 0}), {3, 2});

  // Write it as in NumPy. The table of all distances is described but never stored.
  const weft::Array distances = sum(square(expand_dims(points, 1) - centres), -1);
  for (const auto nearest : eval(argmin(distances, 1)).to_vector<std::int64_t>()) std::cout << nearest << ' ';  // 0 2 1
  std::cout << '\n';

  // A fold is for any other loop over rows. This one is Horner's rule for x^2 + 2x + 3.
  const weft::Array x = weft::array({0, 1, 10});
  const weft::Array polynomial =
      fold(weft::array({1, 2, 3}), zeros(x.shape(), x.dtype()),
           [&](const weft::Array& total, const weft::Array& coefficient) { return total * x + coefficient; });
  for (const int value : eval(polynomial).to_vector<int>()) std::cout << value << ' ';  // 3 6 123
  std::cout << '\n';
}
