#include "backends/cpu/run/wavefront.hpp"

#include <cmath>
#include <ranges>
#include <utility>

#include "backends/cpu/run/launch.hpp"
#include "backends/cpu/run/update.hpp"

namespace weft::cpu {
namespace {

// These bound the time for which a run cannot be stopped.
constexpr std::size_t max_launches = 256;
constexpr double max_work = 2e10;
// An array up to this size counts as a few numbers, of which a pending launch takes its own copy.
constexpr std::int64_t max_copied_bytes = 256;
// In additions: what is done between two looks at whether a wait is over.
constexpr double work_between_looks = 1e6;

std::int64_t bytes_in(const ir::Program& program, ir::ArrayId array, const ir::Frame& frame) {
  const auto& [type, shape] = program[array];
  auto bytes = static_cast<std::int64_t>(size_of(type));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) bytes *= frame[array].extents[axis];
  return bytes;
}

// For an update in place, only those of the rows of its window.
std::int64_t bytes_written(const CompiledKernel& compiled, const ir::Frame& frame) {
  const ir::ArrayId result = compiled.kernel.results[0];
  const std::int64_t bytes = bytes_in(compiled.program, result, frame);
  const auto* const update = std::get_if<ir::Update>(&compiled.kernel.collective);
  if (update == nullptr || update->start.empty() || bytes == 0 || !base_of(compiled.kernel)) return bytes;
  const ir::Expr rows = compiled.program[update->values].shape[0];
  return bytes / frame[result].extents[0] * ir::evaluate_size(compiled.program.graph, rows, frame);
}

// The fewest of the rows, at one end, that leave the rest in no conflict. As a rule that is one.
Span rows_due(const Geometry& geometry, Span rows, const Footprints& wanted) {
  const auto is_clear = [&](Span rest) {
    return rest.length() == 0 || !wanted.conflict_with(footprint_of(geometry, rest));
  };
  const auto at_an_end = [&](std::int64_t count) {
    if (is_clear({rows.begin + count, rows.end})) return Span{rows.begin, rows.begin + count};
    return is_clear({rows.begin, rows.end - count}) ? Span{rows.end - count, rows.end} : Span();
  };
  if (const Span one = at_an_end(1); one.length() > 0) return one;
  const auto counts = std::views::iota(std::int64_t{2}, rows.length() + 1);
  return at_an_end(
      *std::ranges::partition_point(counts, [&](std::int64_t count) { return at_an_end(count).length() == 0; }));
}

}  // namespace

void Wavefront::launch(const CompiledKernel& compiled, const ir::Frame& frame) {
  const bool is_large = bytes_written(compiled, frame) >= sizes_.step_bytes;
  if (!is_large && (pending_.empty() || is_independent(compiled, frame))) return cpu::launch(compiled, frame, workers_);
  if (compiled.stages.empty() || !can_go_by_rows(Geometry(compiled, frame))) {
    finish();
    return cpu::launch(compiled, frame, workers_);
  }
  Pending& added = pending_.emplace_back(compiled, frame);
  copy_small_operands(added);
  note_memory(added);
  work_ += added.work();
  if (pending_.size() == max_launches || work_ > max_work || trailing_bytes_ > sizes_.step_bytes) finish();
}

bool Wavefront::is_written(const ir::Program& program, ir::ArrayId array, const ir::Frame& frame) const {
  return touched_.conflict_with(std::array{touch_of(frame[array].data, bytes_in(program, array, frame), false)});
}

// Whether it is arithmetic on a few numbers that no pending launch touches, as the clock of a time loop is.
bool Wavefront::is_independent(const CompiledKernel& compiled, const ir::Frame& frame) const {
  const compiler::Kernel& kernel = compiled.kernel;
  const auto is_free = [&](ir::ArrayId result) {
    const std::int64_t bytes = bytes_in(compiled.program, result, frame);
    return bytes <= max_copied_bytes && !touched_.conflict_with(std::array{touch_of(frame[result].data, bytes, true)});
  };
  return kernel.collective.index() == 0 && kernel.stages.size() == 1 && std::ranges::all_of(kernel.results, is_free) &&
         std::ranges::none_of(kernel.stages[0].accesses, [&](const compiler::Access& access) {
           return is_written(compiled.program, access.array, frame);
         });
}

// Their memory can then be used again before the launch has run.
void Wavefront::copy_small_operands(Pending& added) const {
  const CompiledKernel& compiled = added.geometry.compiled;
  for (const compiler::Stage& stage : compiled.kernel.stages) {
    for (const compiler::Access& access : stage.accesses) {
      if (is_staged(compiled.kernel, access.array)) continue;
      std::byte*& data = added.frame.arrays[slot(access.array)].data;
      const std::int64_t bytes = bytes_in(compiled.program, access.array, added.frame);
      if (bytes > 0 && bytes <= max_copied_bytes && !is_written(compiled.program, access.array, added.frame))
        data = added.copies.emplace_back(data, data + bytes).data();
    }
  }
}

