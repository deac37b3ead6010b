// Reductions and scatters. A task reduces one range of elements with a team of threads, which ends with a tree: in
// local memory, and within a warp by shuffles. A long reduction is a task for each block, and then a task over the
// blocks. For a sum or product of floats, the blocks are the leaves of ir/reduction.hpp, a team is its lanes, and
// further launches join the leaves pairwise.
#include "backends/gpu/codegen/addressing.hpp"
#include "backends/gpu/codegen/kernels.hpp"
#include "backends/gpu/codegen/operators.hpp"
#include "backends/gpu/codegen/sort.hpp"
#include "backends/gpu/codegen/values.hpp"
#include "ir/reduction.hpp"

namespace weft::gpu {
namespace {

using ir::Reduction;

constexpr std::int64_t max_reduce_blocks = 1024;
constexpr std::int64_t max_column_team = 8;

// `$range` sets `begin` and `end` from `output` and `block`. `$element` sets `x` and `at`, its position, from `k`.
// Where the elements of a range are not neighbours in memory, neighbouring threads are in different teams.
constexpr std::string_view teams_form = R"(
  LOCAL $P totals[THREADS];
  LOCAL idx places[$placeCount];
  const i32 teams = THREADS / (i32)team;
  const i32 apart = by_column ? teams : 1;
  const i32 member = THREAD / apart % (i32)team;
  const idx task = GROUP * teams + (by_column ? THREAD % teams : THREAD / (i32)team);
  const idx output = REMAINDER(outputs, task);
  const idx block = QUOTIENT(outputs, task);
  $P total = $identity;
  idx place = $nowhere;
  if (block < blocks) {
    idx begin, end;
    $range
    for (idx k = begin + member; k < end; k += team) {
      $P x;
      idx at = k;
      $element
      $join
    }
  }
  for (i32 reach = (i32)team / 2; reach > 0; reach /= 2) {
    const i32 other = (THREAD + reach * apart) % THREADS;
    $P x;
    idx at = 0;
    if (2 * reach * apart <= WARP) {
      x = SHUFFLE(total, other);
      if ($hasPlaces) at = SHUFFLE(place, other);
    } else {
      totals[THREAD] = total;
      if ($hasPlaces) places[THREAD] = place;
      BARRIER();
      x = totals[other];
      if ($hasPlaces) at = places[other];
      BARRIER();
    }
    if (member < reach) {
      $join
    }
  }
  if (member == 0 && block < blocks) {
    $store
  })";

struct Tasks {
  Size outputs;
  Size blocks;
  Size team;
  Size by_column;
};

void run_teams(Script& script, Reduction kind, const Accumulator& accumulator, const Tasks& tasks, Arguments arguments,
               const Blanks& parts) {
  Blanks blanks = accumulator.blanks;
  blanks.insert({{"hasPlaces", ir::gives_position(kind) ? "true" : "false"},
                 {"placeCount", ir::gives_position(kind) ? "THREADS" : "1"},
                 {"nowhere", "(idx)(~(uidx)0 >> 1)"}});
  arguments.numbers.insert(
      arguments.numbers.end(),
      {{"outputs", tasks.outputs}, {"blocks", tasks.blocks}, {"team", tasks.team}, {"by_column", tasks.by_column}});
  script.dispatch(ceil_divide(tasks.outputs * tasks.blocks * tasks.team, script.schedule.threads), arguments,
                  fill(fill(teams_form, parts), blanks));
}

// A power of two that leaves each member a few elements.
Size team_for(Script& script, const Size& length, const Size& limit) {
  const Size team = script.hold(1);
  script.repeat_while((team < least(limit, script.schedule.threads)) * (8 * team < length),
                      [&] { script.set(team, 2 * team); });
  return team;
}

// Element k of the reduced axes, for an output.
std::string print_element(Script& script, const ir::Reduce& reduce, DType held, Arguments& arguments) {
  const compiler::Stage& stage = script.kernel.stages.back();
  Text text;
  text.line("idx kept = output, removed = k;");
  for (int axis = static_cast<int>(stage.shape.size()); axis-- > 0;) {
    const bool is_removed = axis >= reduce.first_axis && axis < reduce.end_axis;
    const bool is_outermost = axis == (is_removed ? reduce.first_axis : reduce.first_axis > 0 ? 0 : reduce.end_axis);
    text.line(fmt::runtime(is_outermost ? "const idx at{0} = {1};"
                                        : "const idx at{0} = REMAINDER(e{0}, {1});\n{1} = QUOTIENT(e{0}, {1});"),
              axis, is_removed ? "removed" : "kept");
    if (!is_outermost) arguments.numbers.emplace_back(fmt::format("e{}", axis), script.size(stage.shape[axis]));
  }
  const std::vector<ir::Expr> value =
      Addressing(script.program, script.kernel, {}).flatten(stage, script.for_device(stage.values), false);
  print_values(text,
               {.graph = script.program.graph, .dialect = script.dialect, .narrowing = {script.program, value, {}}},
               value, [&](std::span<const std::string> names) {
                 text.line("x = {}({});", converter(script.type(reduce.source), held), names[0]);
               });
  script.pass_operands(value, arguments);
  return text.str();
}

constexpr std::string_view leaf_range = R"(begin = QUOTIENT(leaves, block) * row + REMAINDER(leaves, block) * leaf;
  end = MIN(begin + leaf, (QUOTIENT(leaves, block) + 1) * row);)";

