// Rows of any lengths, such as the spectra of a run, as one vector. A few launches then do the work of all rows.
#pragma once

#include "weft/array.hpp"
#include "weft/edge.hpp"

namespace weft {

class Ragged {
 public:
  /// Row r is `values[offsets[r] : offsets[r + 1]]`. The run fails unless the offsets rise from 0 to the number of
  /// values.
  Ragged(const Operand& values, const Array& offsets);

  const Array& values() const { return values_; }
  const Array& offsets() const { return offsets_; }
  Extent rows() const { return offsets_.extent(0) - 1; }
  Array lengths() const;

  /// For each value: its row, as an int32, and its position in that row.
  const Array& owners() const { return owners_; }
  Array positions() const;

  /// The same rows with other values, such as `x.with(x.values() / x.spread(max(x)))`.
  Ragged with(const Operand& values) const;
  /// For each value, the element of its row.
  Array spread(const Operand& by_row) const;

 private:
  Array values_;
  Array offsets_;
  Array owners_;
};

/// One result for each row, in the types of the reductions of arrays. An empty row gives the operation's identity, such
/// as minus infinity for `max`, or position 0.
Array sum(const Ragged& x);
Array min(const Ragged& x);
Array max(const Ragged& x);
Array argmin(const Ragged& x);
Array argmax(const Ragged& x);

Ragged cumulative_sum(const Ragged& x);
Ragged sort(const Ragged& x);
Ragged argsort(const Ragged& x);

/// As `shift` of an array, with the edge rule at the ends of each row.
Ragged shift(const Ragged& x, const Extent& offset, Edge edge);
/// The values beside which `keep` is true.
Ragged compact(const Ragged& x, const Array& keep);

}  // namespace weft