// One row in the middle tells how far the launch must trail those whose results it reads.
void Wavefront::note_memory(Pending& added) {
  const std::int64_t middle = added.rows / 2;
  for (const Touch& touch : footprint_of(added.geometry, {middle, middle + 1})) {
    const auto writer = writers_.find(touch.array);
    if (touch.writes || writer == writers_.end()) continue;
    writer->second->is_read_later = true;
    trailing_bytes_ += std::max<std::int64_t>(touch.addresses.length() - touch.row_bytes, 0);
  }
  const std::vector<Touch> touches = footprint_of(added.geometry, added.left);
  touched_.add(touches);
  for (const Touch& touch : touches) {
    if (touch.writes) writers_[touch.array] = &added;
  }
}

void Wavefront::finish() {
  if (pending_.empty()) return;
  const std::int64_t bytes = touched_.bytes();
  const std::int64_t steps =
      pending_.size() == 1 || bytes <= sizes_.cached_bytes ? 1 : ceil_divide(bytes, sizes_.step_bytes);
  for (std::int64_t step = 1; step <= steps; ++step) advance(step, steps);
  drop();
}

void Wavefront::drop() noexcept {
  pending_.clear();
  touched_ = {};
  writers_.clear();
  trailing_bytes_ = 0;
  work_ = 0;
}

// In the last step each launch finds all those before it done, and so ends too.
void Wavefront::advance(std::int64_t step, std::int64_t steps) {
  Footprints outstanding;
  for (Pending& each : pending_) {
    const auto is_free = [&](std::int64_t end) {
      return !outstanding.conflict_with(footprint_of(each.geometry, {each.left.begin, end}));
    };
    const std::int64_t goal = std::clamp(ceil_divide(each.rows * step, steps), each.left.begin, each.left.end);
    const auto ends = std::views::iota(each.left.begin + 1, goal + 1);
    const std::int64_t count = ends.empty() || step == steps || is_free(goal)
                                   ? std::ssize(ends)
                                   : std::ranges::partition_point(ends, is_free) - ends.begin();
    if (count > 0) run(each, {each.left.begin, each.left.begin + count});
    if (each.left.length() > 0) outstanding.add(footprint_of(each.geometry, each.left));
  }
}

void Wavefront::settle(std::span<const std::byte> bytes) {
  const std::array touch{touch_of(bytes.data(), std::ssize(bytes), true)};
  if (!touched_.conflict_with(touch)) return;
  Footprints wanted;
  wanted.add(touch);
  std::vector<std::pair<Pending*, Span>> due;
  for (Pending& each : std::views::reverse(pending_)) {
    if (each.left.length() == 0 || !wanted.conflict_with(footprint_of(each.geometry, each.left))) continue;
    const Span rows = rows_due(each.geometry, each.left, wanted);
    wanted.add(footprint_of(each.geometry, rows));
    due.emplace_back(&each, rows);
  }
  for (const auto& [launch, rows] : std::views::reverse(due)) run(*launch, rows);
}

// The oldest launch can always go on, though not tiled with the others. A wait that outlasts a whole launch is most
// likely for a rank that is finishing its own wavefront.
void Wavefront::work_while(const std::function<bool()>& is_waiting) {
  double patience = 0;
  for (const Pending& each : pending_) patience = std::max(patience, each.work());
  for (Pending& each : pending_) {
    const double per_row = std::max(each.work() / static_cast<double>(each.rows), 1.0);
    const auto at_once = static_cast<std::int64_t>(std::ceil(work_between_looks / per_row));
    while (each.left.length() > 0) {
      if (!is_waiting()) return;
      if (patience <= 0) return finish();
      const std::int64_t count = std::min(at_once, each.left.length());
      run(each, {each.left.begin, each.left.begin + count});
      patience -= per_row * static_cast<double>(count);
    }
  }
  drop();
}

void Wavefront::run(Pending& launch, Span rows) {
  Geometry& geometry = launch.geometry;
  const Rows part{1, {rows}};
  geometry.rows = rows.length() < launch.rows ? &part : nullptr;
  geometry.compiled.kernel.collective.index() == 0 ? launch_map(geometry, workers_, launch.is_read_later)
                                                   : launch_update(geometry, workers_);
  geometry.rows = nullptr;
  launch.left = rows.begin == launch.left.begin ? Span{rows.end, launch.left.end} : Span{launch.left.begin, rows.begin};
}

}  // namespace weft::cpu
