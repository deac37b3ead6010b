#include "runtime/lapack.hpp"

#include <algorithm>
#include <complex>
#include <limits>

#include "base/errors.hpp"
#include "base/library.hpp"
#include "base/memory.hpp"

namespace weft::runtime {
namespace {

using ir::Factorisation;

// In LAPACK's layout, column after column.
template <class T>
struct Matrix {
  Matrix(int height, int width) : rows(height), columns(width) { std::ranges::fill(elements, T{}); }

  T& operator()(int row, int column) { return elements[std::size_t{1} * column * stride + row]; }
  T* data() { return elements.data(); }

  int rows;
  int columns;
  int stride = std::max(rows, 1);
  std::size_t count = std::size_t{1} * stride * columns + 1;
  std::shared_ptr<std::byte> memory = allocate(count * sizeof(T));
  std::span<T> elements{reinterpret_cast<T*>(memory.get()), count};
};

// Square by square, so that a copy between the two layouts uses each cache line whole.
void for_each_place(std::int64_t rows, std::int64_t columns, const auto& visit) {
  constexpr int side = 32;
  for (int top = 0; top < rows; top += side) {
    for (int left = 0; left < columns; left += side) {
      for (int row = top; row < std::min<std::int64_t>(top + side, rows); ++row) {
        for (int column = left; column < std::min<std::int64_t>(left + side, columns); ++column) visit(row, column);
      }
    }
  }
}

// The wheel brings its own.
const Library& lapack() {
  static const Library library = [] {
    const std::filesystem::path own = module_folder() / "lapack.so";
    return Library(
        "LAPACK (Debian's libopenblas0)", "WEFT_LAPACK",
        exists(own) ? std::vector{own.string()} : std::vector<std::string>{"libopenblas.so.0", "liblapack.so.3"});
  }();
  return library;
}

// Fortran takes each argument by its address, and after them the length of each string. Those here have one letter.
template <class... Arguments>
int call_fortran(const std::string& name, Arguments... arguments) {
  const auto address_of = []<class T>(T& argument) -> void* {
    if constexpr (std::is_pointer_v<T>) {
      return argument;
    } else {
      return &argument;
    }
  };
  void (*routine)(decltype(address_of(arguments))..., int*, std::size_t, std::size_t) = nullptr;
  lapack().bind(routine, (name + "_").c_str());
  int status = 0;
  routine(address_of(arguments)..., &status, 1, 1);
  return status;
}

// One matrix of a batch, of real or complex numbers.
template <class T>
class Factoriser {
 public:
  Factoriser(const Buffer& source, std::span<const Buffer> results, std::int64_t which)
      : results_(results),
        which_(which),
        m_(static_cast<int>(source.extents()[1])),
        n_(static_cast<int>(source.extents()[2])),
        a_(m_, n_) {
    const T* const elements = reinterpret_cast<const T*>(source.data()) + which * m_ * n_;
    for_each_place(m_, n_, [&](int row, int column) { a_(row, column) = elements[row * n_ + column]; });
  }

  void run(Factorisation kind) {
    const double status = compute(kind);
    give<double>(results_.size() - 1, [&](int, int) { return status; });
  }

 private:
  static constexpr bool has_parts = !std::is_same_v<T, double>;

  static std::string named(const char* real, const char* complex) { return has_parts ? complex : real; }

  // Asks a routine how much workspace it needs, and then gives it that.
  int with_workspace(const auto& routine) const {
    T wanted{};
    routine(&wanted, -1);
    std::vector<T> workspace(static_cast<std::size_t>(std::real(wanted)) + n_ + 1);
    return routine(workspace.data(), static_cast<int>(workspace.size()));
  }

  template <class Element = T>
  void give(std::size_t result, const auto& element_at) const {
    const Extents& extents = results_[result].extents();
    auto* to = reinterpret_cast<Element*>(results_[result].mutable_data()) + which_ * extents[1] * extents[2];
    const std::int64_t columns = extents[2];
    for_each_place(extents[1], columns,
                   [&](int row, int column) { to[row * columns + column] = element_at(row, column); });
  }
  void give_matrix(std::size_t result, Matrix<T>& matrix) const { give(result, std::ref(matrix)); }
  void give_list(std::size_t result, const std::vector<double>& values) const {
    give<double>(result, [&](int, int column) { return values[column]; });
  }

  int compute(Factorisation kind) {
    const bool needs_square =
        kind == Factorisation::cholesky || kind == Factorisation::eigh || kind == Factorisation::eigenvalues;
    if (needs_square && m_ != n_) refuse("{}: a matrix of {} by {} is not square", name_of(kind), m_, n_);
    switch (kind) {
      case Factorisation::lu: return lu();
      case Factorisation::solve: return solve();
      case Factorisation::cholesky: return cholesky();
      case Factorisation::qr: return qr();
      case Factorisation::eigh: return eigh('V');
      case Factorisation::eigenvalues: return eigh('N');
      case Factorisation::svd: return svd('S');
      case Factorisation::full_svd: return svd('A');
      default: return svd('N');
    }
  }

