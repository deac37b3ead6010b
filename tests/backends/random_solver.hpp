// Time loops over two fields, with the statements that solvers have.
#pragma once

#include <random>

#include "weft/weft.hpp"

namespace weft::testing {

/// One statement of a solver's step. It changes one of two fields, or the clock.
inline void add_statement(std::vector<Array>& state, std::mt19937& random) {
  const auto below = [&](unsigned count) { return static_cast<int>(random() % count); };
  const Extent n = "n";
  const Extent m = "m";
  Array& target = state[below(2)];
  const Array source = state[below(2)];
  const auto window = [&](const Array& of, int row, int column) {
    return slice(slice(of, 0, row, n - 4 + row), 1, column, m - 2 + column);
  };
  const auto edge = [&] { return static_cast<Edge>(below(4)); };
  const int a = below(5);
  const int b = below(5);
  switch (below(9)) {
    case 0: target = update(target, {2, 1}, (window(source, a, 0) + window(source, b, 2)) / 3 + state[2]); break;
    case 1: target = update(target, {a, 1}, window(target, a, 1) / 2 - window(source, b, 0) / 3); break;
    case 2: target = update(target, {a, 0}, take(source, b)); break;
    case 3: target = update(target, {n - 1, 0}, take(source, below(2) == 0 ? n - 2 : Extent(0))); break;
    case 4: target = update(target, {0, 0}, slice(source, 1, m - 1, m)); break;
    case 5: target = target / 2 + shift(source, a - 2, 0, edge()) / 3; break;
    case 6: {
      const Array staged = shift(source, a - 2, 0, edge()) - target / 3;
      target = (staged + shift(staged, b - 2, 0, edge())) / 4;
      break;
    }
    case 7: state[2] = state[2] + (a == 0 ? gather(source, {n / 2, 1}) : 0.25F); break;
    default: std::swap(state[0], state[1]);
  }
}

/// Its input is a float32 matrix `x`, of at least 5 rows and 2 columns.
inline Program random_solver(unsigned seed) {
  const Array x = input("x", DType::float32, {"n", "m"});
  const auto step = [&](const Extent& /*number*/, std::vector<Array> state) {
    std::mt19937 random(seed);
    for (unsigned k = 0; k < 2 + seed % 5; ++k) add_statement(state, random);
    return state;
  };
  const std::vector<Array> end = for_loop_many(0, 7, {x, flip(x, 0), cast(0, DType::float32)}, step);
  return {{x}, {{"u", end[0] * end[2]}, {"v", end[1]}}};
}

}  // namespace weft::testing
