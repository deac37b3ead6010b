// Lesson 7: loops that assign elements, as in Gauss-Seidel.
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

int main() {
  using weft::Array;
  using weft::Extent;
  const Array rod = weft::input("rod", weft::DType::float64, {"n"});

  // Arrays never change: `update` gives a new one, and the loop carries it into the next iteration. Nothing reads the
  // old one again, so the compiler writes in place, and the whole loop becomes one native function.
  const Array swept = for_loop(1, rod.extent(0) - 1, rod, [](const Extent& i, const Array& u) {
    const Array mean = (take(u, i - 1) + take(u, i + 1)) / 2;
    // Only the arm that is taken is computed.
    return branch(mean > 1, [&] { return update(u, {i}, mean); }, [&] { return u; });
  });
  const weft::Executable sweep = weft::compile(weft::Program({rod}, {{"swept", swept}}));

  const std::vector<double> hot_end{16, 0, 0, 0, 0, 0};
  const weft::Results results = sweep.run({{"rod", hot_end}});
  for (const double value : results["swept"].values<double>()) std::cout << value << ' ';  // 16 8 4 2 0 0
  std::cout << '\n' << sweep.explain();
}
