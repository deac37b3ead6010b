// Along the innermost axis, a scan goes through vectors in three shifted steps each, and a long one in blocks whose
// totals are found first. Along any other axis, whole rows are the vectors. Sums of floats keep the order of
// ir/reduction.hpp.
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

constexpr int lanes = ir::scan_group;
constexpr std::int64_t block_length = 1 << 16;
constexpr std::int64_t column_count = 512;
constexpr double work_per_element = 8;

// Takes the totals of leaves one at a time, and gives the total of all so far in the tree's order.
template <class Operation, class Partial = typename Operation::Partial>
class TreePrefix {
 public:
  explicit TreePrefix(Partial before) { prefixes_[0] = before; }

  Partial prefix() const { return prefixes_[depth_]; }
  /// The total of all the leaves, if their number is a power of two.
  Partial largest_subtree() const { return subtrees_[0]; }

  [[gnu::always_inline]] void add(Partial total) {
    for (std::int64_t earlier = leaves_++; earlier % 2 == 1; earlier /= 2)
      total = in_turn<Operation>(subtrees_[--depth_], total);
    subtrees_[depth_] = total;
    prefixes_[depth_ + 1] = in_turn<Operation>(prefixes_[depth_], total);
    ++depth_;
  }

 private:
  static constexpr std::size_t max_depth = 48;

  std::int64_t leaves_ = 0;
  std::size_t depth_ = 0;
  std::array<Partial, max_depth> subtrees_;
  std::array<Partial, max_depth + 1> prefixes_;
};

// Scans `count` elements from `first` on, in steps of 1 or -1. The result may be null. Gives their total, which leaves
// `before` out where the order matters.
template <class Operation, class T, class Partial = typename Operation::Partial>
[[gnu::always_inline]] inline Partial scan_one_leaf(const T* source, T* result, std::int64_t first, std::int64_t count,
                                                    std::int64_t step, Partial before, Partial identity) {
  using Stored = typename VectorOf<T, lanes>::Type;
  using Totals = typename VectorOf<Partial, lanes>::Type;
  const Totals nothing = identity - Totals{};
  const Totals earlier = before - Totals{};  // Subtracting keeps the sign of a zero.
  constexpr bool starts_from_zero = is_ordered<Operation, T>;
  Totals carry = starts_from_zero ? nothing : earlier;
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
    if constexpr (starts_from_zero) totals += earlier;
    stored = __builtin_convertvector(totals, Stored);
    if (step < 0) stored = __builtin_shufflevector(stored, stored, 7, 6, 5, 4, 3, 2, 1, 0);
    if (result != nullptr) std::memcpy(result + at, &stored, sizeof stored);
  }
  // The scalar tail repeats the vector's three steps, to round alike: sums of 1, 2 and 4 elements ending at each.
  std::array<Partial, lanes> ones, twos, fours;
  Partial total = carry[0];
  for (std::int64_t k = 0; k < count - done; ++k) {
    const std::int64_t at = first + (done + k) * step;
    ones[k] = source[at];
    if constexpr (starts_from_zero) {
      twos[k] = k < 1 ? ones[k] : ones[k] + ones[k - 1];
      fours[k] = k < 2 ? twos[k] : twos[k] + twos[k - 2];
      total = (k < 4 ? fours[k] : fours[k] + fours[k - 4]) + carry[0];
    } else {
      total = in_turn<Operation>(total, ones[k]);
    }
    if (result != nullptr) result[at] = static_cast<T>(starts_from_zero ? before + total : total);
  }
  return total;
}

// Scans a block of leaves. The total that it returns is valid only for a full block.
template <class Operation, class T, class Partial = typename Operation::Partial>
WEFT_VECTORISED Partial scan_run(const T* source, T* result, std::int64_t first, std::int64_t count, std::int64_t step,
                                 Partial before, Partial identity) {
  if constexpr (is_ordered<Operation, T>) {
    if (count <= ir::scan_leaf) return scan_one_leaf<Operation>(source, result, first, count, step, before, identity);
    TreePrefix<Operation> tree(before);
    for (std::int64_t done = 0; done < count; done += ir::scan_leaf)
      tree.add(scan_one_leaf<Operation>(source, result, first + done * step, std::min(ir::scan_leaf, count - done),
                                        step, tree.prefix(), identity));
    return tree.largest_subtree();
  } else {
    return scan_one_leaf<Operation>(source, result, first, count, step, before, identity);
  }
}

template <class Operation, class T, class Partial = typename Operation::Partial>
WEFT_VECTORISED void scan_columns(const T* __restrict source, T* __restrict result, std::int64_t rows,
                                  std::int64_t step, std::int64_t columns, Partial identity) {
  std::array<Partial, column_count> totals;
  if constexpr (is_ordered<Operation, T>) {
    std::vector<TreePrefix<Operation>> trees;
    for (std::int64_t k = 0; k < columns && rows > ir::scan_leaf; ++k) trees.emplace_back(identity);
    std::array<Partial, column_count> before;
    for (std::int64_t first = 0; first < rows; first += ir::scan_leaf) {
      std::fill_n(totals.begin(), columns, identity);
      for (std::int64_t row = first; row < std::min(first + ir::scan_leaf, rows); ++row) {
        for (std::int64_t k = 0; k < columns; ++k) {
          totals[k] += source[row * step + k];
          result[row * step + k] = static_cast<T>(first > 0 ? before[k] + totals[k] : totals[k]);
        }
      }
      for (std::size_t k = 0; k < trees.size(); ++k) {
        trees[k].add(totals[k]);
        before[k] = trees[k].prefix();
      }
    }
  } else {
    std::fill_n(totals.begin(), columns, identity);
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t k = 0; k < columns; ++k) {
        totals[k] = in_turn<Operation>(totals[k], source[row * step + k]);
        result[row * step + k] = static_cast<T>(totals[k]);
      }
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
    TreePrefix<Operation> tree(identity);
    for (Partial& each : std::span(line, blocks)) tree.add(std::exchange(each, tree.prefix()));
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
      const bool is_innermost =
          is_ordered<Operation, T>
              ? ir::is_innermost(on.compiled.program.graph, on.compiled.program[scan.source].shape, scan.axis + 1)
              : lines.inner == 1;
      const auto along = is_innermost ? scan_last_axis<Operation, T> : scan_outer_axis<Operation, T>;
      along(lines, on.elements<const T>(scan.source), on.result<T>(), identity, on.workers);
    }
  });
}

}  // namespace weft::cpu
