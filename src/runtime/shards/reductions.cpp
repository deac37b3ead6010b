#include <algorithm>
#include <bit>

#include "runtime/ranges/subtrees.hpp"
#include "runtime/shards/collectives.hpp"

namespace weft::runtime {
namespace {

using ir::Bits;

// An array as [outer, length, inner] about one axis.
struct Lanes {
  Lanes(const Box& box, int axis)
      : outer(volume_of({box.begin(), box.begin() + axis})),
        length(box[axis].length()),
        inner(volume_of({box.begin() + axis + 1, box.end()})) {}

  std::size_t width() const { return outer * inner; }
  /// Where a lane has its element at that position along the axis.
  std::int64_t offset(std::int64_t lane, std::int64_t position) const {
    return (lane / inner * length + position) * inner + lane % inner;
  }

  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

Box collapsed(Box box, int first_axis, int end_axis) {
  std::fill(box.begin() + first_axis, box.begin() + end_axis, Range{0, 1});
  return box;
}

// A SubtreeJoiner as one element of an MPI reduction. Any range has at most two subtrees of each size.
class SharedSubtrees {
 public:
  SharedSubtrees(ir::Reduction kind, DType type, std::size_t width, std::int64_t leaves)
      : joiner(kind, type, width),
        empty_(joiner),
        words_(width > 0 ? SubtreeJoiner::words_for(2 * std::bit_width(ir::to_bits(leaves)) + 2, width) : 0) {}

  void all_reduce(Communicator& ranks, RankGroup line) {
    share([&](auto bytes, const auto& combine) { ranks.all_reduce(line, bytes, combine); });
  }

  void exclusive_scan(Communicator& ranks) {
    share([&](auto bytes, const auto& combine) { ranks.exclusive_scan(bytes, combine); });
    if (ranks.rank() == 0) joiner = empty_;
  }

  SubtreeJoiner joiner;

 private:
  void share(const std::function<void(std::span<std::byte>, const Communicator::Combine&)>& operation) {
    if (!words_.empty()) joiner.store(words_);
    operation(std::as_writable_bytes(std::span(words_)), [&](const std::byte* earlier, std::byte* later) {
      SubtreeJoiner both = empty_;
      both.add_stored({reinterpret_cast<const Bits*>(earlier), words_.size()});
      both.add_stored(words_of(later, words_.size()));
      both.store(words_of(later, words_.size()));
    });
    joiner = empty_;
    joiner.add_stored(words_);
  }

  SubtreeJoiner empty_;
  std::vector<Bits> words_;
};

class Reducer {
 public:
  explicit Reducer(ShardLaunch& launch)
      : launch_(launch),
        device_(launch.cluster.device),
        reduce_(std::get<ir::Reduce>(launch.kernel.kernel.collective)),
        type_(launch.program()[reduce_.source].type),
        grid_(launch.sharding.grid),
        own_(grid_.box_of(launch.cluster.rank)) {}

  void run() {
    const std::vector<Bits> totals = ir::depends_on_order(reduce_.kind, type_) ? join_in_order()
                                     : ir::gives_position(reduce_.kind)        ? search()
                                                                               : join_in_any_order();
    const std::optional<Box> kept = launch_.sharding.result->of(launch_.cluster.rank);
    if (!kept) return launch_.put(0, {});
    const Block result = device_.allocate_on_host(launch_.program()[launch_.kernel.kernel.results[0]].type, *kept);
    for (std::int64_t k = 0; const Bits total : totals) ir::write_element(result.type, result.memory.get(), k++, total);
    launch_.put(0, device_.to_device(result));
  }

 private:
  // The piece's outputs on the host, as arrays of the source's rank in which the axes from `first_axis` on are reduced.
  std::vector<Block> run(Piece& piece, int first_axis) {
    const ir::Program& program = piece.variant->part.program;
    const ir::Shape& shape = program[program.outputs[0].array].shape;
    const ir::Point extents = ir::evaluate_shape(program.graph, shape, piece.own);
    std::vector<Block> blocks = launch_.outputs_for(piece, whole_box(std::span(extents).first(shape.size())));
    launch_.run(piece, blocks);
    for (Block& block : blocks) {
      block.box = collapsed(piece.window, first_axis, reduce_.end_axis);
      block = device_.to_host(block, block.box);
    }
    return blocks;
  }

  // Visits each result of the piece with its number there, and among those of the rank.
  void for_each_result(const Piece& piece, const Block& block, int first_axis, const auto& visit) const {
    for_each_stretch(collapsed(piece.range, first_axis, reduce_.end_axis), block.box,
                     collapsed(own_, first_axis, reduce_.end_axis),
                     [&](std::int64_t in_piece, std::int64_t in_rank, std::int64_t count) {
                       for (std::int64_t k = 0; k < count; ++k) visit(in_piece + k, in_rank + k);
                     });
  }

  template <class T>
  void all_reduce(std::vector<T>& values, const auto& join) const {
    for (const Grid::Axis& axis : grid_.axes) {
      if (axis.number >= reduce_.first_axis && axis.number < reduce_.end_axis)
        all_reduce_each(launch_.cluster.ranks(), grid_.line_of(launch_.cluster.rank, axis.number), std::span(values),
                        join);
    }
  }