// One thread does all the lanes of a leaf.
constexpr std::string_view leaf_form = R"(
  const idx output = REMAINDER(outputs, w);
  const idx block = QUOTIENT(outputs, w);
  idx begin, end;
  $range
  f64 lanes[$lanes];
  for (i32 lane = 0; lane < $lanes; ++lane) lanes[lane] = $identity;
  for (idx first = begin; first < end; first += $lanes) {
    for (i32 lane = 0; lane < $lanes && first + lane < end; ++lane) {
      const idx k = first + lane;
      f64 x;
      $element
      lanes[lane] = $op(lanes[lane], x);
    }
  }
  for (i32 apart = $lanes / 2; apart > 0; apart /= 2) {
    for (i32 lane = 0; lane < apart; ++lane) lanes[lane] = $op(lanes[lane], lanes[lane + apart]);
  }
  const f64 total = lanes[0];
  const idx task = w;
  (void)block, (void)task;
  $store)";

// The totals are [lines, length, stride]. A thread joins up to 16 of a line that are `width` apart, into the first.
constexpr std::int64_t totals_per_thread = 16;
constexpr std::string_view pairwise_form = R"(
  const idx first = w / outputs % runs * 16 * width;
  const idx at = (w / outputs / runs * length + first) * stride + w % outputs;
  for (idx apart = width; apart < 16 * width; apart *= 2) {
    for (idx k = 0; k < 16 * width && first + k + apart < length; k += 2 * apart)
      partials[at + k * stride] = $op(partials[at + k * stride], partials[at + (k + apart) * stride]);
  })";

// As `ir::leaves_of`, in the host's arithmetic.
struct LeafSizes {
  Size row;                   // The elements of the leaves' axis and those after it.
  Size leaf;                  // In elements.
  Size leaves;                // In a row.
  std::vector<Size> lengths;  // The totals to join along each removed axis, from the last.
};

LeafSizes leaf_sizes(const ir::Reduce& reduce, std::int64_t capacity, Script& script) {
  const Size group = script.hold(1);
  const Size row = script.hold(1);
  const Size fits = script.hold(1);  // Whether the axes so far fit in one leaf.
  std::vector<Size> lengths;
  for (int axis = reduce.end_axis; axis-- > ir::outermost_axis(script.program, reduce);) {
    const Size extent = script.count(reduce.source, axis, axis + 1);
    lengths.push_back(script.hold(choose(fits, 1, extent)));
    script.when(fits, [&] {
      script.set(group, most(row, 1));
      script.set(row, row * extent);
      script.set(fits, row < capacity + 1);
    });
  }
  const Size leaf = script.hold(group);
  script.repeat_while(2 * leaf < capacity + 1, [&] { script.set(leaf, 2 * leaf); });
  const Size leaves = script.hold(ceil_divide(row, leaf));
  lengths.insert(lengths.begin(), leaves);
  return {row, leaf, leaves, lengths};
}

