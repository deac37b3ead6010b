// Lesson 1: arrays are descriptions, and `eval` computes them.
#include <iostream>
#include <weft/weft.hpp>

int main() {
  // `x + 7` computes nothing. It describes an array, and `eval` compiles that description and runs it.
  const weft::Array x = weft::array({1, 2, 3});
  const weft::Buffer result = weft::eval(x + 7);
  for (const int value : result.values<int>()) std::cout << value << ' ';  // 8 9 10
  std::cout << '\n';

  // Shapes broadcast as in NumPy: a column of two and a row of three make a table. However long the expression,
  // it becomes one loop, with no array in between.
  const weft::Array column = weft::expand_dims(weft::array({1, 2}), 1);
  for (const int value : weft::eval(10 * column + x).to_vector<int>()) std::cout << value << ' ';  // 11 12 13 21 22 23
  std::cout << '\n';
}
