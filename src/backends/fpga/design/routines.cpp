// The collective operations in which the sequencer goes through the elements, since each waits for those before it.
#include "backends/fpga/design/collectives.hpp"
#include "ir/reduction.hpp"

namespace weft::fpga {
namespace {

using ir::Reduction;

DType type_of_totals(Reduction kind, DType type) { return ir::depends_on_order(kind, type) ? DType::float64 : type; }

Value identity_for(const Assembler& code, Reduction kind, DType type) {
  return code.value(code.program().graph.constant(type, ir::identity_of(kind, type)));
}

// As `ir::join`.
Value joined(Reduction kind, Value a, Value b) {
  const ir::Op op = ir::operation_of(kind);
  if (kind <= Reduction::product || !is_float(a.type())) return applied(op, a, b);
  const DType word = a.type() == DType::float32 ? DType::uint32 : DType::uint64;
  const Value zero =
      applied(op == ir::Op::minimum ? ir::Op::bit_or : ir::Op::bit_and, a.bits_as(word), b.bits_as(word));
  return choice(equal(a, b), zero.bits_as(a.type()), applied(op, a, b));
}

// Elements that lie evenly apart, in a source and in its result.
struct Line {
  ir::ArrayId source;
  ir::ArrayId result;
  Value first;
  Value stride;
  Value length;

  Value at(Value k) const { return first + k * stride; }
};

void scan_one_by_one(Assembler& code, Reduction kind, const Line& line) {
  const DType type = code.program()[line.source].type;
  const Value total = code.hold(identity_for(code, kind, type_of_totals(kind, type)));
  code.for_each(code.number(0), line.length, [&](Value k) {
    code.assign(total, applied(ir::operation_of(kind), total, code.element(line.source, line.at(k)).as(total.type())));
    code.store(line.result, line.at(k), total.as(type));
  });
}

// Gives the leaf's total. What a last group reads past the line's end reaches none of its elements.
Value scan_one_leaf(Assembler& code, const Line& line, Value start, Value before, std::int64_t group) {
  const DType type = code.program()[line.source].type;
  const Value carried = code.hold(before.like(0));
  const auto scan_group = [&](Value first) {
    std::vector<Value> sums;
    for (std::int64_t k = 0; k < group; ++k)
      sums.push_back(code.element(line.source, line.at(first + k)).as(DType::float64));
    for (std::int64_t distance = 1; distance < group; distance *= 2) {
      for (std::int64_t k = group; k-- > distance;) sums[k] = sums[k] + sums[k - distance];
    }
    Assembler::Exprs writes;
    for (std::int64_t k = 0; k < group; ++k) {
      const Value address = code.address_of(line.result) + line.at(first + k);
      writes.insert(writes.end(), {first + k < line.length, address, (before + (sums[k] + carried)).as(type)});
    }
    code.store_all(writes);
    code.assign(carried, sums.back() + carried);
  };
  code.for_each(start, lesser(start + ir::scan_leaf, line.length), scan_group, group);
  return carried;
}

// The stack has the totals of the whole subtrees that cover the leaves so far, largest first.
void scan_in_leaves(Assembler& code, const Line& line, ir::ArrayId stack, std::int64_t group) {
  const Value depth = code.hold(code.number(0));
  const auto scan_leaf = [&](Value start) {
    const Value before = code.hold(code.number(0).as(DType::float64));
    code.for_each(code.number(0), depth, [&](Value k) { code.assign(before, before + code.element(stack, k)); });
    const Value total = scan_one_leaf(code, line, start, before, group);
    const Value leaves = code.hold(start / ir::scan_leaf);
    code.repeat_while(unequal(leaves & 1, 0), [&] {
      code.assign_all({total, depth, leaves}, {code.element(stack, depth - 1) + total, depth - 1, leaves >> 1});
    });
    code.store(stack, depth, total);
    code.assign(depth, depth + 1);
  };
  code.for_each(code.number(0), line.length, scan_leaf, ir::scan_leaf);
}

Value total_in_lanes(Assembler& code, Reduction kind, const Line& line, ir::ArrayId lanes) {
  const auto add = [&](Value lane, Value term) {
    code.store(lanes, lane, joined(kind, code.element(lanes, lane), term));
  };
  code.for_each(code.number(0), code.number(ir::row_lanes),
                [&](Value lane) { code.store(lanes, lane, identity_for(code, kind, DType::float64)); });
  code.for_each(code.number(0), line.length, [&](Value k) {
    add(k & (ir::row_lanes - 1), code.element(line.source, line.at(k)).as(DType::float64));
  });
  const Value half = code.hold(code.number(ir::row_lanes / 2));
  code.repeat_while(half > 0, [&] {
    code.for_each(code.number(0), half, [&](Value lane) { add(lane, code.element(lanes, lane + half)); });
    code.assign(half, half >> 1);
  });
  return code.element(lanes, code.number(0));
}

Value total_one_by_one(Assembler& code, Reduction kind, const Line& line) {
  const Value total = code.hold(identity_for(code, kind, code.program()[line.source].type));
  const Value position = code.hold(code.number(0));
  code.for_each(code.number(0), line.length, [&](Value k) {
    const Value next = joined(kind, total, code.element(line.source, line.at(k)));
    code.assign_all({total, position}, {next, choice(equal(total, total) & unequal(next, total), k, position)});
  });
  return ir::gives_position(kind) ? position : total;
}

void for_each_segment(Launcher& launcher, const ir::Segmented& segmented, ir::ArrayId result,
                      const std::function<void(Value number, const Line&)>& visit) {
  Assembler& code = launcher.code;
  const Value length =
      launcher.storage.count_of(segmented.action == ir::Segmented::Action::reduce ? segmented.source : result);
  code.for_each(code.number(0), launcher.storage.count_of(segmented.offsets) - 1, [&](Value number) {
    const Value begin = code.hold(code.element(segmented.offsets, number));
    const Value end = code.hold(code.element(segmented.offsets, number + 1));
    code.check({{ir::Severity::refusal,
                 (begin >= 0) & (begin <= end) & (end <= length),
                 "the program has a segment from {} to {} of {}",
                 {begin, end, length}}});
    visit(number, {segmented.source, result, begin, code.number(1), end - begin});
  });
}

}  // namespace

void scan_floats(Launcher& launcher, ir::ArrayId result, const ir::Scan& scan) {
  constexpr std::int64_t deepest_tree = 32;
  Assembler& code = launcher.code;
  launcher.note_routine({result}, "it is a scan of floats");
  launcher.storage.provide(result);
  const ir::ArrayId stack = launcher.storage.scratch(DType::float64, {code.number(deepest_tree)});
  const ir::Shape shape = launcher.storage.shape_of(result);
  const std::int64_t group = ir::is_innermost(code.program().graph, shape, scan.axis + 1) ? ir::scan_group : 1;
  const Value extent = code.value(shape[scan.axis]);
  const Value inner = code.hold(code.product(std::span(shape).subspan(scan.axis + 1)));
  const Value segment = code.hold(greater(lesser(code.value(scan.segment), extent), 1));
  code.for_each(code.number(0), code.product(std::span(shape).first(scan.axis)), [&](Value outer) {
    code.for_each(code.number(0), inner, [&](Value column) {
      const auto scan_segment = [&](Value start) {
        const Value length = code.hold(lesser(segment, extent - start));
        const Value first =
            code.hold((outer * extent + start + (scan.backwards ? length - 1 : code.number(0))) * inner + column);
        const Line line{scan.source, result, first, scan.backwards ? code.number(0) - inner : inner, length};
        scan.kind == Reduction::sum ? scan_in_leaves(code, line, stack, group) : scan_one_by_one(code, scan.kind, line);
      };
      code.for_each(code.number(0), extent, scan_segment, segment);
    });
  });
}

void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Scatter& scatter) {
  Assembler& code = launcher.code;
  const DType type = launcher.storage.type_of(scatter.base);
  const ir::ArrayId bins = code.declare(type_of_totals(scatter.kind, type), launcher.storage.shape_of(scatter.base));
  const DType wide = launcher.storage.type_of(bins);
  launcher.compute(bins, launcher.same_place(scatter.base).as(wide));
  launcher.storage.share(bins);
  launcher.note_routine({bins}, "it is a scatter");
  code.for_each(code.number(0), launcher.storage.count_of(scatter.values), [&](Value k) {
    const Value bin = code.hold(code.element(scatter.positions, k));
    code.when((bin >= 0) & (bin < launcher.storage.count_of(bins)), [&] {
      code.store(bins, bin, joined(scatter.kind, code.element(bins, bin), code.element(scatter.values, k).as(wide)));
    });
  });
  launcher.compute(kernel.results[0], launcher.same_place(bins).as(type));
  launcher.storage.end_step({&bins, 1});
}

