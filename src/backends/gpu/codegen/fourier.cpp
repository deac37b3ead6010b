// A Stockham FFT through global memory, with a thread for each result. A length with a large prime factor uses
// Bluestein's algorithm: a convolution with a chirp, by power-of-two FFTs.
#include <array>

#include "backends/gpu/codegen/kernels.hpp"
#include "backends/gpu/codegen/operators.hpp"

namespace weft::gpu {
namespace {

// Each pass uses the first radix that divides the remaining length.
constexpr std::array radices{8, 4, 2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31};

constexpr std::string_view roots_form = R"(
  const $T turn = ($T)(2 * w > length ? 2 * (length - w) : -2 * w) / ($T)length;
  roots[2 * w] = cospi$f(turn);
  roots[2 * w + 1] = sinpi$f(turn);)";

constexpr std::string_view pass_form = R"(
  const idx own = REMAINDER(length, w);
  const idx k = REMAINDER(radix, QUOTIENT(stride, own));
  const idx group = QUOTIENT(radix, QUOTIENT(stride, own));
  const idx apart = QUOTIENT(radix, length);
  idx from = w - own + group * stride + REMAINDER(stride, own);
  idx turn = k * group * stride;
  $T re = 0, im = 0;
  for (idx j = 0; j < radix; ++j, from += apart) {
    const $T c = roots[2 * turn], s = inverse ? -roots[2 * turn + 1] : roots[2 * turn + 1];
    re = fma$f(source[2 * from], c, fma$f(-source[2 * from + 1], s, re));
    im = fma$f(source[2 * from], s, fma$f(source[2 * from + 1], c, im));
    turn += turn + k * apart < length ? k * apart : k * apart - length;
  }
  result[2 * w] = re / ($T)divisor;
  result[2 * w + 1] = im / ($T)divisor;)";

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
    const ir::ArrayId from = script_.alias_of(source);
    const std::array spare{script_.scratch(type_, 2 * rows * length), script_.scratch(type_, 2 * rows * length)};
    const Size stride = script_.hold(1);
    const Size is_last = script_.hold(0);
    script_.repeat_while(1 - is_last, [&] {
      const Size radix = radix_for(length / stride);
      script_.set(is_last, equal(stride * radix, length));
      script_.when(is_last, [&] { script_.point(spare[0], result); });
      script_.for_each(rows * length,
                       {{{"result", spare[0]}},
                        {{"source", from}, {"roots", roots}},
                        {{"length", length},
                         {"stride", stride},
                         {"radix", radix},
                         {"inverse", inverse ? 1 : 0},
                         {"divisor", inverse ? choose(is_last, length, 1) : 1}}},
                       text(pass_form));
      script_.point(from, spare[0]);
      script_.exchange(spare[0], spare[1]);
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

  // The first radix that divides `rest`, or 1 if none does.
  Size radix_for(const Size& rest) {
    const Size radix = script_.hold(1);
    for (const int each : radices)
      script_.when(equal(radix, 1) * equal(rest % each, 0), [&] { script_.set(radix, each); });
    return radix;
  }

 private:
  std::string text(std::string_view form) const {
    return fill(
        fill(form, {{"chirp", std::string(chirp_form)}}),
        {{"T", type_name(type_)}, {"f", std::string(type_ == DType::float32 ? script_.dialect.float32_suffix : "")}});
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
    for (const int radix : radices)
      script.repeat_while(equal(rest % radix, 0), [&] { script.set(rest, rest / radix); });
    script.when(equal(rest, 1),
                [&] { writer.transform(fourier.source, script.result(), rows, length, fourier.inverse); });
    script.when(rest > 1, [&] { writer.convolve(fourier.source, script.result(), rows, length, fourier.inverse); });
  });
}

}  // namespace weft::gpu
