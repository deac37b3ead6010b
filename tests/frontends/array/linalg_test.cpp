// Contractions and factorisations, checked by the identities that define them.
#include "weft/linalg.hpp"

#include "support/devices.hpp"
#include "support/errors.hpp"
#include "weft/weft.hpp"

namespace weft::testing {
namespace {

WEFT_DEVICE_SUITE(LinearAlgebra, all_devices);

double largest(const Array& error, const Device& device) { return eval(max(abs(error)), device).values<double>()[0]; }
Array matrices(const Shape& shape, int seed) { return random_uniform(shape, seed, DType::float64) - 0.5; }
Array times(const Array& a, const Array& b) { return contract("sij,sjk->sik", a, b); }
Array adjoint(const Array& a) { return conj(transpose(a, {0, 2, 1})); }

TEST_P(LinearAlgebra, AContractionIsASumOfProducts) {
  const Array a = matrices({3, 20, 300}, 1);
  const Array b = matrices({1, 300, 5}, 2);
  EXPECT_LT(largest(times(a, b) - sum(expand_dims(a, -1) * expand_dims(b, 1), 2), device()), 1e-13);
  const Array square = matrices({5, 5}, 3);
  const Array diagonal = gather(square, {iota(5), iota(5)});
  EXPECT_LT(largest(contract("ii,sji->j", square, b) - sum(b * diagonal, {0, 2}), device()), 1e-13);
  EXPECT_EQ(largest(times(matrices({1, 2, 0}, 4), matrices({1, 0, 2}, 5)), device()), 0);
}

// Small whole numbers make every order of a sum exact. The sizes pass the edges of tiles and of blocks.
TEST_P(LinearAlgebra, MatrixProductsAreRightInEveryLayout) {
  const auto whole = [](const Shape& shape, int seed) { return floor(matrices(shape, seed) * 9); };
  for (const auto& [m, k, n] : {std::array{17, 259, 51}, {3, 17, 70}, {33, 520, 2}}) {
    const Array a = whole({2, m, k}, 1);
    const Array b = whole({2, k, n}, 2);
    const Array wanted = sum(expand_dims(a, -1) * expand_dims(b, 1), 2);
    const Array stored = sort(whole({n, 3, k}, 3));
    const Array spread = sum(reshape(a, {2, m, 1, 1, k}) * stored, {3, 4});
    const std::vector<Array> errors{
        times(a, b) - wanted, times(cast(a, DType::float32), cast(b, DType::float32)) - wanted,
        contract("sij,sjk->kis", a, b) - transpose(wanted), contract("sij,jtk->sik", a, transpose(stored)) - spread};
    Array worst = 0.0;
    for (const Array& error : errors) worst = maximum(worst, max(abs(error)));
    EXPECT_EQ(largest(worst, device()), 0) << m << " by " << k << " by " << n;
  }
}

TEST_P(LinearAlgebra, AMatrixTimesItsOwnTransposeIsSymmetric) {
  const Array a = sort(floor(matrices({2, 131, 19}, 1) * 9));
  const Array wanted = sum(expand_dims(a, 2) * expand_dims(a, 1), 3);
  const Array crossed = sum(expand_dims(a, 3) * expand_dims(a, 2), 1);
  EXPECT_EQ(
      largest(maximum(max(abs(contract("sik,sjk->sij", a, a) - wanted)), max(abs(times(adjoint(a), a) - crossed))),
              device()),
      0);
}

TEST_P(LinearAlgebra, TheFactorsGiveTheMatricesBack) {
  WEFT_SKIP_ON_FPGA("hypot");
  const Array real_ones = matrices({2, 7, 4}, 1);
  for (const Array& a : {real_ones, complex(real_ones, matrices({2, 7, 4}, 2))}) {
    const Array positive = times(adjoint(a), a);
    const auto [q, r] = qr(a);
    const auto [u, s, vh] = svd(a);
    const auto [values, vectors] = eigh(positive);
    const Array lower = cholesky(positive);
    const std::vector<Array> errors{times(q, r) - a,
                                    times(u * expand_dims(s, 1), vh) - a,
                                    times(vectors * expand_dims(values, 1), adjoint(vectors)) - positive,
                                    times(lower, adjoint(lower)) - positive,
                                    times(positive, solve(positive, adjoint(a))) - adjoint(a),
                                    flip(eigvalsh(positive), 1) - square(singular_values(a))};
    Array worst = 0.0;
    for (const Array& error : errors) worst = maximum(worst, max(abs(error)));
    EXPECT_LT(largest(worst, device()), 1e-12);
  }
}

TEST(LinearAlgebraErrors, NameTheCause) {
  const Device reference("reference");
  const Array ones = broadcast_to(1.0, {3, 3});
  EXPECT_REFUSED(eval(solve(ones, ones), reference), "solve: the matrix is singular");
  EXPECT_REFUSED(eval(cholesky(-ones), reference), "cholesky: the matrix is not positive definite");
  EXPECT_REFUSED(eval(eigvalsh(slice(ones, 0, 1, {})), reference), "a matrix of 2 by 3 is not square");
  EXPECT_REFUSED(qr(iota(3)), "qr: the shape [3] is not that of a matrix");
  EXPECT_REFUSED(contract("ij,jk", ones, ones), "is not of the form");
  EXPECT_REFUSED(contract("ij,j->i", ones, ones), "'j' does not suit the shape [3, 3]");
  EXPECT_REFUSED(contract("ij,jk->iz", ones, ones), "the result's 'z' must be there once");
}

TEST(LinearAlgebraPrograms, CanBeSaved) {
  const Array a = input("a", DType::float64, {Extent("n"), Extent("n")});
  const Program program({a}, {{"x", solve(contract("ij,kj->ik", a, a), a)}, {"swaps", lu(a)[1]}});
  EXPECT_EQ(Program::load(program.save()).to_string(), program.to_string());
  EXPECT_THAT(program.to_string(),
              ::testing::AllOf(::testing::HasSubstr("contract "), ::testing::HasSubstr("= solve of")));
}

}  // namespace
}  // namespace weft::testing
