// Blocks count their true elements, and then each writes its positions where those before it end.
#include <algorithm>
#include <numeric>
#include <vector>

#include "cpu/run/collectives.hpp"
#include "cpu/run/vectorised.hpp"

namespace weft::cpu {
namespace {

constexpr std::int64_t block_length = 2048;
constexpr double work_per_element = 8;

WEFT_VECTORISED int count_true(const std::uint8_t* mask, std::int64_t length) {
  int count = 0;
  for (std::int64_t k = 0; k < length; ++k) count += static_cast<int>(mask[k] != 0);
  return count;
}

}  // namespace

void launch(const ir::Compact& compact, const WholeArrays& on) {
  const auto* const mask = on.elements<const std::uint8_t>(compact.mask);
  const std::int64_t length = on.count(compact.mask);
  const std::int64_t room = on.count(on.compiled.kernel.results[0]);
  const std::int64_t blocks = ceil_divide(length, block_length);
  const double work = work_per_element * static_cast<double>(length);
  const auto end_of = [&](std::int64_t block) { return std::min((block + 1) * block_length, length); };

  std::vector<std::int64_t> starts(blocks + 1);
  on.workers.for_each(blocks, work, [&](std::int64_t block) {
    starts[block + 1] = count_true(mask + block * block_length, end_of(block) - block * block_length);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  on.workers.for_each(blocks, work, [&](std::int64_t block) {
    const std::int64_t wanted = std::min(starts[block + 1], room) - starts[block];
    if (wanted <= 0) return;
    std::int64_t* const found = on.result<std::int64_t>() + starts[block];
    for (std::int64_t k = block * block_length, count = 0; count < wanted; ++k) {
      found[count] = k;  // Kept only if the count moves on, which saves a branch.
      count += static_cast<std::int64_t>(mask[k] != 0);
    }
  });
}

}  // namespace weft::cpu
