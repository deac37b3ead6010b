// Along the last axis, a scan goes through vectors in three shifted steps each, and a long one in blocks whose totals
// are found first. Along any other axis, whole rows are the vectors.
#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "backends/cpu/run/collectives.hpp"
#include "backends/cpu/run/operations.hpp"
#include "backends/cpu/run/vectorised.hpp"

namespace weft::cpu {
namespace {

constexpr int lanes = 8;
constexpr std::int64_t block_length = 1 << 16;
constexpr std::int64_t column_count = 512;
constexpr double work_per_element = 8;

// Scans `count` elements from `first` on, in steps of 1 or -1, and gives the last total. The result may be null.
template <class Operation, class T, class Partial = typename Operation::Partial>
WEFT_VECTORISED Partial scan_run(const T* source, T* result, std::int64_t first, std::int64_t count, std::int64_t step,
                                 Partial total, Partial identity) {
  using Stored = typename VectorOf<T, lanes>::Type;
  using Totals = typename VectorOf<Partial, lanes>::Type;
  const Totals nothing = Totals{} + identity;
  Totals carry = Totals{} + total;
  std::int64_t done = 0;
  for (; done + lanes <= count; done += lanes) {
    const std::int64_t at = step > 0 ? first + done : first - done - (lanes - 1);
    Stored stored;
    std::memcpy(&stored, source + at, sizeof stored);
    if (step < 0) stored = __builtin_shufflevector(stored, stored, 7, 6, 5, 4, 3, 2, 1, 0);
    Totals totals = __builtin_convertvector(stored, Totals);
    Operation::join_into(totals, __builtin_shufflevector(totals, nothing, 8, 0, 1, 2, 3, 4, 5, 6));
    Operation::join_into(totals, __builtin_shufflevector(totals, nothing, 8, 8, 0, 1, 2, 3, 4, 5));
    Operation::join_into(totals, __builtin_shufflevector(totals, nothing, 8, 8, 8, 8, 0, 1, 2, 3));
    Operation::join_into(totals, carry);
    carry = __builtin_shufflevector(totals, totals, 7, 7, 7, 7, 7, 7, 7, 7);
    stored = __builtin_convertvector(totals, Stored);
    if (step < 0) stored = __builtin_shufflevector(stored, stored, 7, 6, 5, 4, 3, 2, 1, 0);
    if (result != nullptr) std::memcpy(result + at, &stored, sizeof stored);
  }
  for (total = carry[0]; done < count; ++done) {
    total = Operation::join(total, source[first + done * step]);
    if (result != nullptr) result[first + done * step] = static_cast<T>(total);
  }
  return total;
}

template <class Operation, class T, class Partial = typename Operation::Partial>
WEFT_VECTORISED void scan_columns(const T* __restrict source, T* __restrict result, std::int64_t rows,
                                  std::int64_t step, std::int64_t columns, Partial identity) {
  std::array<Partial, column_count> totals;
  std::fill_n(totals.begin(), columns, identity);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t k = 0; k < columns; ++k) {
      totals[k] = Operation::join(totals[k], source[row * step + k]);
      result[row * step + k] = static_cast<T>(totals[k]);
    }
  }
}

// The source as [outer, length, inner], with the middle axis cut into lines, one for each segment.
struct Lines {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
  std::int64_t segment;
  std::int64_t step;

  std::int64_t count() const { return outer * ceil_divide(length, segment); }
  double work() const { return work_per_element * static_cast<double>(outer * length * inner); }

  // The row at which the line starts, and its number of rows.
  std::pair<std::int64_t, std::int64_t> operator[](std::int64_t line) const {
    const std::int64_t segments = ceil_divide(length, segment);
    const std::int64_t front = line % segments * segment;
    const std::int64_t rows = std::min(segment, length - front);
    return {line / segments * length + front + (step < 0 ? rows - 1 : 0), rows};
  }
};

template <class Operation, class T>
void scan_last_axis(const Lines& lines, const T* source, T* result, T identity, Workers& workers) {
  using Partial = typename Operation::Partial;
  const std::int64_t blocks = ceil_divide(lines.segment, block_length);
  const auto run = [&](std::int64_t task, T* into, Partial total) {
    const auto [first, rows] = lines[task / blocks];
    const std::int64_t skipped = task % blocks * block_length;
    return scan_run<Operation, T, Partial>(source, into, first + skipped * lines.step,
                                           std::min(block_length, rows - skipped), lines.step, total, identity);
  };
  std::vector<Partial> before(blocks > 1 ? lines.count() * blocks : 0);
  workers.for_each(std::ssize(before), lines.work(),
                   [&](std::int64_t task) { before[task] = run(task, nullptr, identity); });
  for (auto line = before.begin(); line != before.end(); line += blocks) {
    Partial total = identity;
    for (Partial& each : std::span(line, blocks)) total = Operation::join(total, std::exchange(each, total));
  }
  workers.for_each(lines.count() * blocks, lines.work(),
                   [&](std::int64_t task) { run(task, result, blocks > 1 ? before[task] : identity); });
}

template <class Operation, class T>
void scan_outer_axis(const Lines& lines, const T* source, T* result, T identity, Workers& workers) {
  const std::int64_t strips = ceil_divide(lines.inner, column_count);
  workers.for_each(lines.count() * strips, lines.work(), [&](std::int64_t task) {
    const auto [first, rows] = lines[task / strips];
    const std::int64_t column = task % strips * column_count;
    const std::int64_t offset = first * lines.inner + column;
    scan_columns<Operation, T, typename Operation::Partial>(source + offset, result + offset, rows,
                                                            lines.step * lines.inner,
                                                            std::min(column_count, lines.inner - column), identity);
  });
}

}  // namespace

void launch(const ir::Scan& scan, const WholeArrays& on) {
  const std::size_t rank = on.rank(scan.source);
  if (on.count(scan.source, 0, rank) == 0) return;
  const std::int64_t length = on.count(scan.source, scan.axis, scan.axis + 1);
  const Lines lines{on.count(scan.source, 0, scan.axis), length, on.count(scan.source, scan.axis + 1, rank),
                    std::clamp<std::int64_t>(on.size(scan.segment), 1, length), scan.backwards ? -1 : 1};
  with_operation(scan.kind, on.type(scan.source), [&]<class Operation, class T>(Operation, T identity) {
    if constexpr (!std::is_same_v<Operation, Product<T>>) {
      const auto along = lines.inner == 1 ? scan_last_axis<Operation, T> : scan_outer_axis<Operation, T>;
      along(lines, on.elements<const T>(scan.source), on.result<T>(), identity, on.workers);
    }
  });
}

}  // namespace weft::cpu
