#include "backends/reference/reductions.hpp"

#include <algorithm>
#include <bit>

namespace weft::reference {
namespace {

using ir::Bits;
using ir::Reduction;

double widened(Bits value, DType type) { return ir::from_bits<double>(ir::convert(value, type, DType::float64)); }
Bits narrowed(double value, DType type) { return ir::convert(ir::to_bits(value), DType::float64, type); }

double joined(Reduction kind, double a, double b) { return kind == Reduction::sum ? a + b : a * b; }

double pairwise(Reduction kind, std::span<const double> totals) {
  if (totals.size() == 1) return totals[0];
  const std::size_t half = std::bit_floor(totals.size() - 1);
  return joined(kind, pairwise(kind, totals.first(half)), pairwise(kind, totals.subspan(half)));
}

double total_of_leaf(Reduction kind, DType type, std::span<const Bits> leaf, std::size_t count) {
  std::vector<double> lanes(count, kind == Reduction::sum ? 0 : 1);
  for (std::size_t k = 0; k < leaf.size(); ++k)
    lanes[k % count] = joined(kind, lanes[k % count], widened(leaf[k], type));
  for (std::size_t half = count / 2; half > 0; half /= 2) {
    for (std::size_t k = 0; k < half; ++k) lanes[k] = joined(kind, lanes[k], lanes[k + half]);
  }
  return lanes[0];
}

double total_of_tree(Reduction kind, DType type, std::span<const Bits> row, std::span<const std::int64_t> outer,
                     const ir::Leaves& leaves) {
  const std::size_t length = outer.empty() ? leaves.length * leaves.group : row.size() / outer[0];
  std::vector<double> totals;
  for (std::size_t at = 0; at < row.size(); at += length) {
    const std::span<const Bits> part = row.subspan(at, std::min(length, row.size() - at));
    totals.push_back(outer.empty() ? total_of_leaf(kind, type, part, leaves.lanes)
                                   : total_of_tree(kind, type, part, outer.subspan(1), leaves));
  }
  return pairwise(kind, totals);
}

void scan_leaf(std::span<double> leaf, std::size_t group) {
  for (std::size_t first = 0; first < leaf.size(); first += group) {
    const std::span<double> part = leaf.subspan(first, std::min(group, leaf.size() - first));
    for (std::size_t distance = 1; distance < group; distance *= 2) {
      for (std::size_t k = part.size(); k-- > distance;) part[k] += part[k - distance];
    }
    for (double& each : part) each += first > 0 ? leaf[first - 1] : 0;
  }
}

double total_of_leaves(std::span<const double> totals) {
  double total = 0;
  for (; !totals.empty(); totals = totals.subspan(std::bit_floor(totals.size())))
    total += pairwise(Reduction::sum, totals.first(std::bit_floor(totals.size())));
  return total;
}

}  // namespace

Accumulator::Accumulator(Reduction kind, DType type)
    : kind_(kind),
      type_(type),
      wide_(ir::depends_on_order(kind, type) ? DType::float64 : type),
      value_(ir::identity_of(kind, wide_)) {}

void Accumulator::add(Bits element) {
  const Bits next = ir::join(kind_, wide_, value_, ir::convert(element, type_, wide_));
  if (!is_nan(wide_, value_) && ir::evaluate(ir::Op::ne, wide_, next, value_) != 0) position_ = count_;
  value_ = next;
  ++count_;
}

Bits Accumulator::result() const {
  return ir::gives_position(kind_) ? ir::to_bits(position_) : ir::convert(value_, wide_, type_);
}

Bits reduce_row(Reduction kind, DType type, std::span<const Bits> row, std::span<const std::int64_t> outer,
                const ir::Leaves& leaves) {
  if (ir::depends_on_order(kind, type) && !row.empty())
    return narrowed(total_of_tree(kind, type, row, outer, leaves), type);
  Accumulator total(kind, type);
  for (const Bits element : row) total.add(element);
  return total.result();
}

void scan_row(Reduction kind, DType type, std::span<Bits> row, bool is_innermost) {
  if (!ir::depends_on_order(kind, type)) {
    for (std::size_t k = 1; k < row.size(); ++k)
      row[k] = ir::evaluate(ir::operation_of(kind), type, row[k - 1], row[k]);
    return;
  }
  std::vector<double> totals;
  for (std::size_t first = 0; first < row.size(); first += ir::scan_leaf) {
    std::vector<double> leaf;
    for (const Bits element : row.subspan(first, std::min<std::size_t>(ir::scan_leaf, row.size() - first)))
      leaf.push_back(widened(element, type));
    scan_leaf(leaf, is_innermost ? ir::scan_group : 1);
    const double before = total_of_leaves(totals);
    for (std::size_t k = 0; k < leaf.size(); ++k) row[first + k] = narrowed(before + leaf[k], type);
    totals.push_back(leaf.back());
  }
}

void scan_one_by_one(Reduction kind, DType type, std::span<Bits> row) {
  if (!ir::depends_on_order(kind, type)) return scan_row(kind, type, row, false);
  for (double total = 0; Bits & element : row) element = narrowed(total += widened(element, type), type);
}

}  // namespace weft::reference
