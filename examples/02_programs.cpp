// Lesson 2: a Program is compiled once and run many times, on your own memory.
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

int main() {
  // An extent with a name is set by each run, and so is a parameter. Neither costs another compile.
  const weft::Array x = weft::input("x", weft::DType::float32, {"n"});
  const weft::Array gain = weft::parameter("gain", 1.0F);
  const weft::Executable amplify = weft::compile(weft::Program({x}, {{"y", gain * x}}));

  // Give memory for an output, and it is written in place.
  const std::vector<float> quiet{1, 2, 3};
  std::vector<float> loud(3);
  amplify.run({{"x", quiet}, {"y", loud}, {"gain", 12}});
  for (const float value : loud) std::cout << value << ' ';  // 12 24 36
  std::cout << '\n';

  // Give none, and the results hold new memory.
  const std::vector<float> shorter{1.5};
  const weft::Results results = amplify.run({{"x", shorter}});
  for (const float value : results["y"].values<float>()) std::cout << value << ' ';  // 1.5
  std::cout << '\n';

  // Nothing is converted behind your back.
  try {
    const std::vector<double> doubles{1, 2};
    amplify.run({{"x", doubles}});
  } catch (const weft::InputError& error) {
    std::cout << error.what() << '\n';
  }
}
