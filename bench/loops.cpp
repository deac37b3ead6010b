// Loops that assign one element at a time.
#include <fmt/core.h>

#include "weft/weft.hpp"
#include "workloads.hpp"

namespace weft::bench {
namespace {

Array seidel_sweep(const Array& plate) {
  const Extent n = plate.extent(0);
  return for_loop(1, n - 1, plate, [&](const Extent& i, const Array& outer) {
    return for_loop(1, n - 1, outer, [&](const Extent& j, const Array& u) {
      return update(
          u, {i, j},
          (gather(u, {i - 1, j}) + gather(u, {i + 1, j}) + gather(u, {i, j - 1}) + gather(u, {i, j + 1})) * 0.25);
    });
  });
}

Array cholesky_of(const Array& matrix) {
  const auto rest = [](const Array& a, const Extent& i, const Extent& j) {
    return gather(a, {i, j}) - sum(slice(take(a, i), 0, 0, j) * slice(take(a, j), 0, 0, j));
  };
  return for_loop(0, matrix.extent(0), matrix, [&](const Extent& i, const Array& before) {
    const Array row_done = for_loop(0, i, before, [&](const Extent& j, const Array& a) {
      return update(a, {i, j}, rest(a, i, j) / gather(a, {j, j}));
    });
    return update(row_done, {i, i}, sqrt(rest(row_done, i, i)));
  });
}

Workload gauss_seidel(int scale, const std::filesystem::path& cache) {
  const std::int64_t n = side(512, scale);
  const Buffer plate = eval(random_uniform({n, n}, 1, DType::float64));
  const auto formula = [](const std::vector<Array>& in) {
    return for_loop(0, seidel_sweeps, in[0], [](const Extent&, const Array& u) { return seidel_sweep(u); });
  };
  return {fmt::format("Gauss-Seidel, {}², {} sweeps", n, seidel_sweeps),
          DType::float64,
          plate.extents(),
          {{"Weft", with_weft(cache, {{plate, {"n", "n"}}}, formula)},
           {"plain C++", std::bind_front(plain::gauss_seidel, plate)}}};
}

Workload cholesky(int scale, const std::filesystem::path& cache) {
  const std::int64_t n = side(256, scale);
  const Array distance = abs(coordinate({n, n}, 0, DType::float64) - coordinate({n, n}, 1, DType::float64));
  const Buffer matrix = eval(1 / (1 + distance));
  const auto formula = [](const std::vector<Array>& in) { return cholesky_of(in[0]); };
  return {fmt::format("Cholesky, {}²", n),
          DType::float64,
          matrix.extents(),
          {{"Weft", with_weft(cache, {{matrix, {"n", "n"}}}, formula)},
           {"plain C++", std::bind_front(plain::cholesky, matrix)}}};
}

}  // namespace

Workloads sequential_loops() { return {{"gauss-seidel", gauss_seidel}, {"cholesky", cholesky}}; }

}  // namespace weft::bench