  std::int64_t results() const { return volume_of(collapsed(own_, reduce_.first_axis, reduce_.end_axis)); }

  std::vector<Bits> join_in_any_order() {
    const auto join = [&](Bits a, Bits b) { return ir::join(reduce_.kind, type_, a, b); };
    std::vector<Bits> totals(results(), ir::identity_of(reduce_.kind, type_));
    for (Piece& piece : launch_.sharding.pieces) {
      const Block part = run(piece, reduce_.first_axis)[0];
      for_each_result(piece, part, reduce_.first_axis, [&](std::int64_t from, std::int64_t to) {
        totals[to] = join(totals[to], ir::read_element(type_, part.memory.get(), from));
      });
    }
    all_reduce(totals, join);
    return totals;
  }

  // From a number that counts over the removed axes of the range to one that counts over those of the source.
  std::int64_t position_in_whole(std::int64_t number, const Box& range) const {
    std::int64_t position = 0;
    std::int64_t stride = 1;
    for (int axis = reduce_.end_axis; axis-- > reduce_.first_axis; stride *= grid_.extents[axis]) {
      position += (range[axis].begin + number % range[axis].length()) * stride;
      number /= range[axis].length();
    }
    return position;
  }

  std::vector<Bits> search() {
    struct Found {
      Bits value;
      std::int64_t position;
    };
    const auto beats = [&](Bits a, Bits b) {
      const auto holds = [&](ir::Op op, Bits x, Bits y) { return ir::evaluate(op, type_, x, y) != 0; };
      return (reduce_.kind == ir::Reduction::argmin ? holds(ir::Op::lt, a, b) : holds(ir::Op::lt, b, a)) ||
             (holds(ir::Op::ne, a, a) && holds(ir::Op::eq, b, b));
    };
    const auto better = [&](Found a, Found b) {
      return beats(a.value, b.value) || (!beats(b.value, a.value) && a.position < b.position) ? a : b;
    };
    std::vector<Found> best(results(),
                            {ir::identity_of(reduce_.kind, type_), std::numeric_limits<std::int64_t>::max()});
    for (Piece& piece : launch_.sharding.pieces) {
      const std::vector<Block> part = run(piece, reduce_.first_axis);
      for_each_result(piece, part[0], reduce_.first_axis, [&](std::int64_t from, std::int64_t to) {
        best[to] = better(best[to], {ir::read_element(type_, part[1].memory.get(), from),
                                     position_in_whole(part[0].elements<std::int64_t>()[from], piece.range)});
      });
    }
    all_reduce(best, better);
    std::vector<Bits> positions(best.size());
    std::ranges::transform(best, positions.begin(), [](Found found) { return ir::to_bits(found.position); });
    return positions;
  }

  // The device gives subtrees along the last removed axis that is split. Those before it are joined here, last first.
  std::vector<Bits> join_in_order() {
    int last = reduce_.end_axis - 1;
    while (grid_.find(last) == nullptr) --last;
    const std::size_t width = volume_of(collapsed(own_, last, reduce_.end_axis));
    std::map<Range, std::vector<Bits>> subtrees;
    for (Piece& piece : launch_.sharding.pieces) {
      std::vector<Bits>& totals = subtrees.try_emplace(piece.range[last], width).first->second;
      const Block part = run(piece, last)[0];
      for_each_result(piece, part, last,
                      [&](std::int64_t from, std::int64_t to) { totals[to] = part.elements<Bits>()[from]; });
    }
    std::vector<Bits> totals = join_along(last, width, subtrees);
    for (int axis = last; axis-- > reduce_.first_axis;) {
      const Lanes lanes(collapsed(own_, axis + 1, reduce_.end_axis), axis);
      subtrees.clear();
      for (std::int64_t k = 0; k < lanes.length; ++k) {
        std::vector<Bits>& row = subtrees[{own_[axis].begin + k, own_[axis].begin + k + 1}];
        while (row.size() < lanes.width()) row.push_back(totals[lanes.offset(std::ssize(row), k)]);
      }
      totals = join_along(axis, lanes.width(), subtrees);
    }
    for (Bits& total : totals) total = ir::convert(total, DType::float64, type_);
    return totals;
  }

  std::vector<Bits> join_along(int axis, std::size_t width, const std::map<Range, std::vector<Bits>>& subtrees) const {
    SharedSubtrees all(reduce_.kind, DType::float64, width,
                       grid_.extents[axis] / leaf_along(launch_.program(), reduce_, grid_.extents, axis));
    for (const auto& [range, totals] : subtrees) all.joiner.add(range, totals);
    if (grid_.find(axis) != nullptr) all.all_reduce(launch_.cluster.ranks(), grid_.line_of(launch_.cluster.rank, axis));
    const std::span<const Bits> totals = all.joiner.total();
    return {totals.begin(), totals.end()};
  }

