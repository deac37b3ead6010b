// A Stockham FFT. A pass through global memory has a large radix, the whole length if that fits: a group brings some of
// its butterflies into local memory, and does them there by passes of small radices. A length with a large prime factor
// uses Bluestein's algorithm: a convolution with a chirp, by power-of-two FFTs.
#include <array>
#include <bit>
#include <ranges>

#include "backends/gpu/codegen/kernels.hpp"
#include "backends/gpu/codegen/operators.hpp"

namespace weft::gpu {
namespace {

constexpr std::array primes{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31};
constexpr std::int64_t max_local_points = 2048;
// With several passes, a group takes at least so many butterflies, whose elements are neighbours in memory.
constexpr std::int64_t least_columns = 8;

constexpr std::string_view roots_form = R"(
  const $T turn = ($T)(2 * w > length ? 2 * (length - w) : -2 * w) / ($T)length;
  roots[2 * w] = cospi$f(turn);
  roots[2 * w + 1] = sinpi$f(turn);)";

// Local memory holds two buffers, each a plane of real and one of imaginary parts, with the butterflies as the last
// axis. An inverse is the forward transform with the two parts swapped. AT spreads powers of two over the banks, and
// SMALL divides numbers that are that small exactly.
constexpr std::string_view pass_form = R"(
  #define AT(k) ((k) ^ ((k) >> 5 & 31))
  #define SMALL(x, divisor) ((i32)(((f32)(x) + 0.5F) * (1 / (f32)(divisor))))
  #define PUT(k, x, y, turn) planes[to + AT(k)] = fma$f(x, roots[2 * (turn)], -(y) * roots[2 * (turn) + 1]), planes[to + $points + AT(k)] = fma$f(x, roots[2 * (turn) + 1], (y) * roots[2 * (turn)])
  LOCAL $T planes[4 * $points];
  const i32 width = (i32)columns, size = (i32)radix, points = width * size;
  for (i32 item = THREAD; item < points; item += THREADS) {
    const i32 j = apart == 1 ? item - SMALL(item, size) * size : SMALL(item, width);
    const i32 column = apart == 1 ? SMALL(item, size) : item - j * width;
    const idx butterfly = MIN(GROUP * width + column, butterflies - 1);
    const idx at = QUOTIENT(apart, butterfly) * length + REMAINDER(apart, butterfly) + j * apart;
    planes[AT(j * width + column)] = source[2 * at + inverse];
    planes[$points + AT(j * width + column)] = source[2 * at + 1 - inverse];
  }
  i32 from = 0;
  for (i32 done = 1; done < size;) {
    const i32 to = 2 * $points - from, rest = size / done, step = done * width;
    i32 small = rest % 4 == 0 ? 4 : 2;
    while (rest % small != 0) ++small;
    const i32 span = points / small;
    BARRIER();
    if (small == 4) {
      for (i32 item = THREAD; item < span; item += THREADS) {
        const i32 group = SMALL(item, step), first = item + 3 * group * step;
        const idx turn = group * done * apart;
        $T x[4], y[4];
        for (i32 j = 0; j < 4; ++j) x[j] = planes[from + AT(item + j * span)], y[j] = planes[from + $points + AT(item + j * span)];
        planes[to + AT(first)] = (x[0] + x[2]) + (x[1] + x[3]);
        planes[to + $points + AT(first)] = (y[0] + y[2]) + (y[1] + y[3]);
        PUT(first + step, (x[0] - x[2]) + (y[1] - y[3]), (y[0] - y[2]) - (x[1] - x[3]), turn);
        PUT(first + 2 * step, (x[0] + x[2]) - (x[1] + x[3]), (y[0] + y[2]) - (y[1] + y[3]), 2 * turn);
        PUT(first + 3 * step, (x[0] - x[2]) - (y[1] - y[3]), (y[0] - y[2]) + (x[1] - x[3]), 3 * turn);
      }
    } else {
      for (i32 item = THREAD; item < points; item += THREADS) {
        const i32 k = SMALL(item, span), own = item - k * span, group = SMALL(own, step);
        const idx unit = rest / small * done * apart;
        $T x = planes[from + AT(own)], y = planes[from + $points + AT(own)];
        for (i32 j = 1, turn = k; j < small; ++j, turn += turn + k < small ? k : k - small) {
          const $T re = planes[from + AT(own + j * span)], im = planes[from + $points + AT(own + j * span)];
          x = fma$f(re, roots[2 * turn * unit], fma$f(-im, roots[2 * turn * unit + 1], x));
          y = fma$f(re, roots[2 * turn * unit + 1], fma$f(im, roots[2 * turn * unit], y));
        }
        PUT(own + (group * (small - 1) + k) * step, x, y, k * group * done * apart);
      }
    }
    from = to;
    done *= small;
  }
  BARRIER();
  for (i32 item = THREAD; item < points; item += THREADS) {
    const i32 k = stride == 1 ? item - SMALL(item, size) * size : SMALL(item, width);
    const i32 column = stride == 1 ? SMALL(item, size) : item - k * width;
    const idx butterfly = GROUP * width + column;
    if (butterfly >= butterflies) continue;
    const idx own = REMAINDER(apart, butterfly), first = QUOTIENT(stride, own) * stride;
    const idx at = QUOTIENT(apart, butterfly) * length + first * size + k * stride + own - first;
    const $T x = planes[from + AT(k * width + column)], y = planes[from + $points + AT(k * width + column)];
    const $T c = roots[2 * k * first], s = roots[2 * k * first + 1];
    const $T re = first == 0 ? x : fma$f(x, c, -y * s), im = first == 0 ? y : fma$f(x, s, y * c);
    result[2 * at + inverse] = divisor == 1 ? re : re / ($T)divisor;
    result[2 * at + 1 - inverse] = divisor == 1 ? im : im / ($T)divisor;
  }
  #undef AT
  #undef SMALL
  #undef PUT)";

// The chirp at `k`, as `c` and `s`. Its square modulo twice the length goes by doubling, and so cannot overflow.
constexpr std::string_view chirp_form = R"(
  idx square = 0;
  for (idx bits = k < length ? k : 0, term = bits; bits > 0; bits /= 2) {
    if (bits % 2 != 0) square += square + term < 2 * length ? term : term - 2 * length;
    term += term < length ? term : term - 2 * length;
  }
  const $T turn = ($T)(square > length ? 2 * length - square : -square) / ($T)length;
  const $T c = cospi$f(turn), s = inverse ? -sinpi$f(turn) : sinpi$f(turn);)";