void write_in_order(const ir::Reduce& reduce, const Size& outputs, Script& script) {
  const bool is_row = ir::is_innermost(script.program.graph, script.program[reduce.source].shape, reduce.end_axis);
  const LeafSizes sizes = leaf_sizes(reduce, is_row ? ir::row_leaf : ir::column_leaf, script);
  const Size blocks =
      script.hold(script.count(reduce.source, reduce.first_axis, reduce.end_axis) / most(sizes.row, 1) * sizes.leaves);
  const Accumulator accumulator(script.dialect, reduce.kind, script.type(reduce.source), script.type(script.result()));
  Blanks blanks = accumulator.blanks;
  blanks.insert({{"op", reduce.kind == Reduction::sum ? "f64_add" : "f64_mul"},
                 {"lanes", std::to_string(is_row ? ir::row_lanes : 1)}});

  const ir::ArrayId partials = script.scratch(DType::float64, outputs * blocks);
  Arguments arguments{
      {{"partials", partials}}, {}, {{"row", sizes.row}, {"leaf", sizes.leaf}, {"leaves", sizes.leaves}}};
  const Blanks parts{{"range", std::string(leaf_range)},
                     {"element", print_element(script, reduce, accumulator.type, arguments)},
                     {"store", "partials[task] = total;"}};
  if (is_row && script.schedule.threads >= ir::row_lanes) {
    run_teams(script, reduce.kind, accumulator, {outputs, blocks, ir::row_lanes, 0}, arguments, parts);
  } else {
    arguments.numbers.emplace_back("outputs", outputs);
    script.for_each(outputs * blocks, arguments, fill(fill(leaf_form, parts), blanks));
  }

  const Size stride = script.hold(outputs);
  const Size lines = script.hold(blocks);
  for (const Size& length : sizes.lengths) {
    const Size width = script.hold(1);
    script.set(lines, lines / most(length, 1));
    script.repeat_while(width < length, [&] {
      const Size runs = ceil_divide(length, totals_per_thread * width);
      script.for_each(
          lines * runs * outputs,
          {{{"partials", partials}},
           {},
           {{"outputs", outputs}, {"runs", runs}, {"width", width}, {"length", length}, {"stride", stride}}},
          fill(pairwise_form, blanks));
      script.set(width, totals_per_thread * width);
    });
    script.set(stride, stride * length);
  }
  script.for_each(outputs, {{{"result", script.result()}}, {{"partials", partials}}, {{"blocks", blocks}}},
                  fill("result[w] = $toResult(blocks > 0 ? partials[w] : $identity);", blanks));
}

}  // namespace

Accumulator::Accumulator(const Dialect& dialect, Reduction kind, DType element, DType result) : type(element) {
  const ir::Op op = ir::operation_of(kind);
  const std::string beats = op == ir::Op::minimum ? "<" : ">";
  std::string in_order = fmt::format("(b {}= a || b != b ? b : a)", beats);
  // The reciprocal tells the two zeros apart.
  std::string join =
      is_float(element)
          ? fmt::format("if (x {0} total || x != x || (x == 0 && total == 0 && 1 / x {0} 0)) total = x;", beats)
          : fmt::format("if (x {} total) total = x;", beats);
  if (op == ir::Op::add || op == ir::Op::mul) {
    type = is_float(element) ? DType::float64 : DType::uint64;
    const std::string_view form = is_float(element)   ? op == ir::Op::add ? "f64_add({}, {})" : "f64_mul({}, {})"
                                  : op == ir::Op::add ? "({} + {})"
                                                      : "({} * {})";
    in_order = fmt::format(fmt::runtime(form), "a", "b");
    join = "total = " + fmt::format(fmt::runtime(form), "total", "x") + ";";
  } else if (ir::gives_position(kind)) {
    join = fill(R"(if (x != x ? total == total || at < place : x $beats total || (x == total && at < place)) {
                     total = x;
                     place = at;
                   })",
                {{"beats", beats}});
  }
  blanks = {{"P", stored_type_name(type)},
            {"identity", literal(dialect, type, ir::identity_of(kind, type))},
            {"toTotal", converter(element, type)},
            {"toResult", is_float(result) ? converter(type, result) : ""},
            {"join", join},
            {"inOrder", in_order}};
}