  ShardLaunch& launch_;
  LocalDevice& device_;
  const ir::Reduce& reduce_;
  DType type_;
  const Grid& grid_;
  Box own_;
};

class Scanner {
 public:
  explicit Scanner(ShardLaunch& launch)
      : launch_(launch),
        scan_(std::get<ir::Scan>(launch.kernel.kernel.collective)),
        type_(launch.program()[scan_.source].type),
        wide_(ir::depends_on_order(scan_.kind, type_) ? DType::float64 : type_),
        own_(launch.sharding.grid.box_of(launch.cluster.rank)) {
    for (const ir::Expr extent : launch.program()[scan_.source].shape)
      extents_.push_back(launch.program().graph.as_integer(extent));
  }

  void run() {
    LocalDevice& device = launch_.cluster.device;
    Box leaves = own_;
    leaves[scan_.axis] = {0, (own_[scan_.axis].length() + ir::scan_leaf - 1) / ir::scan_leaf};
    const Lanes lanes(leaves, scan_.axis);
    std::array scanned{device.allocate(wide_, own_), device.allocate(wide_, leaves)};
    const std::optional<Block> source = launch_.input(0);
    if (source)
      launch_.run_helper("leaves", std::bind_front(&Scanner::scan_of_leaves, this), {}, {&*source, 1}, scanned);
    const Block totals = device.to_host(scanned[1], leaves);

    std::vector<Bits> row(lanes.width());
    const auto add_leaf = [&](SubtreeJoiner& joiner, std::int64_t leaf) {
      for (std::int64_t lane = 0; Bits & each : row)
        each = ir::read_element(wide_, totals.memory.get(), lanes.offset(lane++, leaf));
      const std::int64_t number = own_[scan_.axis].begin / ir::scan_leaf + leaf;
      joiner.add({number, number + 1}, row);
    };
    SharedSubtrees earlier(scan_.kind, wide_, lanes.width(),
                           launch_.sharding.grid.extents[scan_.axis] / ir::scan_leaf + 1);
    for (std::int64_t leaf = 0; leaf < lanes.length; ++leaf) add_leaf(earlier.joiner, leaf);
    earlier.exclusive_scan(launch_.cluster.ranks());
    if (!source) return launch_.put(0, {});

    const Block before = device.allocate_on_host(wide_, leaves);
    for (std::int64_t leaf = 0; leaf < lanes.length; ++leaf) {
      earlier.joiner.write_prefix(row);
      for (std::int64_t lane = 0; const Bits each : row)
        ir::write_element(wide_, before.memory.get(), lanes.offset(lane++, leaf), each);
      add_leaf(earlier.joiner, leaf);
    }
    scanned[1] = device.to_device(before);
    const Block result = device.allocate(type_, own_);
    launch_.run_helper("prefixes", std::bind_front(&Scanner::addition_of_prefixes, this), {}, scanned, {&result, 1});
    launch_.put(0, result);
  }

 private:
  // Gives each leaf scanned by itself, and the last element of each.
  ir::Program scan_of_leaves() const {
    ir::Program program;
    ir::Graph& graph = program.graph;
    const ir::ArrayId source = declare_block(program, type_, extents_);
    ir::Shape shape = program[source].shape;
    std::vector<ir::Expr> position = program.identity(shape);
    const ir::Expr leaf = graph.integer(ir::scan_leaf);
    const ir::Expr last_in_leaf = graph.integer(ir::scan_leaf - 1);
    const ir::ArrayId wide = program.define_map({graph.cast(program.load(source, position), wide_)}, shape)[0];
    const ir::ArrayId running =
        add_output(program, program.define(ir::Scan{scan_.kind, wide, scan_.axis, leaf, false}, {wide_}, shape)[0]);
    position[scan_.axis] = graph.apply(ir::Op::minimum, {graph.add(graph.mul(position[scan_.axis], leaf), last_in_leaf),
                                                         graph.sub(shape[scan_.axis], graph.integer(1))});
    shape[scan_.axis] = graph.apply(ir::Op::div, {graph.add(shape[scan_.axis], last_in_leaf), leaf});
    add_output(program, program.define_map({program.load(running, position)}, shape)[0]);
    return program;
  }

  ir::Program addition_of_prefixes() const {
    ir::Program program;
    ir::Graph& graph = program.graph;
    const ir::ArrayId running = declare_block(program, wide_, extents_);
    const ir::ArrayId before = declare_block(program, wide_, extents_);
    const ir::Shape shape = program[running].shape;
    std::vector<ir::Expr> position = program.identity(shape);
    const ir::Expr own = program.load(running, position);
    position[scan_.axis] = graph.apply(ir::Op::div, {position[scan_.axis], graph.integer(ir::scan_leaf)});
    const ir::Expr total = graph.apply(ir::operation_of(scan_.kind), {program.load(before, position), own});
    add_output(program, program.define_map({graph.cast(total, type_)}, shape)[0]);
    return program;
  }

  ShardLaunch& launch_;
  const ir::Scan& scan_;
  DType type_;
  DType wide_;
  Box own_;
  std::vector<std::optional<std::int64_t>> extents_;
};

}  // namespace

void reduce_across(ShardLaunch& launch) { Reducer(launch).run(); }
void scan_across(ShardLaunch& launch) { Scanner(launch).run(); }

}  // namespace weft::runtime