void lower(Launcher& launcher, const compiler::Kernel& kernel, const ir::Segmented& segmented) {
  using enum ir::Segmented::Action;
  Assembler& code = launcher.code;
  Storage& storage = launcher.storage;
  const ir::ArrayId result = kernel.results[0];
  const DType type = storage.type_of(segmented.source);
  const bool sorts = segmented.action == sort || segmented.action == order;
  const ir::ArrayId direct = sorts ? code.declare(DType::int32, storage.shape_of(result)) : result;
  launcher.note_routine({direct}, "it goes by segments");
  storage.provide(direct);
  const bool has_lanes = segmented.action == reduce && ir::depends_on_order(segmented.kind, type);
  const ir::ArrayId lanes = has_lanes ? storage.scratch(DType::float64, {code.number(ir::row_lanes)}) : direct;
  for_each_segment(launcher, segmented, direct, [&](Value number, const Line& line) {
    if (segmented.action == scan) return scan_one_by_one(code, segmented.kind, line);
    if (segmented.action != reduce)
      return code.for_each(code.number(0), line.length,
                           [&](Value k) { code.store(direct, line.at(k), number.as(DType::int32)); });
    const Value total = has_lanes ? total_in_lanes(code, segmented.kind, line, lanes).as(type)
                                  : total_one_by_one(code, segmented.kind, line);
    code.when(number < storage.count_of(result), [&] { code.store(result, number, total); });
  });
  if (!sorts) return;
  ir::Program& program = code.program();
  const ir::ArrayId positions = order_within_segments(launcher, segmented.source, direct);
  const Value position = code.value(program.load(positions, {code.number(0), code.index(0)}));
  const Value start = code.value(program.load(segmented.offsets, {launcher.same_place(direct).as(DType::int64)}));
  launcher.compute(result,
                   segmented.action == sort ? program.load(segmented.source, {position}) : (position - start).expr);
}

}  // namespace weft::fpga
