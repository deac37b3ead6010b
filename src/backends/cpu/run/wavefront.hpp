// Tiling across launches, and so across the steps of a time loop.
//
// Launches over large arrays are put off. They then advance together, a few rows at a time, each as far behind those
// before it as the memory that they share demands. So a row goes through many steps while it is in the cache, and no
// element is computed twice. The order comes from the addresses alone, so it holds however buffers are reused.
//
// A shard's borders are needed after every step. To `settle` them runs just the triangle of rows that they rest on, and
// leaves a trapezoid to the wavefront: split tiling.
#pragma once

#include <deque>
#include <map>

#include "backends/cpu/run/footprint.hpp"
#include "backends/cpu/run/workers.hpp"
#include "runtime/device.hpp"

namespace weft::cpu {

class Wavefront final : public runtime::Backlog {
 public:
  Wavefront(const compiler::Wavefronts& sizes, Workers& workers) : sizes_(sizes), workers_(workers) {}

  /// Runs the kernel, now or by the next `finish`.
  void launch(const CompiledKernel& compiled, const ir::Frame& frame);

  void finish() override;
  void settle(std::span<const std::byte> bytes) override;
  void work_while(const std::function<bool()>& is_waiting) override;
  void drop() noexcept override;

 private:
  struct Pending {
    Pending(const CompiledKernel& compiled, ir::Frame from) : frame(std::move(from)), geometry(compiled, frame) {}

    double work() const { return geometry.work * static_cast<double>(geometry.elements); }

    ir::Frame frame;
    Geometry geometry;
    std::int64_t rows = geometry.root().extents[0];
    Span left{0, rows};  // Those that are still to do.
    bool is_read_later = false;
    std::vector<std::vector<std::byte>> copies;  // Of small operands.
  };

  bool is_written(const ir::Program& program, ir::ArrayId array, const ir::Frame& frame) const;
  bool is_independent(const CompiledKernel& compiled, const ir::Frame& frame) const;
  void copy_small_operands(Pending& added) const;
  void note_memory(Pending& added);
  void advance(std::int64_t step, std::int64_t steps);
  /// The rows are at one end of those that are left.
  void run(Pending& launch, Span rows);

  compiler::Wavefronts sizes_;
  Workers& workers_;
  std::deque<Pending> pending_;
  Footprints touched_;
  std::map<const std::byte*, Pending*> writers_;  // By array: the latest.
  std::int64_t trailing_bytes_ = 0;               // Between the first launch and the last.
  double work_ = 0;
};

}  // namespace weft::cpu
