// How far the kernels of a Head can go with the rows that have come, and which rows they are done with.
#pragma once

#include "chunks/cut.hpp"
#include "chunks/director.hpp"

namespace weft::chunks {

class Frontier {
 public:
  Frontier(Team& team, const ir::Frame& frame, Ledger& ledger)
      : team_(team), program_(team.script().plan.program), frame_(frame), ledger_(ledger) {}

  /// The end of the items that the kernel can compute now.
  std::int64_t reach(std::size_t kernel, const Cutter& cutter) const;
  /// Lowers the ledger's `unneeded` to what the kernel has yet to read.
  void find_unneeded(std::size_t kernel);

 private:
  std::int64_t rows_at_hand(ir::ArrayId array) const;

  Team& team_;
  const ir::Program& program_;
  const ir::Frame& frame_;
  Ledger& ledger_;
};

}  // namespace weft::chunks
