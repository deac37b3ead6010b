#include "backends/cpu/fourier/transform.hpp"

#include <bit>
#include <cmath>

#include "backends/cpu/fourier/steps.hpp"
#include "backends/cpu/run/collectives.hpp"
#include "backends/cpu/run/vectorised.hpp"

namespace weft::cpu {
namespace fourier {
namespace {

constexpr std::int64_t task_length = 1 << 14;  // In complex numbers.
constexpr double work_per_element = 64;

template <class T>
class Scratch {
 public:
  explicit Scratch(std::int64_t count) : memory_(allocate(count * sizeof(T))) {}
  T* data() const { return reinterpret_cast<T*>(memory_.get()); }

 private:
  std::shared_ptr<std::byte> memory_;
};

// Calls `task(first, count, within)` for batches of rows large enough for a task. `within` is as in `for_each_row`.
template <class Task>
void for_each_run(Workers* workers, std::int64_t rows, std::int64_t length, const Task& task) {
  constexpr std::int64_t most_lanes = 16;
  const std::int64_t fitting = std::max<std::int64_t>(task_length / length, 1);
  const std::int64_t run = fitting > most_lanes ? round_up(fitting, most_lanes) : fitting;
  const auto each = [&](std::int64_t k, Workers* within) { task(k * run, std::min(run, rows - k * run), within); };
  if (workers != nullptr) {
    return for_each_row(*workers, ceil_divide(rows, run), work_per_element * static_cast<double>(run * length), each);
  }
  for (std::int64_t k = 0; k < ceil_divide(rows, run); ++k) each(k, nullptr);
}

template <class T>
void transform_smooth(const Plan<T>& plan, const T* source, T* result, std::int64_t rows, bool inverse,
                      Workers* workers) {
  using Kind = typename Step<T>::Kind;
  for_each_run(workers, rows, plan.length, [&](std::int64_t first, std::int64_t count, Workers* within) {
    const Scratch<T> scratch(scratch_size(plan));
    const auto step = [&](Kind kind, std::int64_t row) {
      return Step<T>{
          kind, plan,    inverse,       source + 2 * row * plan.length, result + 2 * row * plan.length, count,
          0,    nullptr, scratch.data()};
    };
    if (plan.is_short()) return run(step(Kind::short_rows, first));
    const Scratch<T> matrix(matrix_size(plan));
    for (std::int64_t row = first; row < first + count; ++row) {
      for (const Kind kind : {Kind::down, Kind::across}) {
        const std::int64_t groups = plan.groups(kind == Kind::down ? plan.across : plan.down);
        const std::int64_t shares = within != nullptr ? std::min<std::int64_t>(within->threads(), groups) : 1;
        for_each_or_in_turn(
            within, shares, work_per_element * static_cast<double>(plan.length), [&](std::int64_t share) {
              const auto own = share > 0 ? std::optional<Scratch<T>>(scratch_size(plan)) : std::nullopt;
              Step<T> each = step(kind, row);
              each.matrix = matrix.data();
              if (own) each.scratch = own->data();
              for (each.which = groups * share / shares; each.which < groups * (share + 1) / shares; ++each.which)
                run(each);
            });
      }
    }
  });
}

// result = a * b. `before` scales the imaginary part of `a`, and each part of `after` scales that part of the result.
template <class T>
WEFT_VECTORISED void multiply(const T* a, const T* b, T* result, std::int64_t length, T before, std::complex<T> after) {
  for (std::int64_t k = 0; k < 2 * length; k += 2) {
    const T real = a[k];
    const T imag = a[k + 1] * before;
    result[k] = (real * b[k] - imag * b[k + 1]) * after.real();
    result[k + 1] = (real * b[k + 1] + imag * b[k]) * after.imag();
  }
}

// exp(-i pi k^2 / length).
template <class T>
std::vector<T> chirp_of(std::int64_t length) {
  const Roots turn(2 * length);
  std::vector<T> parts;
  for (std::int64_t k = 0, square = 0; k < length; square = (square + 2 * k++ + 1) % (2 * length)) {
    const std::complex<T> value = turn.at<T>(square);
    parts.insert(parts.end(), {value.real(), value.imag()});
  }
  return parts;
}

}  // namespace

// A length with a large prime factor uses Bluestein's algorithm: a convolution with a chirp, by power-of-two FFTs.
template <class T>
class Transform {
 public:
  Transform(std::int64_t length, int vector_bits)
      : length_(length),
        plan_(is_smooth(length) ? length
                                : static_cast<std::int64_t>(std::bit_ceil(2 * static_cast<std::uint64_t>(length))),
              vector_bits) {
    if (plan_.length == length) return;
    const std::vector<double> chirp = chirp_of<double>(length);
    std::vector<double> filter(2 * plan_.length);
    for (std::int64_t k = 0; k < length; ++k) {
      for (const std::int64_t at : {k, (plan_.length - k) % plan_.length}) {
        filter[2 * at] = chirp[2 * k];
        filter[2 * at + 1] = -chirp[2 * k + 1];
      }
    }
    transform_smooth(Plan<double>(plan_.length, vector_bits), filter.data(), filter.data(), 1, false, nullptr);
    chirp_.assign(chirp.begin(), chirp.end());
    filter_.assign(filter.begin(), filter.end());
  }

