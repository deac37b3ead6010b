#include "backends/cpu/run/reduce.hpp"

#include <bit>

#include "backends/cpu/run/reducers.hpp"
#include "backends/cpu/run/tiling.hpp"
#include "base/memory.hpp"

namespace weft::cpu {
namespace {

// Enough tasks for any machine's threads.
constexpr std::int64_t wanted_tasks = 256;

// Joins neighbours, then neighbouring pairs, and so on. `join(a, b)` must leave its result in item a.
template <class Join>
void join_pairwise(std::int64_t count, const Join& join) {
  for (std::int64_t width = 1; width < count; width *= 2) {
    for (std::int64_t k = 0; k + width < count; k += 2 * width) join(k, k + width);
  }
}

// Tasks reduce the axes from `first_` on. Where the order matters, that is the axis of the leaves, and a task's tiles
// form a subtree. Any removed axes before it are then joined from an array of float64 totals.
class Reduction {
 public:
  Reduction(const Geometry& geometry, const ir::Reduce& reduce)
      : geometry_(geometry),
        reduce_(reduce),
        rank_(static_cast<int>(geometry.root().rank)),
        result_(geometry.compiled.kernel.results[0]),
        leaves_(ir::leaves_of(geometry.compiled.program, reduce, geometry.root().extents)),
        is_ordered_(ir::depends_on_order(reduce.kind, geometry.compiled.program[reduce.source].type)),
        first_(is_ordered_ ? leaves_.axis : reduce.first_axis),
        removed_(ir::axis_bit(reduce.end_axis) - ir::axis_bit(first_)),
        stage_sums_(geometry.compiled.stages.back().signature.layout.summed_axis != Layout::none),
        covered_(geometry.domain()) {
    for (int axis = 0; axis < rank_ && !geometry.is_contracted(result_); ++axis)
      covered_[axis] = {0, geometry.root().extents[axis]};
  }

  void run(Workers& workers) const {
    const DType type = geometry_.compiled.program[result_].type;
    std::byte* const result = geometry_.held(result_).data;
    if (geometry_.elements == 0) return write_identities(type, result);
    if (first_ == reduce_.first_axis) return run_tasks(workers, type, result);

    const Point& extents = geometry_.root().extents;
    const std::int64_t inner =
        element_count(DType::uint8, std::span(extents).subspan(reduce_.end_axis, rank_ - reduce_.end_axis));
    std::vector<double> totals(element_count(DType::float64, std::span(extents).first(first_)) * inner);
    run_tasks(workers, DType::float64, reinterpret_cast<std::byte*>(totals.data()));
    std::int64_t stride = inner;
    for (int axis = first_; axis-- > reduce_.first_axis; stride *= extents.at(axis)) {
      for (double* line = totals.data(); line != totals.data() + totals.size(); line += stride * extents.at(axis)) {
        join_pairwise(extents.at(axis), [&](std::int64_t a, std::int64_t b) {
          std::transform(line + a * stride, line + a * stride + inner, line + b * stride, line + a * stride,
                         [&](double x, double y) { return reduce_.kind == ir::Reduction::sum ? x + y : x * y; });
        });
      }
    }
    for (std::int64_t k = 0; k < std::ssize(totals) / stride * inner; ++k)
      ir::write_element(type, result, k,
                        ir::convert(ir::to_bits(totals[k / inner * stride + k % inner]), DType::float64, type));
  }

 private:
  void run_tasks(Workers& workers, DType type, std::byte* destination) const {
    const Tiling tiling = fit_tiles(geometry_);
    const std::int64_t kept_tiles = tiling.count(~removed_);
    const std::int64_t least_tiles = is_ordered_ ? ceil_divide(leaves_.length, tiling.sizes.at(first_)) : 1;
    const std::int64_t wanted_tiles = ceil_divide(tiling.count(removed_), ceil_divide(wanted_tasks, kept_tiles));
    const auto block_length =
        static_cast<std::int64_t>(std::bit_ceil(ir::to_bits(std::max(least_tiles, wanted_tiles))));
    const std::int64_t blocks = ceil_divide(tiling.count(removed_), block_length);

    std::vector<std::unique_ptr<Partials>> parts(blocks > 1 ? kept_tiles * blocks : 0);
    share_out(geometry_, workers, kept_tiles * blocks, [&](std::int64_t task) {
      Box box;
      tiling.place(task / blocks, box, ~removed_);
      std::unique_ptr<Partials> partials = make(volume(box, 0, first_) * volume(box, reduce_.end_axis, rank_));
      const std::int64_t first = task % blocks * block_length;
      for (std::int64_t tile = first; tile < std::min(first + block_length, tiling.count(removed_)); ++tile) {
        tiling.place(tile, box, removed_);
        stage_sums_ ? add_totals(*partials, box, workers.runner())
                    : add(*partials, box, values_in(box, workers.runner()));
      }
      if (blocks == 1) return write(*partials, box, ~removed_, type, destination);
      parts[task] = std::move(partials);
    });

    for (std::int64_t first = 0; first < std::ssize(parts); first += blocks) {
      join_pairwise(blocks, [&](std::int64_t a, std::int64_t b) { parts[first + a]->join(*parts[first + b]); });
      Box box;
      tiling.place(first / blocks, box, ~removed_);
      write(*parts[first], box, ~removed_, type, destination);
    }
  }

