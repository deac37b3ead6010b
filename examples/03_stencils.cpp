// Lesson 3: stencils, and how to see what the compiler made of them.
#include <cmath>
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

namespace {

// One step of the heat equation. With clamped edges, no heat leaves the plate.
weft::Array diffuse(const weft::Array& u) {
  const auto both_sides = [&](int axis) {
    return shift(u, 1, axis, weft::Edge::clamp) + shift(u, -1, axis, weft::Edge::clamp);
  };
  return u + 0.2 * (both_sides(0) + both_sides(1) - 4 * u);
}

}  // namespace

int main() {
  const weft::Array plate = weft::input("plate", weft::DType::float32, {"height", "width"});
  const weft::Array later = diffuse(diffuse(diffuse(plate)));
  const weft::Executable heat = weft::compile(weft::Program({plate}, {{"later", later}, {"total", sum(later)}}));

  std::vector<float> cells(std::size_t{200} * 300);
  cells[0] = 100;
  const weft::Results results = heat.run({{"plate", weft::Buffer::view(cells, {200, 300})}});
  std::cout << "heat: " << std::round(results["total"].values<float>()[0]) << '\n';  // heat: 100

  // The three steps are one kernel. The first two are stages: they exist only for a tile at a time, in the cache.
  std::cout << heat.explain();
}