  int lu() {
    const int status = call_fortran(named("dgetrf", "zgetrf"), m_, n_, a_.data(), a_.stride, pivots_.data());
    give_matrix(0, a_);
    give<double>(1, [&](int, int row) { return pivots_[row] - 1; });
    return status;
  }

  int solve() {
    const int status =
        call_fortran(named("dgesv", "zgesv"), m_, n_ - m_, a_.data(), a_.stride, pivots_.data(), &a_(0, m_), a_.stride);
    give(0, [&](int row, int column) { return a_(row, m_ + column); });
    return status;
  }

  int cholesky() {
    const int status = call_fortran(named("dpotrf", "zpotrf"), 'L', m_, a_.data(), a_.stride);
    give(0, [&](int row, int column) { return column <= row ? a_(row, column) : T{}; });
    return status;
  }

  int qr() {
    std::vector<T> scales(k_ + 1);
    with_workspace([&](T* work, int length) {
      return call_fortran(named("dgeqrf", "zgeqrf"), m_, n_, a_.data(), a_.stride, scales.data(), work, length);
    });
    give(1, [&](int row, int column) { return column >= row ? a_(row, column) : T{}; });
    const int status = with_workspace([&](T* work, int length) {
      return call_fortran(named("dorgqr", "zungqr"), m_, k_, k_, a_.data(), a_.stride, scales.data(), work, length);
    });
    give_matrix(0, a_);
    return status;
  }

  int eigh(char job) {
    std::vector<double> values(m_ + 1);
    std::vector<int> integers(3 + 5 * m_);
    std::vector<double> reals(has_parts ? 1 + std::size_t{5} * m_ + std::size_t{2} * m_ * m_ : 0);
    const auto count = [](const auto& list) { return static_cast<int>(list.size()); };
    const int status = with_workspace([&](T* work, int length) {
      return has_parts ? call_fortran("zheevd", job, 'L', m_, a_.data(), a_.stride, values.data(), work, length,
                                      reals.data(), count(reals), integers.data(), count(integers))
                       : call_fortran("dsyevd", job, 'L', m_, a_.data(), a_.stride, values.data(), work, length,
                                      integers.data(), count(integers));
    });
    give_list(0, values);
    if (job == 'V') give_matrix(1, a_);
    return status;
  }

  int svd(char job) {
    Matrix<T> left(job == 'N' ? 0 : m_, job == 'A' ? m_ : k_);
    Matrix<T> right(job == 'N' ? 0 : job == 'A' ? n_ : k_, n_);
    for (Matrix<T>* each : {&left, &right}) {  // LAPACK leaves these as they are for an empty matrix.
      for (int k = 0; k < std::min(each->rows, each->columns); ++k) (*each)(k, k) = 1;
    }
    std::vector<double> values(k_ + 1);
    std::vector<int> integers(8 * k_ + 1);
    std::vector<double> reals(has_parts ? (std::size_t{5} * std::max(m_, n_) + 7) * k_ + 1 : 0);
    const auto is_finite = [](T value) { return std::isfinite(std::real(value)) && std::isfinite(std::imag(value)); };
    const auto routine = [&](T* work, int length) {
      return has_parts
                 ? call_fortran("zgesdd", job, m_, n_, a_.data(), a_.stride, values.data(), left.data(), left.stride,
                                right.data(), right.stride, work, length, reals.data(), integers.data())
                 : call_fortran("dgesdd", job, m_, n_, a_.data(), a_.stride, values.data(), left.data(), left.stride,
                                right.data(), right.stride, work, length, integers.data());
    };
    // Some versions of LAPACK never return for a matrix with an infinity.
    const int status = std::ranges::all_of(a_.elements, is_finite) ? with_workspace(routine) : 1;
    give_list(job == 'N' ? 0 : 1, values);
    if (job == 'N') return status;
    give_matrix(0, left);
    give_matrix(2, right);
    return status;
  }

  std::span<const Buffer> results_;
  std::int64_t which_;
  int m_;
  int n_;
  int k_ = std::min(m_, n_);
  Matrix<T> a_;
  std::vector<int> pivots_ = std::vector<int>(m_ + 1);
};

}  // namespace

void factorise(ir::Factorisation kind, const Buffer& source, std::span<const Buffer> results) {
  // Workspaces hold up to 5 times as many numbers as the matrix, and LAPACK counts them in 32 bits.
  constexpr std::int64_t max_elements = std::numeric_limits<int>::max() / 8;
  const Extents& extents = source.extents();
  if (std::max({extents[1], extents[2], extents[1] * extents[2]}) > max_elements)
    refuse("{}: a matrix of {} by {} has more than {} elements", name_of(kind), extents[1], extents[2], max_elements);
  for (std::int64_t which = 0; which < extents[0]; ++which) {
    if (extents[3] == 2) {
      Factoriser<std::complex<double>>(source, results, which).run(kind);
    } else {
      Factoriser<double>(source, results, which).run(kind);
    }
  }
}

}  // namespace weft::runtime
