// An inverse transform is a forward one between two conjugations.
#include "backends/cpu/fourier/steps.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "backends/cpu/fourier/butterflies.hpp"
#include "backends/cpu/run/vectorised.hpp"
#include "compiler/cost_model.hpp"

namespace weft::cpu::fourier {
namespace {

template <class T, int lanes>
class Stepper {
 public:
  explicit Stepper(const Step<T>& step)
      : step_(step),
        plan_(step.plan),
        values_(reinterpret_cast<Z*>(step.scratch)),
        spare_(values_ + plan_.groups(plan_.down) * lanes),
        sign_(step.inverse ? -1 : 1),
        scale_(step.inverse ? T{1} / static_cast<T>(plan_.length) : 1) {}

  void run() const {
    if (step_.kind == Step<T>::Kind::down) return down();
    if (step_.kind == Step<T>::Kind::across) return across();
    for (std::int64_t row = 0; row < step_.count; row += lanes)
      short_rows(row * 2 * plan_.length, std::min<std::int64_t>(lanes, step_.count - row));
  }

 private:
  using Vector = typename VectorOf<T, lanes>::Type;
  using Z = Complex<Vector>;

  static Vector load(const T* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
  }
  static void store(T* to, const Vector& vector) { std::memcpy(to, &vector, sizeof vector); }

  // The even and the odd elements of two vectors, and the way back.
  template <int... k>
  static Z unzip(const Vector& a, const Vector& b, std::integer_sequence<int, k...> /*lanes*/) {
    return {__builtin_shufflevector(a, b, (2 * k)...), __builtin_shufflevector(a, b, (2 * k + 1)...)};
  }
  template <int... k>
  static std::array<Vector, 2> zip(const Vector& a, const Vector& b, std::integer_sequence<int, k...> /*lanes*/) {
    return {__builtin_shufflevector(a, b, (k / 2 + k % 2 * lanes)...),
            __builtin_shufflevector(a, b, (lanes / 2 + k / 2 + k % 2 * lanes)...)};
  }
  // Exchanges the odd runs of `run` elements in one vector with the even ones in the other.
  template <int run, int... k>
  static std::array<Vector, 2> exchange(const Vector& a, const Vector& b, std::integer_sequence<int, k...> /*lanes*/) {
    return {__builtin_shufflevector(a, b, ((k & run) != 0 ? lanes + k - run : k)...),
            __builtin_shufflevector(a, b, ((k & run) != 0 ? lanes + k : k + run)...)};
  }
  static constexpr auto each_lane = std::make_integer_sequence<int, lanes>();

  // Only one of its rounds needs the slow shuffle across the halves of a 256-bit vector.
  template <int run = lanes / 2>
  static void transpose_square(std::array<Vector, lanes>& vectors) {
#pragma GCC unroll 16
    for (int k = 0; k < lanes; ++k) {
      if ((k & run) != 0) continue;
      const std::array<Vector, 2> pair = exchange<run>(vectors[k], vectors[k + run], each_lane);
      vectors[k] = pair[0];
      vectors[k + run] = pair[1];
    }
    if constexpr (run > 1) transpose_square<run / 2>(vectors);
  }

  // Transposes `lanes` rows of `count` numbers to `count` columns, or back. Each round rotates the bits of an element's
  // index by one.
  template <bool to_columns, int count>
  static void transpose(const T* from, std::int64_t from_stride, T* to, std::int64_t to_stride) {
    std::array<Vector, count> vectors;
#pragma GCC unroll 16
    for (int k = 0; k < count; ++k) vectors[k] = load(from + k * from_stride);
    constexpr bool by_exchange = count == lanes && sizeof(Vector) == 32;
    if constexpr (by_exchange) transpose_square(vectors);
#pragma GCC unroll 4
    for (int round = by_exchange ? count : 1; round < count; round *= 2) {
      const std::array<Vector, count> old = vectors;
#pragma GCC unroll 8
      for (int k = 0; k < count / 2; ++k) {
        if constexpr (to_columns) {
          const Z parts = unzip(old[2 * k], old[2 * k + 1], each_lane);
          vectors[k] = parts.real;
          vectors[count / 2 + k] = parts.imag;
        } else {
          const std::array<Vector, 2> halves = zip(old[k], old[count / 2 + k], each_lane);
          vectors[2 * k] = halves[0];
          vectors[2 * k + 1] = halves[1];
        }
      }
    }
#pragma GCC unroll 16
    for (int k = 0; k < count; ++k) store(to + k * to_stride, vectors[k]);
  }

  // Transposes up to `lanes` rows in memory into vectors with one row per lane, or back.
  template <bool to_columns>
  void move_rows(const T* from, T* to, std::int64_t rows) const {
    const std::int64_t width = 2 * plan_.length;
    if (rows == lanes && width >= lanes) {
      for (std::int64_t next = 0; next < width; next += lanes) {
        const std::int64_t first = std::min(next, width - lanes);
        to_columns ? transpose<true, lanes>(from + first, width, to + first * lanes, lanes)
                   : transpose<false, lanes>(from + first * lanes, lanes, to + first, width);
      }
      return;
    }
    if (rows == lanes && width == 4) return transpose<to_columns, 4>(from, lanes, to, lanes);
    if (rows == lanes && width == 8) return transpose<to_columns, 8>(from, lanes, to, lanes);
    if (to_columns) std::fill_n(to, width * lanes, 0);
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t k = 0; k < width; ++k)
        to[to_columns ? k * lanes + row : row * width + k] = from[to_columns ? row * width + k : k * lanes + row];
    }
  }