// Multiplies each row by the chirp and pads it. One extra row is the filter: the chirp's conjugate, mirrored about 0.
constexpr std::string_view pad_form = R"(
  const idx row = QUOTIENT(padded, w), own = REMAINDER(padded, w);
  const idx k = row < rows ? own : MIN(own, padded - own);
  $chirp
  const $T re = k >= length ? 0 : row < rows ? source[2 * (row * length + k)] : 1;
  const $T im = k >= length || row == rows ? 0 : source[2 * (row * length + k) + 1];
  result[2 * w] = re * c - im * s;
  result[2 * w + 1] = row < rows ? re * s + im * c : -re * s;)";

constexpr std::string_view filter_form = R"(
  const $T c = source[2 * (items + (w & (padded - 1)))], s = source[2 * (items + (w & (padded - 1))) + 1];
  result[2 * w] = source[2 * w] * c - source[2 * w + 1] * s;
  result[2 * w + 1] = source[2 * w] * s + source[2 * w + 1] * c;)";

constexpr std::string_view crop_form = R"(
  const idx k = REMAINDER(length, w), at = QUOTIENT(length, w) * padded + k;
  $chirp
  const $T re = source[2 * at], im = source[2 * at + 1];
  result[2 * w] = (re * c - im * s) / ($T)(inverse ? length : 1);
  result[2 * w + 1] = (re * s + im * c) / ($T)(inverse ? length : 1);)";

class Writer {
 public:
  Writer(Script& script, DType type) : script_(script), type_(type) {}

