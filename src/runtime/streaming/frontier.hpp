// How far the kernels of a StreamablePrefix can go with the rows that have come, and which rows they are done with.
#pragma once

#include "runtime/chunked_run.hpp"
#include "runtime/ranges/chunk.hpp"

namespace weft::runtime {

class Frontier {
 public:
  Frontier(DeviceSet& device_set, const ir::Frame& frame, RunState& state)
      : device_set_(device_set), program_(device_set.prepared().plan.program), frame_(frame), state_(state) {}

  /// The end of the items that the kernel can compute now.
  std::int64_t computable_end(std::size_t kernel, const Chunker& chunker) const;
  /// Lowers the run state's `unneeded`, so that no row that the kernel has yet to read is discarded.
  void find_unneeded(std::size_t kernel);

 private:
  std::int64_t rows_at_hand(ir::ArrayId array) const;

  DeviceSet& device_set_;
  const ir::Program& program_;
  const ir::Frame& frame_;
  RunState& state_;
};

}  // namespace weft::runtime
