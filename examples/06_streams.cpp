// Lesson 6: pushing chunks through a program, and getting its results in order.
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

int main() {
  using namespace weft;
  const Array x = input("x", DType::float32, {"n"});
  const Program slope({x}, {{"slope", (shift(x, -1, 0, Edge::clamp) - shift(x, 1, 0, Edge::clamp)) / 2}});

  // A result comes as soon as its neighbours have, whatever the pieces were.
  std::vector<float> slopes;
  const Sink keep = [&](const Buffer& part) {
    slopes.insert(slopes.end(), part.values<float>().begin(), part.values<float>().end());
  };
  Stream stream(Job(slope), {}, {{"x", {}}}, {.sinks = {{"slope", keep}}});
  for (const std::vector<float>& piece : {std::vector<float>{0, 1, 4}, {9}, {16, 25}})
    stream.push("x", Buffer::view(piece));
  stream.finish();

  for (const float each : slopes) std::cout << each << ' ';
}