  void transform(ir::ArrayId source, ir::ArrayId result, const Size& rows, const Size& length, bool inverse) {
    const ir::ArrayId roots = script_.scratch(type_, 2 * length);
    script_.for_each(length, {{{"roots", roots}}, {}, {{"length", length}}}, text(roots_form));
    const PingPong arrays(script_, source, result, 2 * rows * length * (length > points()));
    const Size stride = script_.hold(1);
    const Size is_last = script_.hold(0);
    script_.repeat_while(1 - is_last, [&] {
      const Size radix = radix_for(length / stride, choose(length > points(), points() / least_columns, points()));
      const Size butterflies = rows * (length / radix);
      const Size columns = least(points() / radix, butterflies);
      script_.set(is_last, equal(stride * radix, length));
      arrays.begin(is_last);
      script_.dispatch(ceil_divide(butterflies, columns),
                       {{{"result", arrays.to}},
                        {{"source", arrays.from}, {"roots", roots}},
                        {{"length", length},
                         {"stride", stride},
                         {"radix", radix},
                         {"apart", length / radix},
                         {"butterflies", butterflies},
                         {"columns", columns},
                         {"inverse", inverse ? 1 : 0},
                         {"divisor", inverse ? choose(is_last, length, 1) : 1}}},
                       text(pass_form));
      arrays.end();
      script_.set(stride, stride * radix);
    });
  }

  void convolve(ir::ArrayId source, ir::ArrayId result, const Size& rows, const Size& length, bool inverse) {
    const Size padded = script_.hold(1);
    script_.repeat_while(padded < 2 * length, [&] { script_.set(padded, 2 * padded); });
    const std::array work{script_.scratch(type_, 2 * (rows + 1) * padded),
                          script_.scratch(type_, 2 * (rows + 1) * padded)};
    const auto apply = [&](std::string_view form, ir::ArrayId from, ir::ArrayId to, const Size& count) {
      script_.for_each(count,
                       {{{"result", to}},
                        {{"source", from}},
                        {{"rows", rows}, {"length", length}, {"padded", padded}, {"inverse", inverse ? 1 : 0}}},
                       text(form));
    };
    apply(pad_form, source, work[0], (rows + 1) * padded);
    transform(work[0], work[1], rows + 1, padded, false);
    apply(filter_form, work[1], work[0], rows * padded);
    transform(work[0], work[1], rows, padded, true);
    apply(crop_form, work[1], result, rows * length);
  }

 private:
  // The complex numbers that a group holds.
  std::int64_t points() const {
    const std::uint64_t fitting = script_.schedule.local_bytes / (4 * size_of(type_));
    return std::min(static_cast<std::int64_t>(std::bit_floor(fitting)), max_local_points);
  }

  // A large factor of `rest`, within the limit.
  Size radix_for(const Size& rest, const Size& limit) {
    const Size radix = script_.hold(1);
    for (const int prime : std::views::reverse(primes)) {
      script_.repeat_while(equal(rest / radix % prime, 0) * (radix * prime < limit + 1),
                           [&] { script_.set(radix, radix * prime); });
    }
    return radix;
  }

  std::string text(std::string_view form) const {
    return fill(fill(form, {{"chirp", std::string(chirp_form)}}),
                {{"T", type_name(type_)},
                 {"points", std::to_string(points())},
                 {"f", std::string(type_ == DType::float32 ? script_.dialect.float32_suffix : "")}});
  }

  Script& script_;
  DType type_;
};

}  // namespace

void write(const ir::Fourier& fourier, Script& script) {
  const std::size_t axis = script.rank(fourier.source) - 2;
  const Size rows = script.count(fourier.source, 0, axis);
  const Size length = script.count(fourier.source, axis, axis + 1);
  Writer writer(script, script.type(fourier.source));
  script.when(rows * length > 0, [&] {
    const Size rest = script.hold(length);
    for (const int prime : primes) script.repeat_while(equal(rest % prime, 0), [&] { script.set(rest, rest / prime); });
    script.when(equal(rest, 1),
                [&] { writer.transform(fourier.source, script.result(), rows, length, fourier.inverse); });
    script.when(rest > 1, [&] { writer.convolve(fourier.source, script.result(), rows, length, fourier.inverse); });
  });
}

}  // namespace weft::gpu
