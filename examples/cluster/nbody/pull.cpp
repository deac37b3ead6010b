// A hand-written compute module: the acceleration of the bodies that it is given, from the places of all.
#include <array>
#include <cmath>
#include <iostream>
#include <weft/module.hpp>

int main() try {
  weft::Module module;
  const auto places = module.array("places").values<float>();
  const auto pull = module.array("pull").mutable_values<float>();
  const auto softening = module.array("softening").values<float>();

  module.serve([&](weft::Rows rows) {
    for (std::int64_t i = rows.ofst; i < rows.ofst + rows.size; ++i) {
      std::array<float, 3> sum{};
      for (std::int64_t j = 0; j < std::ssize(places) / 4; ++j) {
        std::array<float, 3> d{};
        for (int axis = 0; axis < 3; ++axis) d[axis] = places[4 * j + axis] - places[4 * i + axis];
        const float square = softening[0] * softening[0] + d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
        const float weight = j == i ? 0 : places[4 * j + 3] / (square * std::sqrt(square));
        for (int axis = 0; axis < 3; ++axis) sum[axis] += weight * d[axis];
      }
      for (int axis = 0; axis < 3; ++axis) pull[4 * i + axis] = sum[axis];
    }
  });
} catch (const std::exception& error) {
  std::cerr << "pull: " << error.what() << '\n';
  return 1;
}
