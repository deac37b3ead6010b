// Sequential loops as anyone would write them in C++.
#include <algorithm>
#include <cmath>

#include "peers.hpp"

namespace weft::bench {

Run plain::gauss_seidel(const Buffer& plate, const Buffer& result) {
  return [=] {
    const std::int64_t n = plate.extents()[0];
    double* const u = result.mutable_values<double>().data();
    std::ranges::copy(plate.values<double>(), u);
    for (int sweep = 0; sweep < seidel_sweeps; ++sweep) {
      for (std::int64_t i = 1; i < n - 1; ++i) {
        for (std::int64_t j = 1; j < n - 1; ++j)
          u[i * n + j] = (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1]) * 0.25;
      }
    }
  };
}

Run plain::cholesky(const Buffer& matrix, const Buffer& result) {
  return [=] {
    const std::int64_t n = matrix.extents()[0];
    double* const a = result.mutable_values<double>().data();
    std::ranges::copy(matrix.values<double>(), a);
    const auto rest = [&](std::int64_t i, std::int64_t j) {
      double total = 0;
      for (std::int64_t k = 0; k < j; ++k) total += a[i * n + k] * a[j * n + k];
      return a[i * n + j] - total;
    };
    for (std::int64_t i = 0; i < n; ++i) {
      for (std::int64_t j = 0; j < i; ++j) a[i * n + j] = rest(i, j) / a[j * n + j];
      a[i * n + i] = std::sqrt(rest(i, i));
    }
  };
}

}  // namespace weft::bench
