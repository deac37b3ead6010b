#include "runtime/streaming/frontier.hpp"

#include <algorithm>

namespace weft::runtime {

using ir::ArrayId;

std::int64_t Frontier::rows_at_hand(ArrayId array) const {
  for (const auto& [kernel, done] : state_.done) {
    if (std::ranges::count(device_set_.prepared().plan.kernels[kernel].results, array) > 0) return done;
  }
  return frame_[array].extents[0];
}

std::int64_t Frontier::computable_end(std::size_t kernel, const Chunker& chunker) const {
  const std::int64_t done = state_.done.at(kernel);
  const auto has_arrived = [&](std::int64_t end) {
    const Chunk chunk = chunker({done, end});
    for (std::size_t k = 0; const Operand& operand : device_set_.phase(kernel).operands) {
      const auto [held, asked] = chunk.parts[k++];
      if (state_.prefix->flows(operand.array) && std::max(held.end, asked.end) > rows_at_hand(operand.array))
        return false;
    }
    return true;
  };
  std::int64_t end = done;
  for (std::int64_t over = chunker.items() - chunker.halo() + 1; over - end > 1;) {
    const std::int64_t middle = end + (over - end) / 2;
    (has_arrived(middle) ? end : over) = middle;
  }
  return end;
}

// Finds what future items would read if the inputs never ended. A mirrored read keeps all rows, as the end is unknown.
void Frontier::find_unneeded(std::size_t kernel) {
  constexpr std::int64_t ever = std::int64_t{1} << 44;
  const Phase& phase = device_set_.phase(kernel);
  const auto last_row = [&](ArrayId array) { return std::max<std::int64_t>(rows_at_hand(array) - 1, 0); };
  ir::Frame endless = frame_;
  for (const ArrayId array : state_.prefix->arriving) {
    state_.unneeded.try_emplace(array, last_row(array));
    endless.arrays[slot(array)].extents[0] = ever;
    endless.variables[program_.graph[program_[array].shape[0]].payload] = ir::to_bits(ever);
  }
  for (const Operand& operand : phase.operands) {
    if (!state_.prefix->relayed.contains(operand.array)) continue;
    state_.unneeded.try_emplace(operand.array, last_row(operand.array));
    endless.arrays[slot(operand.array)].extents =
        ir::evaluate_shape(program_.graph, program_[operand.array].shape, endless);
  }
  const std::int64_t done = state_.done.at(kernel);
  const Chunker chunker(program_, device_set_.prepared().plan.kernels[kernel], phase, endless);
  const Chunk rest = chunker({done, std::max(chunker.items(), done + 1)});
  for (std::size_t k = 0; const Operand& operand : phase.operands) {
    const bool mirrors =
        !operand.axes.empty() && std::ranges::count(operand.axes[0].reads, Edge::mirror, &Operand::Read::edge) > 0;
    const std::int64_t first = rest.parts[k++].held.begin;
    if (const auto rows = state_.unneeded.find(operand.array); rows != state_.unneeded.end())
      rows->second = mirrors ? 0 : std::min(rows->second, first);
  }
}

}  // namespace weft::runtime