void write(const ir::Reduce& reduce, Script& script) {
  const Accumulator accumulator(script.dialect, reduce.kind, script.type(reduce.source), script.type(script.result()));
  const bool has_places = ir::gives_position(reduce.kind);
  const Size outputs = script.hold(script.count(script.result(), 0, script.rank(script.result())));
  if (ir::depends_on_order(reduce.kind, script.type(reduce.source))) return write_in_order(reduce, outputs, script);
  const Size length = script.hold(script.count(reduce.source, reduce.first_axis, reduce.end_axis));
  const ir::Shape after(script.program[reduce.source].shape.begin() + reduce.end_axis,
                        script.program[reduce.source].shape.end());
  const Size by_column = compiler::long_axes(script.program.graph, after) != 0 ? 1 : 0;
  const Size team = team_for(script, length, choose(by_column, max_column_team, script.schedule.threads));
  const Size blocks = script.hold(most(least(length / most(32 * team, 1024), max_reduce_blocks), 1));

  const ir::ArrayId partials = script.scratch(accumulator.type, outputs * blocks);
  const ir::ArrayId places = script.scratch(DType::int64, has_places ? outputs * blocks : 0);
  Arguments arguments{
      {{"partials", partials}, {"found", places}}, {}, {{"length", length}, {"share", ceil_divide(length, blocks)}}};
  const std::string element = print_element(script, reduce, accumulator.type, arguments);
  run_teams(script, reduce.kind, accumulator, {outputs, blocks, team, by_column}, arguments,
            {{"range", "begin = block * share;\nend = MIN(begin + share, length);"},
             {"element", element},
             {"store", "partials[task] = total;\nif ($hasPlaces) found[task] = place;"}});

  run_teams(script, reduce.kind, accumulator, {outputs, 1, team_for(script, blocks, script.schedule.threads), 1},
            {{{"result", script.result()}}, {{"partials", partials}, {"found", places}}, {{"length", blocks}}},
            {{"range", "begin = 0;\nend = length;"},
             {"element", "x = partials[k * outputs + output];\nif ($hasPlaces) at = found[k * outputs + output];"},
             {"store", has_places ? "result[output] = place == $nowhere ? 0 : place;" : "result[output] = total;"}});
}

void reduce_segments(const ir::Segmented& segmented, Script& script) {
  const DType type = script.type(segmented.source);
  const Accumulator accumulator(script.dialect, segmented.kind, type, script.type(script.result()));
  const Size outputs = script.hold(most(least(script.count(script.result()), script.count(segmented.offsets) - 1), 0));
  Arguments arguments{{{"result", script.result()}},
                      {{"source", segmented.source}, {"offsets", segmented.offsets}},
                      {{"length", script.count(segmented.source)}}};
  Blanks parts{
      {"range", std::string(segment_range)},
      {"element", "x = $toTotal(source[k]);"},
      {"store", ir::gives_position(segmented.kind) ? "result[output] = place == $nowhere ? 0 : place - offsets[output];"
                                                   : "result[output] = $toResult(total);"}};
  if (script.schedule.threads >= ir::row_lanes || !ir::depends_on_order(segmented.kind, type)) {
    const Size team = std::min<std::int64_t>(script.schedule.threads, ir::row_lanes);
    return run_teams(script, segmented.kind, accumulator, {outputs, 1, team, 0}, arguments, parts);
  }
  parts.insert(
      {{"op", segmented.kind == Reduction::sum ? "f64_add" : "f64_mul"}, {"lanes", std::to_string(ir::row_lanes)}});
  arguments.numbers.emplace_back("outputs", outputs);
  script.for_each(outputs, arguments, fill(fill(leaf_form, parts), accumulator.blanks));
}

// With the positions sorted, each bin is a range. Atomics would leave the order of a sum to chance.
void write(const ir::Scatter& scatter, Script& script) {
  if (write_with_atomics(scatter, script)) return;
  const Size bins = script.count(scatter.base);
  const Sorted sorted = sort_positions(script, scatter.positions, script.count(scatter.positions), bins);
  const Size length = script.count(scatter.values);
  run_teams(script, scatter.kind,
            Accumulator(script.dialect, scatter.kind, script.type(scatter.base), script.type(scatter.base)),
            {bins, 1, team_for(script, length / bins, script.schedule.threads), 0},
            {{{"result", script.result()}},
             {{"base", scatter.base}, {"values", scatter.values}, {"bins", sorted.values}, {"order", sorted.positions}},
             {{"length", length}}},
            {{"range", R"(for (i32 side = 0; side < 2; ++side) {
                            idx low = 0, high = length;
                            while (low < high) {
                              const idx middle = (low + high) / 2;
                              if ((idx)bins[middle] < output + side) low = middle + 1; else high = middle;
                            }
                            if (side == 0) begin = low; else end = low;
                          })"},
             {"element", "x = $toTotal(values[order[k]]);"},
             {"store", "const $P x = $toTotal(base[output]);\n$join\nresult[output] = $toResult(total);"}});
}

}  // namespace weft::gpu
