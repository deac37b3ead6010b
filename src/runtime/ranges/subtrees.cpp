#include "runtime/ranges/subtrees.hpp"

#include <algorithm>

namespace weft::runtime {

std::int64_t subtree_length(std::int64_t begin, std::int64_t end, std::int64_t total, std::int64_t wanted,
                            std::int64_t leaf) {
  const std::int64_t most = std::min(wanted, end - begin);
  std::int64_t size = leaf;
  while (size < total - begin && begin % (2 * size) == 0 && std::min(2 * size, total - begin) <= most) size *= 2;
  return std::min(size, total - begin);
}

void SubtreeJoiner::join_last_two() {
  const auto [length, totals] = std::move(waiting_.back());
  waiting_.pop_back();
  waiting_.back().first += length;
  std::vector<double>& earlier = waiting_.back().second;
  std::ranges::transform(earlier, totals, earlier.begin(),
                         [&](double a, double b) { return kind_ == ir::Reduction::sum ? a + b : a * b; });
}

void SubtreeJoiner::add(Range range, const Buffer& totals) {
  waiting_.emplace_back(range.length(), totals.to_vector<double>());
  while (waiting_.size() > 1 && waiting_.back().first == waiting_[waiting_.size() - 2].first) join_last_two();
}

void SubtreeJoiner::write(const Buffer& result) {
  while (waiting_.size() > 1) join_last_two();
  for (std::int64_t k = 0; const double total : waiting_.at(0).second)
    ir::write_element(result.dtype(), result.mutable_data(), k++,
                      ir::convert(ir::to_bits(total), DType::float64, result.dtype()));
}

}  // namespace weft::runtime
