// Operations on the segments of a ragged array. A task takes some whole segments.
#include <algorithm>
#include <array>
#include <cstring>

#include "backends/cpu/run/collectives.hpp"
#include "backends/cpu/run/operations.hpp"
#include "backends/cpu/run/vectorised.hpp"

namespace weft::cpu {
namespace {

using Action = ir::Segmented::Action;

constexpr std::int64_t elements_per_task = 8192;
constexpr std::int64_t max_segments_per_task = 1024;

// Offsets that are not as they must be give wrong results, but no access out of bounds.
struct Segments {
  const std::int64_t* offsets;
  std::int64_t length;
  std::int64_t first;
  std::int64_t end;

  std::pair<std::int64_t, std::int64_t> operator[](std::int64_t segment) const {
    const std::int64_t begin = std::clamp<std::int64_t>(offsets[segment], 0, length);
    return {begin, std::clamp(offsets[segment + 1], begin, length)};
  }
};

template <class Operation, class T>
WEFT_VECTORISED void reduce_segments(const Segments& segments, const T* source, T identity, T* results) {
  using Partial = typename Operation::Partial;
  for (std::int64_t segment = segments.first; segment < segments.end; ++segment) {
    auto [at, end] = segments[segment];
    std::array<Partial, ir::row_lanes> lanes;
    lanes.fill(identity);
    for (; at < end; at += ir::row_lanes) {
      // Elements past the segment are read where there are any, since a loop of a fixed length vectorises.
      const auto count = static_cast<int>(std::min(end - at, ir::row_lanes));
      std::array<T, ir::row_lanes> elements;
      at + ir::row_lanes <= segments.length ? std::memcpy(elements.data(), source + at, sizeof elements)
                                            : std::memcpy((elements = {}).data(), source + at, count * sizeof(T));
      for (int lane = 0; lane < ir::row_lanes; ++lane)
        lanes[lane] = Operation::join(lanes[lane], lane < count ? elements[lane] : identity);
    }
#pragma GCC unroll 5
    for (int apart = ir::row_lanes / 2; apart > 0; apart /= 2) {
      for (int lane = 0; lane < apart; ++lane) lanes[lane] = Operation::join(lanes[lane], lanes[lane + apart]);
    }
    results[segment] = static_cast<T>(lanes[0]);
  }
}

template <class Operation, class T>
void accumulate(const ir::Segmented& segmented, const WholeArrays& on, const Segments& segments, T identity) {
  const T* const source = on.elements<const T>(segmented.source);
  if (segmented.action == Action::reduce && !ir::gives_position(segmented.kind))
    return reduce_segments<Operation>(segments, source, identity, on.result<T>());
  for (std::int64_t segment = segments.first; segment < segments.end; ++segment) {
    const auto [begin, end] = segments[segment];
    if (segmented.action == Action::scan) {
      typename Operation::Partial total = identity;
      for (std::int64_t k = begin; k < end; ++k)
        on.result<T>()[k] = static_cast<T>(total = in_turn<Operation>(total, source[k]));
    } else if constexpr (requires { Operation::beats(identity, identity); }) {
      on.result<std::int64_t>()[segment] =
          std::min_element(source + begin, source + end, Operation::beats) - source - begin;
    }
  }
}

WEFT_VECTORISED void number_owners(const Segments& segments, std::int32_t* owners) {
  for (std::int64_t segment = segments.first; segment < segments.end; ++segment)
    std::fill(owners + segments[segment].first, owners + segments[segment].second, static_cast<std::int32_t>(segment));
}

}  // namespace

void launch(const ir::Segmented& segmented, const WholeArrays& on) {
  const bool reduces = segmented.action == Action::reduce;
  const bool sorts = segmented.action == Action::sort || segmented.action == Action::order;
  const std::int64_t results = on.count(on.compiled.kernel.results[0]);
  const std::int64_t length = reduces ? on.count(segmented.source) : results;
  const std::int64_t count =
      std::min(on.count(segmented.offsets) - 1, reduces ? results : std::numeric_limits<std::int64_t>::max());
  const std::int64_t each =
      std::clamp<std::int64_t>(elements_per_task * count / (length + 1), 1, max_segments_per_task);
  const auto work = static_cast<double>((length + count) * Workers::work_of_copying * (sorts ? 16 : 1));
  on.workers.for_each(ceil_divide(count, each), work, [&](std::int64_t task) {
    const Segments segments{on.elements<const std::int64_t>(segmented.offsets), length, task * each,
                            std::min((task + 1) * each, count)};
    if (segmented.action == Action::owners) return number_owners(segments, on.result<std::int32_t>());
    for (std::int64_t segment = segments.first; sorts && segment < segments.end; ++segment)
      sort_stretch({segmented.source, segmented.action == Action::order}, on, segments[segment].first,
                   segments[segment].second);
    if (sorts) return;
    with_operation(segmented.kind, on.type(segmented.source), [&]<class Operation, class T>(Operation, T identity) {
      accumulate<Operation>(segmented, on, segments, identity);
    });
  });
}

}  // namespace weft::cpu
