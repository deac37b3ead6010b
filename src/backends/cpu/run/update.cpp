#include "backends/cpu/run/update.hpp"

#include "backends/cpu/run/tiling.hpp"
#include "runtime/update.hpp"

namespace weft::cpu {
namespace {

// The elements of the base that lie outside the window.
class Surroundings {
 public:
  Surroundings(const Geometry& geometry, Workers& workers)
      : update_(std::get<ir::Update>(geometry.compiled.kernel.collective)),
        base_(geometry.frame[update_.base]),
        result_(geometry.frame[geometry.compiled.kernel.results[0]].data),
        element_size_(size_of(geometry.compiled.program[update_.base].type)),
        rank_(geometry.root().rank),
        workers_(workers),
        own_{0, rank_ > 0 ? strides_[0] * base_.extents[0] : 0} {
    const bool is_box = geometry.elements > 0 && std::ranges::count(update_.step, 1) == std::ssize(update_.step);
    for (std::size_t axis = 0; axis < rank_ && is_box; ++axis) {
      const std::int64_t start =
          ir::evaluate_size(geometry.compiled.program.graph, update_.start[axis], geometry.frame);
      window_[axis] = {start, start + geometry.root().extents[axis]};
    }
    if (geometry.rows == nullptr) return;
    // The first and the last of a wavefront's steps also take the rows before and after the window.
    const Span rows{window_[0].begin + geometry.rows->box[0].begin, window_[0].begin + geometry.rows->box[0].end};
    if (rows.begin > window_[0].begin) own_.begin = rows.begin * strides_[0];
    if (rows.end < window_[0].end) own_.end = rows.end * strides_[0];
    window_[0] = rows;
  }

  /// Copies them to the result. Of a window that has steps, it copies the inside too.
  void copy() const {
    if (rank_ == 0) return;
    const Span rows = window_[0];
    for (const auto [begin, end] : {Span{own_.begin, rows.begin * strides_[0]}, Span{rows.end * strides_[0], own_.end}})
      workers_.copy(result_ + begin * element_size_, base_.data + begin * element_size_, (end - begin) * element_size_);
    if (rank_ == 1) return;
    workers_.for_each(rows.length(), static_cast<double>(rows.length() * strides_[0]), [&](std::int64_t k) {
      std::int64_t done = (rows.begin + k) * strides_[0];
      skip_window(1, done, done);
      copy_between(done, (rows.begin + k + 1) * strides_[0]);
    });
  }

 private:
  void skip_window(std::size_t axis, std::int64_t offset, std::int64_t& done) const {
    const Span span = window_[axis];
    if (axis + 1 < rank_) {
      for (std::int64_t k = span.begin; k < span.end; ++k) skip_window(axis + 1, offset + k * strides_[axis], done);
      return;
    }
    copy_between(done, offset + span.begin);
    done = offset + span.end;
  }

  void copy_between(std::int64_t begin, std::int64_t end) const {
    std::copy(base_.data + begin * element_size_, base_.data + end * element_size_, result_ + begin * element_size_);
  }

  const ir::Update& update_;
  const ir::StoredArray& base_;
  std::byte* result_;
  std::size_t element_size_;
  std::size_t rank_;
  Workers& workers_;
  Point strides_ = dense_strides(base_.extents, rank_);
  Box window_;
  Span own_;  // The elements to look at, in row-major order.
};

// Whether the memory has the strides that are compiled into the last stage (see Signature).
bool suits_stage(const Geometry& geometry, const Point& strides) {
  const StageGeometry& root = geometry.root();
  const Point dense = dense_strides(root.extents, root.rank);
  for (std::size_t axis = std::max(compiler::innermost(geometry.compiled.stages.back().long_axes), 0); axis < root.rank;
       ++axis) {
    if (root.extents[axis] > 1 && strides[axis] != dense[axis]) return false;
  }
  return true;
}

}  // namespace

// A stage function may compute an element twice, so one that reads what it replaces first fills a tile of scratch.
void launch_update(const Geometry& geometry, Workers& workers) {
  const CompiledKernel& compiled = geometry.compiled;
  if (compiled.kernel.writing == compiler::Writing::to_new_array) Surroundings(geometry, workers).copy();
  if (geometry.elements == 0) return;
  const DType type = compiled.program[compiled.kernel.results[0]].type;
  const runtime::Destination window =
      runtime::destination_of(compiled.program, compiled.kernel, geometry.frame, geometry.root().extents);
  const Held held{window.data, {}, window.strides};
  const bool is_direct =
      compiled.kernel.writing != compiler::Writing::over_its_reads && suits_stage(geometry, window.strides);
  const Tiling tiling = fit_tiles(geometry);
  share_out(geometry, workers, tiling.count(), [&](std::int64_t number) {
    Box tile;
    tiling.place(number, tile);
    const std::byte* const values = workers.runner().run(geometry, tile, {.window = is_direct ? &held : nullptr});
    if (is_direct) return;
    runtime::Destination part = window;
    Point lengths;
    for (std::size_t axis = 0; axis < tiling.rank; ++axis) {
      part.data += tile[axis].begin * window.strides[axis] * static_cast<std::int64_t>(size_of(type));
      lengths[axis] = tile[axis].length();
    }
    runtime::write_values(type, values, std::span(lengths).first(tiling.rank), part);
  });
}

}  // namespace weft::cpu
