#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/dtype.hpp"
#include "runtime/shards/collectives.hpp"

namespace weft::runtime {
namespace {

// An unsigned number that sorts as the element does: NaN last, and the two zeros alike.
template <class T>
struct SortKey {
  using Type = std::conditional_t<sizeof(T) <= sizeof(std::uint32_t), std::uint32_t, std::uint64_t>;
  static constexpr int bits = 8 * sizeof(T);
  static constexpr Type sign = std::is_signed_v<T> ? Type{1} << (bits - 1) : 0;

  static Type of(T element) {
    if constexpr (std::is_floating_point_v<T>) {
      const auto pattern = std::bit_cast<Type>(element + T{0});
      return std::isnan(element) ? ~Type{0} : (pattern & sign) != 0 ? ~pattern : pattern | sign;
    } else {
      return static_cast<Type>(element) + sign;
    }
  }

  static T element(Type key) {
    if constexpr (std::is_floating_point_v<T>) {
      return key == ~Type{0} ? std::numeric_limits<T>::quiet_NaN()
                             : std::bit_cast<T>((key & sign) != 0 ? key ^ sign : ~key);
    } else {
      return static_cast<T>(key - sign);
    }
  }
};

template <class Key>
struct Threshold {
  Key key = 0;
  std::int64_t below = 0;  // The elements of all ranks that have a lower key.
};

// Finds the key at each of the ascending positions of the whole sorted row, a digit at a time. From the second digit
// on, it keeps only the keys that begin as one of those does.
template <class T, class Key = typename SortKey<T>::Type>
std::vector<Threshold<Key>> select_keys(Communicator& ranks, std::span<const T> own,
                                        std::span<const std::int64_t> positions) {
  const int most_bits = positions.size() > 8 ? 8 : 11;
  std::vector<Threshold<Key>> found(positions.size());
  std::vector<Key> candidates;
  for (int known = 0; known < SortKey<T>::bits;) {
    const int digit = std::min(most_bits, SortKey<T>::bits - known);
    const int shift = SortKey<T>::bits - known - digit;
    std::vector<Key> prefixes;
    for (const Threshold<Key>& each : found) {
      if (prefixes.empty() || prefixes.back() != each.key) prefixes.push_back(each.key);
    }
    std::vector<std::int64_t> counts(prefixes.size() << digit);
    const auto count = [&](Key key) {
      const Key prefix = key >> shift >> digit;
      const auto place = std::ranges::lower_bound(prefixes, prefix);
      if (place == prefixes.end() || *place != prefix) return false;
      ++counts[((place - prefixes.begin()) << digit) + (key >> shift) - (prefix << digit)];
      return true;
    };
    if (known == 0) {
      for (const T element : own) ++counts[SortKey<T>::of(element) >> shift];
    } else if (known == most_bits) {
      for (const T element : own) {
        if (const Key key = SortKey<T>::of(element); count(key)) candidates.push_back(key);
      }
    } else {
      std::erase_if(candidates, std::not_fn(count));
    }
    all_reduce_each(ranks, ranks.everyone(), std::span(counts), std::plus());
    for (std::size_t k = 0; Threshold<Key> & each : found) {
      const std::int64_t* bin = &counts[(std::ranges::lower_bound(prefixes, each.key) - prefixes.begin()) << digit];
      for (each.key <<= digit; each.below + *bin <= positions[k]; ++each.key) each.below += *bin++;
      ++k;
    }
    known += digit;
  }
  return found;
}

// One rank's part of each row of the source, on the host.
class OwnRows {
 public:
  explicit OwnRows(ShardLaunch& launch)
      : box(launch.sharding.grid.box_of(launch.cluster.rank)),
        count(volume_of({box.begin(), box.end() - 1})),
        length(launch.sharding.grid.extents.back()) {
    if (const std::optional<Block> source = launch.input(0)) block_ = launch.cluster.device.to_host(*source, box);
  }

  template <class T>
  std::span<const T> row(std::int64_t number) const {
    return std::span(reinterpret_cast<const T*>(block_.memory.get()) + number * box.back().length(),
                     box.back().length());
  }

  Box box;
  std::int64_t count;
  std::int64_t length;  // Of a whole row.

