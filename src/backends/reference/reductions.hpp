// Reductions and scans of one row, written as ir/reduction.hpp words them.
#pragma once

#include "ir/reduction.hpp"

namespace weft::reference {

inline bool is_nan(DType type, ir::Bits value) { return ir::evaluate(ir::Op::ne, type, value, value) != 0; }

/// Takes elements one after the other, and floats in float64.
class Accumulator {
 public:
  Accumulator(ir::Reduction kind, DType type);

  void add(ir::Bits element);
  ir::Bits result() const;

 private:
  ir::Reduction kind_;
  DType type_;
  DType wide_;
  ir::Bits value_;
  std::int64_t position_ = 0;
  std::int64_t count_ = 0;
};

/// `outer` has the extents of the removed axes before that of the leaves.
ir::Bits reduce_row(ir::Reduction kind, DType type, std::span<const ir::Bits> row, std::span<const std::int64_t> outer,
                    const ir::Leaves& leaves);

/// Replaces each element by its running total.
void scan_row(ir::Reduction kind, DType type, std::span<ir::Bits> row, bool is_innermost);

/// The same in the order of a segment's scan.
void scan_one_by_one(ir::Reduction kind, DType type, std::span<ir::Bits> row);

}  // namespace weft::reference
