#include "runtime/ranges/subtrees.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace weft::runtime {

std::int64_t subtree_length(std::int64_t begin, std::int64_t end, std::int64_t total, std::int64_t wanted,
                            std::int64_t leaf) {
  const std::int64_t most = std::min(wanted, end - begin);
  std::int64_t size = leaf;
  while (size < total - begin && begin % (2 * size) == 0 && std::min(2 * size, total - begin) <= most) size *= 2;
  return std::min(size, total - begin);
}

void SubtreeJoiner::join_into(std::span<ir::Bits> earlier, const ir::Bits* later) const {
  const bool is_float_sum = type_ == DType::float64 && kind_ == ir::Reduction::sum;
  for (ir::Bits& total : earlier) {
    total = is_float_sum ? ir::to_bits(ir::from_bits<double>(total) + ir::from_bits<double>(*later))
                         : ir::evaluate(ir::operation_of(kind_), type_, total, *later);
    ++later;
  }
}

void SubtreeJoiner::join_last_two() {
  const std::span<ir::Bits> both = std::span(totals_).last(2 * width_);
  join_into(both.first(width_), both.data() + width_);
  totals_.resize(totals_.size() - width_);
  ranges_[ranges_.size() - 2].end = ranges_.back().end;
  ranges_.pop_back();
}

void SubtreeJoiner::add(Range range, std::span<const ir::Bits> totals) {
  ranges_.push_back(range);
  totals_.insert(totals_.end(), totals.begin(), totals.end());
  const auto are_siblings = [](Range a, Range b) { return a.length() == b.length() && (a.begin & a.length()) == 0; };
  while (ranges_.size() > 1 && are_siblings(ranges_[ranges_.size() - 2], ranges_.back())) join_last_two();
}

std::span<const ir::Bits> SubtreeJoiner::total() {
  while (ranges_.size() > 1) join_last_two();
  return totals_;
}

void SubtreeJoiner::write_prefix(std::span<ir::Bits> prefix) const {
  std::ranges::fill(prefix, ir::identity_of(kind_, type_));
  for (std::size_t k = 0; k < ranges_.size(); ++k) join_into(prefix, totals_.data() + k * width_);
}

// Each subtree is its two ends and its totals. Unused room has empty ranges.
void SubtreeJoiner::store(std::span<ir::Bits> words) const {
  if (words.size() < words_for(ranges_.size(), width_)) bug("there is no room for {} subtrees", ranges_.size());
  auto next = words.begin();
  for (std::size_t k = 0; k < ranges_.size(); ++k) {
    *next++ = ir::to_bits(ranges_[k].begin);
    *next++ = ir::to_bits(ranges_[k].end);
    next = std::copy_n(totals_.data() + k * width_, width_, next);
  }
  std::fill(next, words.end(), 0);
}

void SubtreeJoiner::add_stored(std::span<const ir::Bits> words) {
  for (; !words.empty() && words[0] != words[1]; words = words.subspan(words_for(1, width_)))
    add({ir::from_bits<std::int64_t>(words[0]), ir::from_bits<std::int64_t>(words[1])}, words.subspan(2, width_));
}

void write_totals(std::span<const ir::Bits> totals, DType type, std::byte* result) {
  for (std::int64_t k = 0; const ir::Bits total : totals)
    ir::write_element(type, result, k++, ir::convert(total, DType::float64, type));
}

}  // namespace weft::runtime
