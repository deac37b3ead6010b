#include "runtime/ranges/chunk.hpp"

namespace weft::runtime {

Chunk Chunker::operator()(Range range) const {
  Chunk chunk{range, range, {}, geometry_.imported()};
  if (!phase_.cuts.empty()) {
    chunk.window = geometry_.window_of(0, range);
    geometry_.set_bounds(chunk.frame, 0, range, chunk.window);
  }
  for (const Operand& operand : phase_.operands) {
    PartGeometry::Need& part = chunk.parts.emplace_back();
    if (operand.axes.empty()) continue;
    part = geometry_.need_of(chunk.frame, operand, operand.axes[0]);
    geometry_.set(chunk.frame, operand.axes[0].origin, part.held.begin);
  }
  return chunk;
}

}  // namespace weft::runtime