  static std::int64_t volume(const Box& box, int first, int end) {
    std::int64_t count = 1;
    for (int axis = first; axis < end; ++axis) count *= box[axis].length();
    return count;
  }

  // From an element's number in the box to its number in `covered_`, counting over the given axes.
  std::int64_t number_in_whole(std::int64_t number, const Box& box, ir::AxisSet axes) const {
    std::int64_t whole = 0;
    std::int64_t stride = 1;
    for (int axis = rank_; axis-- > 0;) {
      if ((axes & ir::axis_bit(axis)) == 0) continue;
      whole += (box[axis].begin - covered_[axis].begin + number % box[axis].length()) * stride;
      number /= box[axis].length();
      stride *= covered_[axis].length();
    }
    return whole;
  }

  // Those of a stored array are read in place, where the box is one stretch of its memory.
  const std::byte* values_in(const Box& box, TileRunner& runner) const {
    const std::optional<ir::ArrayId> array = geometry_.compiled.copied;
    if (!array) return runner.run(geometry_, box, {});
    const Held held = geometry_.held(*array);
    std::int64_t first = 0;
    std::int64_t last = 0;
    for (int axis = 0; axis < rank_; ++axis) {
      first += (box[axis].begin - held.start[axis]) * held.strides[axis];
      last += (box[axis].end - 1 - held.start[axis]) * held.strides[axis];
    }
    return last - first + 1 == volume(box, 0, rank_)
               ? held.data + first * size_of(geometry_.compiled.program[*array].type)
               : runner.run(geometry_, box, {});
  }

  std::unique_ptr<Partials> make(std::int64_t outputs) const {
    if (stage_sums_)
      return make_partials(reduce_.kind, DType::float64, {leaves_.axis, 1, leaves_.lanes, leaves_.lanes}, outputs);
    return make_partials(reduce_.kind, geometry_.compiled.program[reduce_.source].type, leaves_, outputs);
  }

  void add(Partials& partials, const Box& box, const std::byte* values) const {
    partials.add({values, volume(box, 0, first_), volume(box, first_, reduce_.end_axis),
                  volume(box, reduce_.end_axis, rank_), [&](std::int64_t k) {
                    return std::has_single_bit(removed_) ? box[first_].begin + k : number_in_whole(k, box, removed_);
                  }});
  }

  // The stage leaves a total for each lane of each leaf. Those are reduced as if they were all of the leaf.
  void add_totals(Partials& partials, const Box& box, TileRunner& runner) const {
    Box totals = box;
    totals[first_] = {box[first_].begin / leaves_.length * leaves_.lanes,
                      ceil_divide(box[first_].end, leaves_.length) * leaves_.lanes};
    add(partials, totals, runner.sum(geometry_, box, totals));
  }

  void write(Partials& partials, const Box& box, ir::AxisSet kept, DType type, std::byte* destination) const {
    std::int64_t outputs = 1;
    std::int64_t run = 0;  // How many outputs are contiguous in the result.
    for (int axis = rank_; axis-- > 0;) {
      if ((kept & ir::axis_bit(axis)) == 0) continue;
      outputs *= box[axis].length();
      if (run == 0 && box[axis].length() < covered_[axis].length()) run = outputs;
    }
    if (run == 0) run = outputs;
    const auto element_size = static_cast<std::int64_t>(size_of(type));
    for (std::int64_t first = 0; first < outputs; first += run)
      partials.write(first, run, type, destination + number_in_whole(first, box, kept) * element_size);
  }

  void write_identities(DType type, std::byte* destination) const {
    const Box box = geometry_.domain();
    const std::int64_t outputs = volume(box, 0, reduce_.first_axis) * volume(box, reduce_.end_axis, rank_);
    const ir::AxisSet kept = ~(ir::axis_bit(reduce_.end_axis) - ir::axis_bit(reduce_.first_axis));
    if (outputs > 0) write(*make(outputs), box, kept, type, destination);
  }

  const Geometry& geometry_;
  const ir::Reduce& reduce_;
  int rank_;
  ir::ArrayId result_;
  ir::Leaves leaves_;
  bool is_ordered_;
  int first_;
  ir::AxisSet removed_;
  bool stage_sums_;
  Box covered_;  // The part of the source whose results the destination holds.
};

}  // namespace

void launch_reduce(const Geometry& geometry, const ir::Reduce& reduce, Workers& workers) {
  Reduction(geometry, reduce).run(workers);
}

}  // namespace weft::cpu
