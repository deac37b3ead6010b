#include "backends/fpga/design/collectives.hpp"

#include <algorithm>
#include <limits>

#include "ir/reduction.hpp"
#include "ir/rewrite.hpp"

namespace weft::fpga {
namespace {

using compiler::Stage;
using ir::Expr;
using ir::Reduction;

constexpr std::int64_t top_bit = std::numeric_limits<std::int64_t>::min();

// The scanner has only a sum and an unsigned maximum. So a minimum or a maximum is taken of keys whose order is that of
// the numbers, or its reverse. -0.0 comes before 0.0, and NaN wins.
Value to_key(Reduction kind, Value number) {
  if (kind <= Reduction::product) return number.as(is_float(number.type()) ? DType::float64 : DType::uint64);
  const auto oriented = [&](Value key) { return kind == Reduction::min ? ~key : key; };
  if (!is_float(number.type()))
    return oriented(number.as(DType::uint64) ^ (is_signed_integer(number.type()) ? top_bit : 0));
  const Value bits = number.bits_as(number.type() == DType::float32 ? DType::int32 : DType::int64).as(DType::int64);
  const Value key = choice(bits < 0, ~bits, bits ^ top_bit);
  return choice(equal(number, number), oriented(key), -1).as(DType::uint64);
}

Value from_key(Reduction kind, DType type, Value stored) {
  if (kind <= Reduction::product) return stored.as(type);
  const Value key = (kind == Reduction::min ? ~stored : stored).as(DType::int64);
  if (!is_float(type)) return (key ^ (is_signed_integer(type) ? top_bit : 0)).as(type);
  return choice(key < 0, key ^ top_bit, ~key).as(type == DType::float32 ? DType::int32 : DType::int64).bits_as(type);
}

Value scanner_mode(const Assembler& code, Reduction kind, std::int64_t more = 0) {
  return code.number(more + (kind == Reduction::sum ? 0 : takes_maximum));
}

// The stage with its axes [first, end) moved to the back, so that a scan finishes one row before it starts the next.
Stage with_axes_last(ir::Graph& graph, Stage stage, int first, int end) {
  std::vector<Expr> position;
  for (std::size_t axis = 0; axis < stage.shape.size(); ++axis) position.push_back(graph.index(axis));
  std::rotate(position.begin() + first, position.end() - (end - first), position.end());
  std::rotate(stage.shape.begin() + first, stage.shape.begin() + end, stage.shape.end());
  stage.values = ir::substitute(graph, stage.values, position);
  return stage;
}

class Reducer {
 public:
  Reducer(Launcher& launcher, const ir::Reduce& reduce)
      : launcher_(launcher),
        code_(launcher.code),
        reduce_(reduce),
        shape_(launcher.storage.shape_of(reduce.source)),
        removed_(shape_.begin() + reduce.first_axis, shape_.begin() + reduce.end_axis) {}

  // The last stage's one value is the term. `if_empty` is the result of no terms.
  void run(Reduction kind, std::vector<Stage> stages, ir::ArrayId result, ir::Bits if_empty) {
    ir::Graph& graph = code_.program().graph;
    stages.back() = with_axes_last(graph, stages.back(), reduce_.first_axis, reduce_.end_axis);
    const Value key = to_key(kind, code_.value(stages.back().values[0]));
    const bool is_ordered = kind == Reduction::product || key.type() == DType::float64;
    const ir::Shape kept = launcher_.storage.shape_of(result);
    const Value row =
        code_.value(address_at(graph, code_.number(0), kept, code_.program().identity(kept))).as(DType::int64);
    const Value total =
        is_ordered ? through_reducer(kind, stages, key, result, row) : through_scanner(kind, stages, key, result);
    const DType type = launcher_.storage.type_of(result);
    launcher_.compute(result,
                      choice(code_.product(removed_) > 0, from_key(kind, type, total), graph.constant(type, if_empty)));
  }

  // The first position that holds the extreme is a second reduction, so the terms are stored.
  void find_position(ir::ArrayId result) {
    ir::Program& program = code_.program();
    const Value term = launcher_.same_place(reduce_.source);
    const ir::ArrayId extremes = code_.declare(term.type(), launcher_.storage.shape_of(result));
    run(reduce_.kind == Reduction::argmin ? Reduction::min : Reduction::max, {{shape_, {}, {term}}}, extremes, 0);
    std::vector<Expr> kept = program.identity(shape_);
    Value position = code_.number(0);
    for (int axis = reduce_.first_axis; axis < reduce_.end_axis; ++axis)
      position = position * shape_[axis] + kept[axis];
    kept.erase(kept.begin() + reduce_.first_axis, kept.begin() + reduce_.end_axis);
    const Value holds_it = equal(term, program.load(extremes, kept)) | unequal(term, term);
    run(Reduction::min, {{shape_, {}, {choice(holds_it, position, ~top_bit)}}}, result, 0);
  }

 private:
  Value through_scanner(Reduction kind, std::vector<Stage>& stages, Value key, ir::ArrayId result) {
    const ir::Shape kept = launcher_.storage.shape_of(result);
    const ir::ArrayId totals = launcher_.storage.scratch(DType::uint64, kept);
    Value ends_row = code_.truth(true);
    for (std::size_t axis = 0; axis < removed_.size(); ++axis)
      ends_row = ends_row & equal(code_.index(kept.size() + axis), code_.value(removed_[axis]) - 1);
    stages.back().values = {ends_row, launcher_.address_in(totals, code_.program().identity(kept)), key};
    launcher_.write(stages, {{result}, Sink::scanner, {scanner_mode(code_, kind)}});
    return launcher_.same_place(totals);
  }