  Z entering(const Z& z) const { return {z.real, z.imag * sign_}; }
  Z leaving(const Z& z) const { return entering(z).scaled(scale_); }

  void short_rows(std::int64_t offset, std::int64_t rows) const {
    // The shuffles leave too few loads and stores in flight to keep the memory busy.
    constexpr std::int64_t ahead = compiler::cost::prefetch_along_rows / sizeof(T);
    for (std::int64_t k = 0; k < 2 * plan_.length * rows; k += compiler::cost::cache_line / sizeof(T)) {
      __builtin_prefetch(step_.source + offset + ahead + k);
      __builtin_prefetch(step_.result + offset + ahead + k, 1);
    }
    move_rows<true>(step_.source + offset, reinterpret_cast<T*>(values_), rows);
    for (std::int64_t k = 0; k < plan_.length && step_.inverse; ++k) values_[k] = entering(values_[k]);
    Z* const result = transform_lanes(plan_.down, values_, spare_);
    for (std::int64_t k = 0; k < plan_.length && step_.inverse; ++k) result[k] = leaving(result[k]);
    move_rows<false>(reinterpret_cast<const T*>(result), step_.result + offset, rows);
  }

  // The matrix has a row of vectors for each group of `down`'s results.
  Z* matrix_row(std::int64_t group) const {
    return reinterpret_cast<Z*>(step_.matrix) + group * plan_.groups(plan_.across) * lanes;
  }

  void down() const {
    const std::int64_t first = step_.which * lanes;
    const std::int64_t columns = std::min<std::int64_t>(lanes, plan_.across.length - first);
    std::array<T, 2 * lanes> padded{};
    for (std::int64_t k = 0; k < plan_.down.length; ++k) {
      const T* from = step_.source + 2 * (k * plan_.across.length + first);
      if (columns < lanes) from = static_cast<const T*>(std::memcpy(padded.data(), from, 2 * columns * sizeof(T)));
      values_[k] = entering(unzip(load(from), load(from + lanes), each_lane));
    }
    Z* const result = transform_lanes(plan_.down, values_, spare_);
    const T* twiddle = &plan_.twiddles[first * plan_.down.length * 2];
    for (std::int64_t k = 0; k < plan_.down.length; ++k, twiddle += std::ptrdiff_t{2} * lanes)
      result[k] = result[k].times(load(twiddle), load(twiddle + lanes));
    std::fill(result + plan_.down.length, result + plan_.groups(plan_.down) * lanes, Z{});
    for (std::int64_t part = 0; part < 2 * plan_.groups(plan_.down); ++part) {
      transpose<true, lanes>(reinterpret_cast<const T*>(result + part / 2 * lanes) + part % 2 * lanes, 2 * lanes,
                             reinterpret_cast<T*>(matrix_row(part / 2) + first) + part % 2 * lanes, 2 * lanes);
    }
  }

  void across() const {
    const std::int64_t first = step_.which * lanes;
    const std::int64_t columns = std::min<std::int64_t>(lanes, plan_.down.length - first);
    const Z* const result = transform_lanes(plan_.across, matrix_row(step_.which), values_);
    for (std::int64_t k = 0; k < plan_.across.length; ++k) {
      const Z z = leaving(result[k]);
      const std::array<Vector, 2> halves = zip(z.real, z.imag, each_lane);
      T* const to = step_.result + 2 * (k * plan_.down.length + first);
      if (columns < lanes) {
        std::array<T, 2 * lanes> padded;
        store(padded.data(), halves[0]);
        store(padded.data() + lanes, halves[1]);
        std::copy_n(padded.data(), 2 * columns, to);
      } else {
        store(to, halves[0]);
        store(to + lanes, halves[1]);
      }
    }
  }

  const Step<T>& step_;
  const Plan<T>& plan_;
  Z* values_;
  Z* spare_;
  T sign_;
  T scale_;
};

// All of the above is inlined into these, and so takes their instruction sets.
template <class T>
[[gnu::flatten]] void run_128(const Step<T>& step) {
  Stepper<T, 16 / sizeof(T)>(step).run();
}

#if defined(__x86_64__)
template <class T>
[[gnu::flatten, gnu::target("avx2,fma")]] void run_256(const Step<T>& step) {
  Stepper<T, 32 / sizeof(T)>(step).run();
}

template <class T>
[[gnu::flatten, gnu::target("avx512f,avx512dq,fma")]] void run_512(const Step<T>& step) {
  Stepper<T, 64 / sizeof(T)>(step).run();
}
#endif

}  // namespace

template <class T>
void run(const Step<T>& step) {
#if defined(__x86_64__)
  if (step.plan.lanes * sizeof(T) == 64) return run_512(step);
  if (step.plan.lanes * sizeof(T) == 32) return run_256(step);
#endif
  run_128(step);
}

template void run(const Step<float>&);
template void run(const Step<double>&);

}  // namespace weft::cpu::fourier