  std::int64_t length() const { return length_; }

  void operator()(const T* source, T* result, std::int64_t rows, bool inverse, Workers& workers) const {
    if (chirp_.empty()) return transform_smooth(plan_, source, result, rows, inverse, &workers);
    const T sign = inverse ? -1 : 1;
    const T scale = inverse ? T{1} / static_cast<T>(length_) : 1;
    for_each_run(&workers, rows, plan_.length, [&](std::int64_t first, std::int64_t count, Workers* within) {
      const Scratch<T> padded(2 * count * plan_.length);
      const auto row = [&](std::int64_t k) { return padded.data() + 2 * k * plan_.length; };
      for (std::int64_t k = 0; k < count; ++k) {
        multiply<T>(source + 2 * (first + k) * length_, chirp_.data(), row(k), length_, sign, {1, 1});
        std::fill(row(k) + 2 * length_, row(k + 1), 0);
      }
      transform_smooth(plan_, row(0), row(0), count, false, within);
      for (std::int64_t k = 0; k < count; ++k) multiply<T>(row(k), filter_.data(), row(k), plan_.length, 1, {1, 1});
      transform_smooth(plan_, row(0), row(0), count, true, within);
      for (std::int64_t k = 0; k < count; ++k)
        multiply<T>(row(k), chirp_.data(), result + 2 * (first + k) * length_, length_, 1, {scale, scale * sign});
    });
  }

 private:
  std::int64_t length_;
  Plan<T> plan_;
  std::vector<T> chirp_;
  std::vector<T> filter_;  // The transform of the chirp's conjugate.
};

template <class T>
std::shared_ptr<const Transform<T>> Transforms::of_length(std::int64_t length) {
  const std::lock_guard lock(mutex_);
  auto& latest = std::get<std::shared_ptr<const Transform<T>>>(latest_);
  if (!latest || latest->length() != length) latest = std::make_shared<const Transform<T>>(length, vector_bits_);
  return latest;
}

}  // namespace fourier

void launch(const ir::Fourier& fourier, const WholeArrays& on) {
  const std::size_t axis = on.rank(fourier.source) - 2;
  if (on.count(fourier.source, 0, axis + 1) == 0) return;
  const auto launch_as = [&]<class T>(T) {
    const auto transform = on.compiled.transforms->of_length<T>(on.count(fourier.source, axis, axis + 1));
    (*transform)(on.elements<const T>(fourier.source), on.result<T>(), on.count(fourier.source, 0, axis),
                 fourier.inverse, on.workers);
  };
  on.type(fourier.source) == DType::float32 ? launch_as(float{}) : launch_as(double{});
}

}  // namespace weft::cpu
