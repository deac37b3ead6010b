// Lesson 5: conditions on the data, and a shape that depends on it.
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

int main() {
  const weft::Array given = weft::input("counts", weft::DType::int32, {"n"});

  // A condition is attached to a value, and is checked in every run that uses the value.
  weft::Array counts = require(given, given >= 0, "a count is negative: {}", {min(given)});
  counts = warn(counts, counts < 256, "the largest count is {}", {max(given)});

  // Any integer that the program computes can be an extent. This keeps the bins up to the fullest one.
  const weft::Extent length(argmax(counts) + 1);
  const weft::Executable rising = weft::compile(weft::Program({given}, {{"bins", slice(counts, 0, 0, length)}}));

  const std::vector<int> crowded{1, 5, 900, 2};
  const weft::Results results = rising.run({{"counts", crowded}});
  std::cout << results["bins"].size() << " bins\n";  // 3 bins
  for (const std::string& warning : results.warnings) std::cout << "warning: " << warning << '\n';

  try {
    const std::vector<int> wrong{1, -1};
    rising.run({{"counts", wrong}});
  } catch (const weft::InputError& error) {
    std::cout << "error: " << error.what() << '\n';
  }
}
