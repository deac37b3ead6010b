// With few bins, each block of the values fills bins of its own, and those are joined in order.
// With many, each thread takes a range of the bins and goes through all the values.
#include <algorithm>
#include <vector>

#include "backends/cpu/run/collectives.hpp"
#include "backends/cpu/run/operations.hpp"

namespace weft::cpu {
namespace {

constexpr std::int64_t max_blocks = 64;
constexpr std::int64_t min_block_length = 1 << 16;
constexpr std::int64_t min_values_per_bin = 16;
constexpr double scatter_work = 32;

template <class Operation, class T>
void scatter_as(const ir::Scatter& scatter, T identity, const WholeArrays& on) {
  using Partial = typename Operation::Partial;
  const auto* const positions = on.elements<const std::int64_t>(scatter.positions);
  const T* const values = on.elements<const T>(scatter.values);
  const std::int64_t length = on.count(scatter.values);
  const std::int64_t bins = on.count(scatter.base);
  const std::int64_t blocks =
      std::clamp<std::int64_t>(length / std::max(min_values_per_bin * bins, min_block_length), 1, max_blocks);
  const std::int64_t ranges = blocks == 1 ? on.workers.threads() : 1;
  const auto part = [](std::int64_t total, std::int64_t parts, std::int64_t which) {
    return intersect({which * ceil_divide(total, parts), (which + 1) * ceil_divide(total, parts)}, {0, total});
  };

  std::vector<Partial> totals(blocks * bins, identity);
  std::copy_n(on.elements<const T>(scatter.base), bins, totals.begin());
  on.workers.for_each(blocks * ranges, scatter_work * static_cast<double>(length), [&](std::int64_t task) {
    const Span block = part(length, blocks, task / ranges);
    const Span range = part(bins, ranges, task % ranges);
    Partial* const own = totals.data() + task / ranges * bins;
    for (std::int64_t k = block.begin; k < block.end; ++k) {
      if (const std::int64_t bin = positions[k]; bin >= range.begin && bin < range.end)
        own[bin] = Operation::join(own[bin], values[k]);
    }
  });
  for (std::int64_t block = 1; block < blocks; ++block) {
    std::transform(totals.begin(), totals.begin() + bins, totals.begin() + block * bins, totals.begin(),
                   Operation::join);
  }
  std::copy_n(totals.begin(), bins, on.result<T>());
}

}  // namespace

void launch(const ir::Scatter& scatter, const WholeArrays& on) {
  with_operation(scatter.kind, on.type(scatter.base), [&]<class Operation, class T>(Operation, T identity) {
    scatter_as<Operation>(scatter, identity, on);
  });
}

}  // namespace weft::cpu
