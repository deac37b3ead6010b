#include "backends/cpu/run/reduce.hpp"

#include "backends/cpu/run/reducers.hpp"
#include "backends/cpu/run/tiling.hpp"
#include "base/memory.hpp"

namespace weft::cpu {
namespace {

// Enough tasks for any machine's threads.
constexpr std::int64_t wanted_tasks = 256;

class Reduction {
 public:
  Reduction(const Geometry& geometry, const ir::Reduce& reduce)
      : geometry_(geometry),
        reduce_(reduce),
        rank_(static_cast<int>(geometry.root().rank)),
        result_(geometry.compiled.kernel.results[0]),
        removed_(ir::axis_bit(reduce.end_axis) - ir::axis_bit(reduce.first_axis)) {}

  void run(Workers& workers) const {
    if (geometry_.elements == 0) return write_identities();
    const Tiling tiling = choose_tiling(geometry_);
    const std::int64_t kept_tiles = tiling.count(~removed_);
    const std::int64_t block_length = ceil_divide(tiling.count(removed_), ceil_divide(wanted_tasks, kept_tiles));
    const std::int64_t blocks = ceil_divide(tiling.count(removed_), block_length);

    std::vector<std::unique_ptr<Partials>> parts(blocks > 1 ? kept_tiles * blocks : 0);
    workers.for_each(
        kept_tiles * blocks, geometry_.work * static_cast<double>(geometry_.elements), [&](std::int64_t task) {
          Box box;
          tiling.place(task / blocks, box, ~removed_);
          std::unique_ptr<Partials> partials =
              make(volume(box, 0, reduce_.first_axis) * volume(box, reduce_.end_axis, rank_));
          const std::int64_t first = task % blocks * block_length;
          for (std::int64_t tile = first; tile < std::min(first + block_length, tiling.count(removed_)); ++tile) {
            tiling.place(tile, box, removed_);
            add(*partials, box, workers.runner().run(geometry_, box, false));
          }
          if (blocks == 1) return write(*partials, box);
          parts[task] = std::move(partials);
        });

    for (std::int64_t first = 0; first < std::ssize(parts); first += blocks) {
      for (std::int64_t block = 1; block < blocks; ++block) parts[first]->join(*parts[first + block]);
      Box box;
      tiling.place(first / blocks, box, ~removed_);
      write(*parts[first], box);
    }
  }

 private:
  static std::int64_t volume(const Box& box, int first, int end) {
    std::int64_t count = 1;
    for (int axis = first; axis < end; ++axis) count *= box[axis].length();
    return count;
  }

  // From an element's number in the box to its number in the whole, counting over the given axes.
  std::int64_t number_in_whole(std::int64_t number, const Box& box, ir::AxisSet axes) const {
    std::int64_t whole = 0;
    std::int64_t stride = 1;
    for (int axis = rank_; axis-- > 0;) {
      if ((axes & ir::axis_bit(axis)) == 0) continue;
      whole += (box[axis].begin + number % box[axis].length()) * stride;
      number /= box[axis].length();
      stride *= geometry_.root().extents[axis];
    }
    return whole;
  }

  std::unique_ptr<Partials> make(std::int64_t outputs) const {
    return make_partials(reduce_.kind, geometry_.compiled.program[reduce_.source].type, outputs);
  }

  void add(Partials& partials, const Box& box, const std::byte* values) const {
    partials.add({values, volume(box, 0, reduce_.first_axis), volume(box, reduce_.first_axis, reduce_.end_axis),
                  volume(box, reduce_.end_axis, rank_),
                  [&](std::int64_t k) { return number_in_whole(k, box, removed_); }});
  }

  void write(const Partials& partials, const Box& box) const {
    const std::int64_t outputs = volume(box, 0, reduce_.first_axis) * volume(box, reduce_.end_axis, rank_);
    std::int64_t run = 1;  // Of outputs that lie together in the result.
    for (int axis = rank_; axis-- > 0;) {
      if ((removed_ & ir::axis_bit(axis)) != 0) continue;
      run *= box[axis].length();
      if (box[axis].length() < geometry_.root().extents[axis]) break;
    }
    const auto element_size = static_cast<std::int64_t>(size_of(geometry_.compiled.program[result_].type));
    for (std::int64_t first = 0; first < outputs; first += run) {
      partials.write(first, run, geometry_.frame[result_].data + number_in_whole(first, box, ~removed_) * element_size);
    }
  }

  void write_identities() const {
    const auto& [type, shape] = geometry_.compiled.program[result_];
    const std::int64_t outputs = element_count(type, std::span(geometry_.frame[result_].extents).first(shape.size()));
    make(outputs)->write(0, outputs, geometry_.frame[result_].data);
  }

  const Geometry& geometry_;
  const ir::Reduce& reduce_;
  int rank_;
  ir::ArrayId result_;
  ir::AxisSet removed_;
};

}  // namespace

void launch_reduce(const Geometry& geometry, const ir::Reduce& reduce, Workers& workers) {
  Reduction(geometry, reduce).run(workers);
}

}  // namespace weft::cpu