  // The reducer gives the totals of the leaves, and the sequencer joins those. This follows `ir::leaves_of`.
  Value through_reducer(Reduction kind, std::vector<Stage>& stages, Value key, ir::ArrayId result, Value row) {
    const bool is_row = ir::is_innermost(code_.program().graph, shape_, reduce_.end_axis) || !is_float(key.type());
    const Value capacity = code_.number(is_row ? ir::row_leaf : ir::column_leaf);
    const auto extent = [&](int axis) { return greater(code_.value(shape_[axis]), 1); };
    Value group = code_.number(1);
    Value line = extent(reduce_.end_axis - 1);
    Value fits = code_.truth(true);
    std::vector<Value> levels;  // How many totals to join along each axis, last first.
    for (int axis = reduce_.end_axis - 1; axis > ir::outermost_axis(code_.program(), reduce_); --axis) {
      fits = code_.hold(fits & (extent(axis) <= capacity / group));
      group = code_.hold(choice(fits, group * extent(axis), group));
      line = code_.hold(choice(fits, line * extent(axis - 1), line));
      levels.push_back(choice(~fits, extent(axis - 1), 1));
    }
    const Value leaf = code_.hold(group);
    code_.repeat_while(leaf + leaf <= capacity, [&] { code_.assign(leaf, leaf + leaf); });
    levels.insert(levels.begin(), code_.hold((line + leaf - 1) / leaf));

    const Value count = code_.hold(code_.product(shape_) / line * levels[0]);
    const ir::ArrayId totals = launcher_.storage.scratch(key.type(), {count});
    const Sink sink = !is_float(key.type())    ? Sink::integer_product
                      : kind == Reduction::sum ? Sink::float_sum
                                               : Sink::float_product;
    stages.back().values = {code_.truth(true), code_.address_of(totals).as(DType::uint32), key};
    launcher_.write(stages,
                    {{result}, sink, {code_.number(0), leaf, line, code_.number(is_row ? ir::row_lanes - 1 : 0)}});
    const Value spacing = code_.hold(code_.number(1));
    for (const Value& length : levels) {
      join_pairwise(kind, totals, spacing, length);
      code_.assign(spacing, spacing * length);
    }
    return code_.value(code_.program().load(totals, {row * spacing}));
  }

  // Each run of `length` totals, `spacing` apart, ends up in its first.
  void join_pairwise(Reduction kind, ir::ArrayId totals, Value spacing, Value length) {
    const Value span = code_.hold(spacing * length);
    const Value apart = code_.hold(spacing);
    code_.repeat_while(apart < span, [&] {
      const auto join_run = [&](Value first) {
        const auto join_pair = [&](Value at) {
          code_.store(totals, at,
                      applied(ir::operation_of(kind), code_.element(totals, at), code_.element(totals, at + apart)));
        };
        code_.for_each(first, first + span - apart, join_pair, apart + apart);
      };
      code_.for_each(code_.number(0), launcher_.storage.count_of(totals), join_run, span);
      code_.assign(apart, apart + apart);
    });
  }

  Launcher& launcher_;
  Assembler& code_;
  const ir::Reduce& reduce_;
  ir::Shape shape_;
  ir::Shape removed_;
};

}  // namespace

void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Reduce& reduce) {
  std::vector<Stage> stages = kernel.stages;
  const ir::ArrayId result = kernel.results[0];
  if (ir::gives_position(reduce.kind) || !launcher.reason_for_sequencer(stages.back()).empty()) {
    launcher.compute(stages);
    stages = {{stages.back().shape, {}, {launcher.same_place(reduce.source)}}};
  }
  Reducer reducer(launcher, reduce);
  if (ir::gives_position(reduce.kind)) return reducer.find_position(result);
  reducer.run(reduce.kind, stages, result, ir::identity_of(reduce.kind, launcher.storage.type_of(result)));
}

void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Scan& scan) {
  Assembler& code = launcher.code;
  const ir::ArrayId result = kernel.results[0];
  const DType type = launcher.storage.type_of(result);
  if (is_float(type)) return scan_floats(launcher, result, scan);

  const ir::Shape shape = launcher.storage.shape_of(result);
  const ir::ArrayId totals = launcher.storage.scratch(DType::uint64, shape);
  std::vector<Expr> position = code.program().identity(shape);
  const Value last = code.value(shape[scan.axis]) - 1;
  const Value along = scan.backwards ? last - code.index(scan.axis) : code.index(scan.axis);
  position[scan.axis] = along;
  const Value segment = lesser(greater(code.value(scan.segment), 1), last + 1).as(DType::uint32);
  const Value within = applied(ir::Op::rem, along.as(DType::uint32), segment);
  const Value ends = scan.backwards ? equal(within, 0) : equal(within, segment - 1) | equal(along, last);
  const Value key = to_key(scan.kind, code.value(code.program().load(scan.source, position)));
  const Stage stage = with_axes_last(
      code.program().graph, {shape, {}, {ends, launcher.address_in(totals, position), key}}, scan.axis, scan.axis + 1);
  launcher.write({&stage, 1}, {{result}, Sink::scanner, {scanner_mode(code, scan.kind, scans)}});
  launcher.compute(result, from_key(scan.kind, type, launcher.same_place(totals)));
}

void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Compact& compact) {
  Assembler& code = launcher.code;
  const ir::ArrayId result = kernel.results[0];
  launcher.storage.provide(result);
  launcher.write(launcher.storage.shape_of(compact.mask),
                 {launcher.same_place(compact.mask), code.address_of(result).as(DType::uint32), code.index(0)},
                 {{result}, Sink::scanner, {code.number(compacts)}});
}

}  // namespace weft::fpga
