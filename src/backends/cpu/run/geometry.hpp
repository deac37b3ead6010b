// A kernel's shapes and windows as numbers, for one launch.
#pragma once

#include <vector>

#include "backends/cpu/run/compiled_kernel.hpp"
#include "backends/cpu/run/region.hpp"

namespace weft::cpu {

struct AccessGeometry {
  const compiler::Access* access;
  std::size_t element_size;
  ir::AxisSet long_axes;
  Point extents;  // The array's.
  Point low;
  Point high;

  /// The positions that a span of the window's stage axis reads along one axis of the array, before the edge rule.
  Span window(std::size_t axis, Span stage_span) const;
  Box window(const Box& box) const;
};

struct StageGeometry {
  std::size_t rank;
  Point extents;
  Box interior;  // Where no window that follows an axis passes an edge.
  std::vector<AccessGeometry> accesses;
};

/// Some of a launch's rows: a band, or a step of a wavefront.
struct Rows {
  std::size_t rank = 0;
  Box box;
  bool has_one_thread = false;
  std::vector<std::pair<ir::ArrayId, Held>> contracted{};  // Arrays of which only these rows have memory.
};

struct Geometry {
  Geometry(const CompiledKernel& of, const ir::Frame& in);

  const StageGeometry& root() const { return stages.back(); }
  /// The part of the last stage that is to be computed.
  Box domain() const;
  /// The memory of an array that is not staged.
  Held held(ir::ArrayId array) const;
  bool is_contracted(ir::ArrayId array) const;

  const CompiledKernel& compiled;
  const ir::Frame& frame;
  std::vector<StageGeometry> stages;
  std::int64_t elements = 0;   // Of the last stage.
  double work = 0;             // For each of those, over all stages.
  const Rows* rows = nullptr;  // If it is set, only those are computed.
};

}  // namespace weft::cpu
