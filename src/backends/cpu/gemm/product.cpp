// The blocking is Goto's. For each block of the depth, the threads pack many rows of the left matrix together. Each
// then packs a block of the right matrix for itself, which stays in its second-level cache while those rows pass by.
#include "backends/cpu/gemm/product.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/gemm/panels.hpp"
#include "base/memory.hpp"

namespace weft::cpu::gemm {
namespace {

// The packed rows of the left matrix should stay in the last-level cache.
constexpr std::int64_t max_block_rows = 1536;
constexpr std::int64_t panels_packed_together = 8;
// With fewer tasks than this for each thread, some would idle at the end.
constexpr std::int64_t tasks_per_thread = 2;

// A symmetric product computes the blocks of columns down to the diagonal, and so saves more with more of them.
constexpr std::int64_t symmetric_blocks = 8;
constexpr std::int64_t mirrored_tile = 32;

// The length of equal pieces, which is a multiple of the granule.
std::int64_t piece_length(std::int64_t count, std::int64_t pieces, std::int64_t granule) {
  return round_up(ceil_divide(count, pieces), granule);
}

// Whether it is a matrix times its own transpose.
template <class T>
bool is_symmetric(const Product<T>& product) {
  return product.left == product.right && product.rows.mirrors(product.columns) &&
         product.depth.mirrors(product.depth) && product.batch.mirrors(product.batch);
}

template <class T>
class Multiplier {
 public:
  Multiplier(const Product<T>& product, const Panels<T>& panels, std::int64_t second_cache, int threads)
      : product_(product), panels_(panels) {
    const std::int64_t rows = product.rows.count();
    const std::int64_t columns = product.columns.count();
    const std::int64_t fitting = second_cache / 2 / std::int64_t{sizeof(T)} / block_depth;
    std::int64_t across = ceil_divide(columns, std::max(fitting, panels.columns));
    if (is_symmetric_) across = std::max(across, std::min(ceil_divide(columns, 2 * panels.columns), symmetric_blocks));
    if (across >= threads || rows < columns) across = round_up(across, threads);
    block_rows_ = piece_length(rows, ceil_divide(rows, max_block_rows), panels.rows);
    task_columns_ = piece_length(columns, across, panels.columns);
    across = ceil_divide(columns, task_columns_);
    const std::int64_t down = across % threads == 0 ? 1 : ceil_divide(tasks_per_thread * threads, across);
    task_rows_ = piece_length(block_rows_, down, panels.rows);
  }

  /// One product of the batch. With no workers it runs on this thread.
  void run(std::int64_t number, Workers* workers) const {
    std::array<std::int64_t, 3> starts{};
    for (const Side side : {left, right, result}) product_.batch.find_offsets(side, number, {&starts.at(side), 1});
    const std::shared_ptr<std::byte> memory = allocate(block_rows_ * packed_row * sizeof(T));
    T* const packed = reinterpret_cast<T*>(memory.get());
    for (std::int64_t row = 0; row < product_.rows.count(); row += block_rows_) {
      const Span rows{row, std::min(row + block_rows_, product_.rows.count())};
      for (std::int64_t k = 0; k < product_.depth.count(); k += block_depth) {
        const Span depth{k, std::min(k + block_depth, product_.depth.count())};
        pack_rows(product_.left + starts[left], rows, depth, packed, workers);
        multiply_rows(packed, rows, depth, product_.right + starts[right], product_.result + starts[result], workers);
      }
    }
    if (is_symmetric_) mirror(product_.result + starts[result], workers);
  }

 private:
  // Fills the lower triangle from the upper one.
  void mirror(T* matrix, Workers* workers) const {
    const std::int64_t count = product_.rows.count();
    const std::vector<std::int64_t> rows = offsets_of(product_.rows, result, {0, count});
    const std::vector<std::int64_t> columns = offsets_of(product_.columns, result, {0, count});
    const auto work = static_cast<double>(count * count * Workers::work_of_copying);
    for_each_or_in_turn(workers, ceil_divide(count, mirrored_tile), work, [&](std::int64_t task) {
      const Span own = piece_of({0, count}, task, mirrored_tile);
      for (std::int64_t first = 0; first < own.end; first += mirrored_tile) {
        for (std::int64_t i = own.begin; i < own.end; ++i) {
          for (std::int64_t j = first; j < std::min(first + mirrored_tile, i); ++j)
            matrix[rows[i] + columns[j]] = matrix[rows[j] + columns[i]];
        }
      }
    });
  }

  static std::vector<std::int64_t> offsets_of(const Axes& axes, Side side, Span span) {
    std::vector<std::int64_t> offsets(span.length());
    axes.find_offsets(side, span.begin, offsets);
    return offsets;
  }

  static Span piece_of(Span whole, std::int64_t number, std::int64_t length) {
    return intersect(whole, {whole.begin + number * length, whole.begin + (number + 1) * length});
  }

  void pack_rows(const T* matrix, Span rows, Span depth, T* packed, Workers* workers) const {
    const std::int64_t length = panels_packed_together * panels_.rows;
    const std::vector<std::int64_t> along = offsets_of(product_.depth, left, depth);
    const auto work = static_cast<double>(rows.length() * depth.length() * Workers::work_of_copying);
    for_each_or_in_turn(workers, ceil_divide(rows.length(), length), work, [&](std::int64_t task) {
      panels_.pack_left({matrix, offsets_of(product_.rows, left, piece_of(rows, task, length)), along},
                        packed + task * length * packed_row);
    });
  }

