// Tiling across launches, and so across the steps of a time loop.
//
// Launches over large arrays are put off. They then advance together, a few rows at a time, each as far behind those
// before it as the memory that they share demands. So a row goes through many steps while it is in the cache, and no
// element is computed twice. The order comes from the addresses alone, so it holds however buffers are reused.
#pragma once

#include <deque>
#include <map>

#include "backends/cpu/run/footprint.hpp"
#include "backends/cpu/run/workers.hpp"

namespace weft::cpu {

class Wavefront {
 public:
  Wavefront(const compiler::Wavefronts& sizes, Workers& workers) : sizes_(sizes), workers_(workers) {}

  /// Runs the kernel, now or by the next `finish`. The memory in the frame must last until then.
  void launch(const CompiledKernel& compiled, const ir::Frame& frame);
  void finish();

 private:
  struct Pending {
    Pending(const CompiledKernel& compiled, ir::Frame from) : frame(std::move(from)), geometry(compiled, frame) {}

    ir::Frame frame;
    Geometry geometry;
    Span left{0, geometry.root().extents[0]};  // The rows that are still to do.
    bool is_read_later = false;
    std::vector<std::vector<std::byte>> copies;  // Of small operands.
  };

  bool is_written(const std::byte* array) const;
  bool is_independent(const CompiledKernel& compiled, const ir::Frame& frame) const;
  void copy_small_operands(Pending& added) const;
  void note_memory(Pending& added);
  void advance(std::deque<Pending>& launches, std::int64_t step, std::int64_t steps);

  struct Use {
    Span bytes;
    Pending* writer = nullptr;  // The latest.
  };

  compiler::Wavefronts sizes_;
  Workers& workers_;
  std::deque<Pending> pending_;
  std::map<const std::byte*, Use> uses_;  // By array.
  std::int64_t trailing_bytes_ = 0;       // Between the first launch and the last.
  double work_ = 0;
};

}  // namespace weft::cpu