 private:
  Block block_;
};

// The rank that each element goes to. Equal keys keep the order of their ranks, so the sort is stable.
template <class T, class Key = typename SortKey<T>::Type>
std::vector<int> destinations_of(Communicator& ranks, std::span<const T> own, std::span<const std::int64_t> bounds) {
  std::vector<std::int64_t> positions(bounds.begin() + 1, bounds.end() - 1);
  for (std::int64_t& position : positions) position = std::min(position, bounds.back() - 1);
  const std::vector<Threshold<Key>> thresholds = select_keys(ranks, own, positions);
  const auto is_tie = [&](T element, std::size_t place) {
    return place < thresholds.size() && thresholds[place].key == SortKey<T>::of(element);
  };
  std::vector<int> destinations;
  std::vector<std::int64_t> ties(thresholds.size());
  for (const T element : own) {
    const auto place = std::ranges::lower_bound(thresholds, SortKey<T>::of(element), {}, &Threshold<Key>::key);
    destinations.push_back(static_cast<int>(place - thresholds.begin()));
    if (is_tie(element, destinations.back())) ++ties[destinations.back()];
  }
  ranks.exclusive_scan(std::as_writable_bytes(std::span(ties)), elementwise<std::int64_t>(ties.size(), std::plus()));
  if (ranks.rank() == 0) std::ranges::fill(ties, 0);
  for (std::size_t k = 0; int& place : destinations) {
    if (!is_tie(own[k++], place)) continue;
    const std::int64_t position = thresholds[place].below + ties[place]++;
    place = static_cast<int>(std::ranges::upper_bound(bounds, position) - bounds.begin()) - 1;
  }
  return destinations;
}

// Sends `value(k)` to the destination of each k, and puts what comes in one row of `into`.
template <class T>
void deal_out(Cluster& cluster, std::span<const int> destinations, const auto& value, const Block& into,
              std::int64_t row) {
  std::vector<std::int64_t> counts(cluster.traits.ranks);
  for (const int rank : destinations) ++counts[rank];
  std::vector<Block> sends;
  std::vector<T*> ends;
  for (const std::int64_t count : counts)
    ends.push_back(
        sends.emplace_back(cluster.device.allocate_on_host(into.type, {{0, count}})).template elements<T>().data());
  for (std::int64_t k = 0; const int rank : destinations) *ends[rank]++ = value(k++);
  std::byte* to = into.memory.get() + row * into.box.back().length() * sizeof(T);
  for (const Block& block : exchange_vectors(cluster, sends)) to = std::copy_n(block.memory.get(), block.bytes(), to);
}

// For a sort that gives positions, the second input has those that the keys came with.
ir::Program sorting_program(DType type, std::size_t rank, bool gives_positions) {
  ir::Program program;
  const std::vector<std::optional<std::int64_t>> any(rank);
  const ir::ArrayId keys = declare_block(program, type, any);
  const ir::Shape shape = program[keys].shape;
  ir::ArrayId sorted =
      program.define(ir::Sort{keys, gives_positions}, {gives_positions ? DType::int64 : type}, shape)[0];
  if (gives_positions) {
    std::vector<ir::Expr> position = program.identity(shape);
    position.back() = program.load(sorted, position);
    sorted = program.define_map({program.load(declare_block(program, DType::int64, any), position)}, shape)[0];
  }
  add_output(program, sorted);
  return program;
}

}  // namespace

void select_across(ShardLaunch& launch) {
  const auto& nth = std::get<ir::NthElement>(launch.kernel.kernel.collective);
  const OwnRows rows(launch);
  const std::int64_t rank = ir::evaluate_size(launch.program().graph, nth.rank, launch.arrays.frame());
  const std::int64_t last = rows.length - 1;
  const std::array positions{std::clamp<std::int64_t>(rank, 0, last), std::clamp<std::int64_t>(rank, -1, last - 1) + 1,
                             last};
  std::array<Block, 2> results;
  for (Block& result : results)
    result = launch.cluster.device.allocate_on_host(launch.program()[nth.source].type,
                                                    {rows.box.begin(), rows.box.end() - 1});
  with_type(results[0].type, [&]<class T>(T) {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      const auto found = select_keys<T>(launch.cluster.ranks(), rows.row<T>(row), positions);
      const bool has_nan = std::isnan(static_cast<double>(SortKey<T>::element(found[2].key)));
      for (const std::size_t k : {0, 1})
        results.at(k).elements<T>()[row] = SortKey<T>::element(found[has_nan ? 2 : k].key);
    }
  });
  for (const std::size_t k : {0, 1}) launch.put(k, launch.cluster.device.to_device(results.at(k)));
}

void sort_across(ShardLaunch& launch) {
  const auto& sort = std::get<ir::Sort>(launch.kernel.kernel.collective);
  const DType type = launch.program()[sort.source].type;
  Cluster& cluster = launch.cluster;
  const OwnRows rows(launch);
  std::vector<Block> dealt{cluster.device.allocate_on_host(type, rows.box)};
  if (sort.gives_positions) dealt.push_back(cluster.device.allocate_on_host(DType::int64, rows.box));
  with_type(type, [&]<class T>(T) {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      const std::span<const T> own = rows.row<T>(row);
      const std::vector<int> destinations = destinations_of(cluster.ranks(), own, launch.sharding.grid.axes[0].bounds);
      deal_out<T>(cluster, destinations, [&](std::int64_t k) { return own[k]; }, dealt[0], row);
      if (sort.gives_positions)
        deal_out<std::int64_t>(cluster, destinations, std::bind_front(std::plus(), rows.box.back().begin), dealt[1],
                               row);
    }
  });
  if (volume_of(rows.box) == 0) return launch.put(0, {});
  for (Block& block : dealt) block = cluster.device.to_device(block);
  const Block result = cluster.device.allocate(dealt.back().type, rows.box);
  launch.run_helper("sort", [&] { return sorting_program(type, rows.box.size(), sort.gives_positions); }, {}, dealt,
                    {&result, 1});
  launch.put(0, result);
}

}  // namespace weft::runtime
