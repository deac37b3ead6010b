// Each predicate has a bit set, with one bit per event. A subscriber's set is the AND of those of its predicates.
#include <limits>

#include "weft/weft.hpp"

namespace weft::library {
namespace {

using enum DType;

constexpr int word_bits = 32;
constexpr std::int64_t words_in_a_batch = 1 << 20;  // Over all predicates.
constexpr std::int64_t max_attributes = 1 << 28;

// Where each run of equal numbers starts.
Array starts_run(const Array& sorted) { return iota(sorted.size()) == 0 || sorted != shift(sorted, 1, 0, Edge::clamp); }

Array checked(const Array& predicates, const Extent& attributes) {
  const auto within = [&](const Array& table, int column, const Array& limit, const std::string& message) {
    const Array values = take(predicates, column, 1);
    const Array rows = nonzero(values < 0 || values >= limit);
    const Array row = concatenate({rows, array({std::int64_t{0}})})[0];
    const Array culprit = concatenate({values[rows], array({0})})[0];
    return require(table, Array(rows.size()) == 0, "match: predicate {} has the " + message, {row, culprit, limit});
  };
  const Array known =
      within(predicates, 1, minimum(attributes, max_attributes), "attribute {}, but the events have {}");
  return within(known, 2, 6, "op {}, but the {} ops count from 0: ==, !=, <, <=, >, >=");
}

// The bit sets, [distinct predicates, words]. Each predicate tests that an attribute is in, or not in, an interval.
Array truth_of(const Array& keys, const Array& events, const Array& first_event, const Extent& words) {
  using Limits = std::numeric_limits<std::int32_t>;
  const Array op = expand_dims(keys >> 32 & 7, 1);
  const Array value = cast(expand_dims(keys, 1), int32);
  const Array low = cast(where(op == 3 || op == 4, Limits::min(), value), uint32);
  const Array span = cast(where(op == 2 || op == 5, Limits::max(), value), uint32) - low;
  const Array negation = where(op == 1 || op == 2 || op == 4, ~cast(0, uint32), 0);

  const Shape layout{word_bits, events.extent(1), words};
  const Array numbers = first_event + coordinate(layout, 2) * word_bits + coordinate(layout, 0);
  const Array rows = gather(cast(events, uint32), {numbers, coordinate(layout, 1)}, Edge::zero);
  const auto add_bit = [&](const std::vector<Array>& word, const Array& row, const Array& bit) {
    return std::vector{where(row[keys >> 35] - low <= span, word[0] ^ (cast(1, uint32) << cast(bit, uint32)), word[0])};
  };
  return fold_many(rows, {broadcast_to(negation, {keys.size(), words})}, add_bit)[0];
}

}  // namespace

Array match(const Operand& events, const Array& predicates) {
  if (events.rank() != 2 || events.dtype() != int32) throw InputError("match: the events must be int32 [E, A]");
  if (predicates.rank() != 2 || predicates.extent(1).known() != 4 || predicates.dtype() != int32)
    throw InputError("match: the predicates must be int32 [P, 4]");
  const Array sorted = checked(predicates, events.extent(1))[argsort(take(predicates, 0, 1))];
  const auto column = [&](int k) { return cast(take(sorted, k, 1), int64); };

  const Array starts = nonzero(starts_run(column(0)));
  const Array subscribers = column(0)[starts];
  const Array begin = expand_dims(starts, 1);
  const Array end = expand_dims(
      where(iota(starts.size()) + 1 < starts.size(), shift(starts, -1, 0, Edge::clamp), sorted.extent(0)), 1);

  const Array keys = column(1) << 35 | column(2) << 32 | cast(column(3), uint32);
  const Array order = argsort(keys);
  const Array is_new = starts_run(keys[order]);
  const Array distinct = compact(keys[order], is_new);
  const Array row_of = scatter_add(zeros({keys.size()}, int64), order, cumulative_sum(is_new) - 1);

  const Extent for_memory = Extent(words_in_a_batch / 64) / maximum(keys.size(), events.extent(1) * word_bits + 1);
  const Extent words = minimum(64 * maximum(for_memory, 1), events.extent(0) / word_bits + 1);
  const Extent batch = words * word_bits;
  return concatenate_batches((events.extent(0) + batch - 1) / batch, [&](const Array& number) {
    const Array truth = truth_of(distinct, events, number * batch, words);
    const Array triggered = while_loop(
        {full({starts.size(), words}, -1, uint32)}, [&](const auto&, const Array& k) { return begin + k < end; },
        [&](const auto& word, const Array& k) {
          return std::vector{word[0] & take(truth, take(row_of, starts + k, 0, Edge::zero), 0, Edge::zero)};
        })[0];

    const Array busy = nonzero(triggered);
    const Array bits = nonzero(expand_dims(flatten(triggered)[busy], 1) >> iota(word_bits, uint32) & 1);
    const Array word = busy[bits >> 5];
    const Array event = word % words * word_bits + (bits & 31);
    const Array pairs =
        sort(compact(event << 32 | floor_divide(word, words), number * batch + event < events.extent(0)));
    return stack({number * batch + (pairs >> 32), subscribers[cast(pairs, uint32)]}, 1);
  });
}

}  // namespace weft::library