  void multiply_rows(const T* packed, Span rows, Span depth, const T* matrix, T* results, Workers* workers) const {
    const Span columns{0, product_.columns.count()};
    const std::int64_t down = ceil_divide(rows.length(), task_rows_);
    const std::int64_t across = ceil_divide(columns.length(), task_columns_);
    const std::vector<std::int64_t> along = offsets_of(product_.depth, right, depth);
    const auto work =
        static_cast<double>((rows.length() + Workers::work_of_copying) * depth.length() * columns.length());
    for_each_or_in_turn(workers, down * across, work, [&](std::int64_t task) {
      // The last columns come first, since those of a symmetric product have the most rows.
      const Span own_columns = piece_of(columns, across - 1 - task / down, task_columns_);
      const Span own_rows =
          intersect(piece_of(rows, task % down, task_rows_), is_symmetric_ ? Span{0, own_columns.end} : rows);
      if (own_rows.length() == 0) return;
      const std::shared_ptr<std::byte> memory = allocate(task_columns_ * depth.length() * sizeof(T));
      T* const block = reinterpret_cast<T*>(memory.get());
      panels_.pack_right({matrix, along, offsets_of(product_.columns, right, own_columns)}, block);
      panels_.multiply(
          packed + (own_rows.begin - rows.begin) * packed_row, block, depth.length(),
          {results, offsets_of(product_.rows, result, own_rows), offsets_of(product_.columns, result, own_columns)},
          depth.begin > 0);
    });
  }

  const Product<T>& product_;
  const Panels<T>& panels_;
  bool is_symmetric_ = is_symmetric(product_);
  std::int64_t block_rows_;
  std::int64_t task_rows_;
  std::int64_t task_columns_;
};

// Roughly in cycles: two vector operations take one, and so does an element that cannot be moved in a vector.
template <class T>
double cost_of(const Product<T>& product, const Panels<T>& panels) {
  const auto [rows, columns, depth] = std::array{product.rows.count(), product.columns.count(), product.depth.count()};
  const auto area = [](std::int64_t a, std::int64_t b) { return static_cast<double>(a) * static_cast<double>(b); };
  return area(round_up(rows, panels.rows), depth) * static_cast<double>(ceil_divide(columns, panels.lanes)) / 2 +
         (product.depth.runs_along(left) ? 0 : area(rows, depth)) +
         (product.columns.runs_along(right) ? 0 : area(depth, columns)) +
         (product.columns.runs_along(result) ? 0 : area(rows, columns * ceil_divide(depth, block_depth)));
}

template <class T>
Product<T> transposed(const Product<T>& product) {
  return {product.right,
          product.left,
          product.result,
          product.batch.mirrored(),
          product.columns.mirrored(),
          product.rows.mirrored(),
          product.depth.mirrored()};
}

template <class T>
void multiply_batch(const Product<T>& product, const compiler::Processor& processor, Workers& workers) {
  const Panels<T> panels = panels_for<T>(processor.vector_bits);
  const Product<T> other = transposed(product);
  const Product<T>& chosen = cost_of(other, panels) < cost_of(product, panels) ? other : product;
  const std::int64_t batch = chosen.batch.count();
  const Multiplier<T> multiplier(chosen, panels, processor.second_cache,
                                 batch >= workers.threads() ? 1 : workers.threads());
  for_each_row(workers, batch, 2 * static_cast<double>(panels.lanes) * cost_of(chosen, panels),
               [&](std::int64_t number, Workers* within) { multiplier.run(number, within); });
}

}  // namespace

void Axes::add(std::int64_t extent, const Strides& strides) {
  if (extent != 1) axes_.push_back({extent, strides});
  count_ *= extent;
}

void Axes::find_offsets(Side side, std::int64_t first, std::span<std::int64_t> offsets) const {
  if (axes_.empty()) return void(std::ranges::fill(offsets, 0));
  while (!offsets.empty()) {
    std::int64_t offset = 0;
    std::int64_t rest = first;
    for (auto axis = axes_.rbegin(); axis != axes_.rend(); rest /= axis++->extent)
      offset += rest % axis->extent * axis->strides.at(side);
    const std::int64_t stride = axes_.back().strides.at(side);
    const std::int64_t run = std::min(axes_.back().extent - first % axes_.back().extent, std::ssize(offsets));
    for (std::int64_t k = 0; k < run; ++k) offsets[k] = offset + k * stride;
    offsets = offsets.subspan(run);
    first += run;
  }
}

bool Axes::mirrors(const Axes& other) const {
  return std::ranges::equal(axes_, other.axes_, [](const Axis& own, const Axis& theirs) {
    return own.extent == theirs.extent && own.strides[left] == theirs.strides[right];
  });
}

Axes Axes::mirrored() const {
  Axes other = *this;
  for (Axis& axis : other.axes_) std::swap(axis.strides[left], axis.strides[right]);
  return other;
}

void multiply(const Product<float>& product, const compiler::Processor& processor, Workers& workers) {
  multiply_batch(product, processor, workers);
}

void multiply(const Product<double>& product, const compiler::Processor& processor, Workers& workers) {
  multiply_batch(product, processor, workers);
}

}  // namespace weft::cpu::gemm
