#include "backends/cpu/run/wavefront.hpp"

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

// What earlier launches have yet to read and write.
class Outstanding {
 public:
  void add(const std::vector<Touch>& touches) {
    for (const Touch& touch : touches) {
      Span& own = (touch.writes ? writes_ : reads_)[touch.array];
      own = hull(own, touch.bytes);
    }
  }

  bool conflicts_with(const std::vector<Touch>& touches) const {
    return std::ranges::any_of(touches, [&](const Touch& touch) {
      const auto meets = [&](const Spans& spans) {
        const auto own = spans.find(touch.array);
        return own != spans.end() && intersect(own->second, touch.bytes).length() > 0;
      };
      return meets(writes_) || (touch.writes && meets(reads_));
    });
  }

 private:
  using Spans = std::map<const std::byte*, Span>;
  Spans reads_;
  Spans writes_;
};

std::int64_t bytes_in(const ir::Program& program, ir::ArrayId array, const ir::Frame& frame) {
  const auto& [type, shape] = program[array];
  auto bytes = static_cast<std::int64_t>(size_of(type));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) bytes *= frame[array].extents[axis];
  return bytes;
}

}  // namespace

void Wavefront::launch(const CompiledKernel& compiled, const ir::Frame& frame) {
  const bool is_large = bytes_in(compiled.program, compiled.kernel.results[0], frame) >= sizes_.step_bytes;
  if (!is_large && (pending_.empty() || is_independent(compiled, frame))) return cpu::launch(compiled, frame, workers_);
  if (compiled.stages.empty() || !can_go_by_rows(Geometry(compiled, frame))) {
    finish();
    return cpu::launch(compiled, frame, workers_);
  }
  Pending& added = pending_.emplace_back(compiled, frame);
  copy_small_operands(added);
  note_memory(added);
  work_ += added.geometry.work * static_cast<double>(added.geometry.elements);
  if (pending_.size() == max_launches || work_ > max_work || trailing_bytes_ > sizes_.step_bytes) finish();
}

bool Wavefront::is_written(const std::byte* array) const {
  const auto use = uses_.find(array);
  return use != uses_.end() && use->second.writer != nullptr;
}

// Whether it is arithmetic on a few numbers that no pending launch touches, as the clock of a time loop is.
bool Wavefront::is_independent(const CompiledKernel& compiled, const ir::Frame& frame) const {
  const compiler::Kernel& kernel = compiled.kernel;
  const auto is_free = [&](ir::ArrayId result) {
    return bytes_in(compiled.program, result, frame) <= max_copied_bytes && !uses_.contains(frame[result].data);
  };
  return kernel.collective.index() == 0 && kernel.stages.size() == 1 && std::ranges::all_of(kernel.results, is_free) &&
         std::ranges::none_of(kernel.stages[0].accesses,
                              [&](const compiler::Access& access) { return is_written(frame[access.array].data); });
}

// Their memory can then be used again before the launch has run.
void Wavefront::copy_small_operands(Pending& added) const {
  const CompiledKernel& compiled = added.geometry.compiled;
  for (const compiler::Stage& stage : compiled.kernel.stages) {
    for (const compiler::Access& access : stage.accesses) {
      if (is_staged(compiled.kernel, access.array)) continue;
      std::byte*& data = added.frame.arrays[slot(access.array)].data;
      const std::int64_t bytes = bytes_in(compiled.program, access.array, added.frame);
      if (bytes > 0 && bytes <= max_copied_bytes && !is_written(data))
        data = added.copies.emplace_back(data, data + bytes).data();
    }
  }
}

// One row in the middle tells how far the launch must trail those whose results it reads.
void Wavefront::note_memory(Pending& added) {
  const std::int64_t middle = added.left.end / 2;
  std::int64_t lag = 0;
  for (const Touch& touch : footprint_of(added.geometry, {middle, middle + 1})) {
    const auto use = uses_.find(touch.array);
    if (touch.writes || use == uses_.end() || use->second.writer == nullptr) continue;
    use->second.writer->is_read_later = true;
    lag += touch.bytes.length() - use->second.bytes.length() / use->second.writer->left.end;
  }
  trailing_bytes_ += std::max<std::int64_t>(lag, 0);
  for (const Touch& touch : footprint_of(added.geometry, added.left)) {
    Use& use = uses_[touch.array];
    use.bytes = hull(use.bytes, touch.bytes);
    if (touch.writes) use.writer = &added;
  }
}

void Wavefront::finish() {
  if (pending_.empty()) return;
  std::deque<Pending> launches = std::exchange(pending_, {});
  std::int64_t bytes = 0;
  for (const Use& use : std::views::values(uses_)) bytes += use.bytes.length();
  uses_.clear();
  trailing_bytes_ = 0;
  work_ = 0;
  if (launches.size() == 1 || bytes <= sizes_.cached_bytes) {
    for (const Pending& each : launches) cpu::launch(each.geometry.compiled, each.frame, workers_);
    return;
  }
  const std::int64_t steps = ceil_divide(bytes, sizes_.step_bytes);
  for (std::int64_t step = 1; step <= steps; ++step) advance(launches, step, steps);
}

// In the last step each launch finds all those before it done, and so ends too.
void Wavefront::advance(std::deque<Pending>& launches, std::int64_t step, std::int64_t steps) {
  Outstanding outstanding;
  for (Pending& each : launches) {
    Geometry& geometry = each.geometry;
    const auto is_free = [&](std::int64_t end) {
      return !outstanding.conflicts_with(footprint_of(geometry, {each.left.begin, end}));
    };
    const auto ends =
        std::views::iota(each.left.begin + 1, std::max(ceil_divide(each.left.end * step, steps), each.left.begin) + 1);
    const std::int64_t count = ends.empty() || is_free(ends.back())
                                   ? std::ssize(ends)
                                   : std::ranges::partition_point(ends, is_free) - ends.begin();
    if (count > 0) {
      const Rows rows{1, {Span{each.left.begin, each.left.begin + count}}};
      geometry.rows = &rows;
      geometry.compiled.kernel.collective.index() == 0 ? launch_map(geometry, workers_, each.is_read_later)
                                                       : launch_update(geometry, workers_);
      geometry.rows = nullptr;
      each.left.begin += count;
    }
    if (each.left.length() > 0) outstanding.add(footprint_of(geometry, each.left));
  }
}

}  // namespace weft::cpu
