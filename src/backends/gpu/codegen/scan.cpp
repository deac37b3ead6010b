// Scans and compaction. A line is cut into blocks, one for each thread. The blocks' totals are found, a group scans
// those of each line, and each block is gone through again from the total before it. For sums of floats, the blocks are
// the leaves of ir/reduction.hpp, and their totals are joined in its tree.
#include "backends/gpu/codegen/kernels.hpp"
#include "ir/reduction.hpp"

namespace weft::gpu {
namespace {

constexpr std::int64_t min_block_length = 32;
constexpr std::int64_t max_scan_blocks = 1 << 16;

// The source as [outer, length, inner], with the middle axis cut into segments.
struct Lines {
  Size outer;
  Size length;
  Size inner;
  Size segment;
  bool backwards;
};

// For task `w`: its block's elements are `source[at]` for `count` steps, and its total is `totals[own]`.
constexpr std::string_view block_form = R"(
  const idx column = REMAINDER(inner, w);
  const idx block = REMAINDER(blocks, QUOTIENT(inner, w));
  const idx line = QUOTIENT(blocks, QUOTIENT(inner, w));
  const idx front = REMAINDER(segments, line) * segment;
  const idx rows = MIN(segment, length - front);
  const idx count = MIN(block_length, rows - block * block_length);
  const idx row = backwards ? rows - 1 - block * block_length : block * block_length;
  const idx step = backwards ? -inner : inner;
  const idx own = (line * inner + column) * blocks + block;
  idx at = (QUOTIENT(segments, line) * length + front + row) * inner + column;)";

constexpr std::string_view sweep_form = R"(
  $P total = $first;
  for (idx k = 0; k < count; ++k, at += step) {
    const $P x = ($P)$element;
    $each
  })";

// `$each` sees the running total `v[j]` of the leaf's element `k + j`.
constexpr std::string_view scan_leaf_form = R"(
  f64 total = $identity;
  for (idx k = 0; k < count; k += $group) {
    f64 v[$group];
    for (i32 j = 0; j < $group; ++j) v[j] = k + j < count ? $toTotal(source[at + (k + j) * step]) : $identity;
    for (i32 apart = 1; apart < $group; apart *= 2) {
      for (i32 j = $group - 1; j >= apart; --j) v[j] = f64_add(v[j], v[j - apart]);
    }
    for (i32 j = 0; j < $group; ++j) {
      v[j] = f64_add(v[j], total);
      $each
    }
    total = v[$group - 1];
  })";

// After the tree has been built in place, the total of each whole subtree is at its last leaf.
constexpr std::string_view earlier_leaves_form = R"(
  f64 before = $identity;
  for (idx size = top; size > 0; size /= 2) {
    if (block & size) before = f64_add(before, totals[own - (block & (size - 1)) - 1]);
  })";

// Replaces each total by that of all before it in its line.
constexpr std::string_view totals_form = R"(
  LOCAL $P shares[THREADS];
  const idx share = (blocks + THREADS - 1) / THREADS;
  const idx begin = GROUP * blocks + THREAD * share;
  const idx end = MIN(begin + share, (GROUP + 1) * blocks);
  $P total = $identity;
  for (idx k = begin; k < end; ++k) {
    const $P x = totals[k];
    $addLater
  }
  for (i32 reach = 1; reach < 2 * THREADS; reach *= 2) {
    BARRIER();
    shares[THREAD] = total;
    BARRIER();
    if (THREAD >= reach) {
      const $P x = shares[THREAD - reach];
      $addEarlier
    }
  }
  total = THREAD > 0 ? shares[MAX(THREAD - 1, 0)] : $identity;
  for (idx k = begin; k < end; ++k) {
    const $P x = totals[k];
    totals[k] = total;
    $addLater
  })";

Arguments::Named<Size> numbers_for(const Lines& lines, const Size& segments, const Size& block_length,
                                   const Size& blocks) {
  return {{"length", lines.length},
          {"inner", lines.inner},
          {"segment", lines.segment},
          {"segments", segments},
          {"block_length", block_length},
          {"blocks", blocks},
          {"backwards", lines.backwards ? 1 : 0}};
}

// Runs `each` on every element in order, with `total` of those before it. It must end by joining `x` in.
void sweep(Script& script, ir::ArrayId source, const Lines& lines, const Accumulator& accumulator,
           const std::string& element, const std::string& each, const Arguments::Named<Size>& more) {
  const Size segments = script.hold(ceil_divide(lines.length, lines.segment));
  const Size block_length = script.hold(
      most(ceil_divide(lines.segment, max_scan_blocks), script.schedule.is_serial() ? 4096 : min_block_length));
  const Size blocks = script.hold(ceil_divide(lines.segment, block_length));
  const Size count = lines.outer * segments * lines.inner;
  const ir::ArrayId totals = script.scratch(accumulator.type, count * blocks * (blocks > 1));
  Arguments::Named<Size> numbers = numbers_for(lines, segments, block_length, blocks);
  const auto body = [&](const std::string& first, const std::string& action, std::string_view last) {
    return std::string(block_form) +
           fill(fill(sweep_form, {{"first", first}, {"element", element}, {"each", action}}), accumulator.blanks) +
           "\n" + std::string(last);
  };
  script.when(blocks > 1, [&] {
    script.for_each(count * blocks, {{{"totals", totals}}, {{"source", source}}, numbers},
                    body("$identity", "$addLater", "totals[own] = total;"));
    script.dispatch(count, {{{"totals", totals}}, {}, {{"blocks", blocks}}}, fill(totals_form, accumulator.blanks));
  });
  numbers.insert(numbers.end(), more.begin(), more.end());
  script.for_each(count * blocks, {{{"result", script.result()}}, {{"source", source}, {"totals", totals}}, numbers},
                  body("blocks > 1 ? totals[own] : $identity", each, ""));
}

void sum_in_order(Script& script, ir::ArrayId source, const Lines& lines, std::int64_t group) {
  const Size segments = script.hold(ceil_divide(lines.length, lines.segment));
  const Size blocks = script.hold(ceil_divide(lines.segment, ir::scan_leaf));
  const Size count = lines.outer * segments * lines.inner;
  const ir::ArrayId totals = script.scratch(DType::float64, count * blocks * (blocks > 1));
  Arguments::Named<Size> numbers = numbers_for(lines, segments, ir::scan_leaf, blocks);
  const Blanks blanks = Accumulator(script, ir::Reduction::sum, script.type(source)).blanks;
  const auto leaf = [&](const std::string& each) {
    return fill(fill(scan_leaf_form, {{"group", std::to_string(group)}, {"each", each}}), blanks);
  };
  const Size width = script.hold(1);
  script.when(blocks > 1, [&] {
    script.for_each(count * blocks, {{{"totals", totals}}, {{"source", source}}, numbers},
                    std::string(block_form) + leaf("") + "\ntotals[own] = total;");
  });
  script.repeat_while(2 * width < blocks, [&] {
    script.for_each(count * (blocks / (2 * width)), {{{"totals", totals}}, {}, {{"blocks", blocks}, {"width", width}}},
                    R"(const idx pairs = blocks / (2 * width);
                       const idx last = w / pairs * blocks + (w % pairs + 1) * 2 * width - 1;
                       totals[last] = f64_add(totals[last], totals[last - width]);)");
    script.set(width, 2 * width);
  });
  numbers.emplace_back("top", width);
  script.for_each(count * blocks, {{{"result", script.result()}}, {{"source", source}, {"totals", totals}}, numbers},
                  std::string(block_form) + fill(earlier_leaves_form, blanks) +
                      leaf("if (k + j < count) result[at + (k + j) * step] = $toResult(f64_add(before, v[j]));"));
}

}  // namespace

void write(const ir::Scan& scan, Script& script) {
  const Size length = script.count(scan.source, scan.axis, scan.axis + 1);
  const Lines lines{script.count(scan.source, 0, scan.axis), length,
                    script.count(scan.source, scan.axis + 1, script.rank(scan.source)),
                    script.hold(most(least(script.size(scan.segment), length), 1)), scan.backwards};
  if (ir::depends_on_order(scan.kind, script.type(scan.source))) {
    const bool is_innermost = ir::is_innermost(script.program.graph, script.program[scan.source].shape, scan.axis + 1);
    return sum_in_order(script, scan.source, lines, is_innermost ? ir::scan_group : 1);
  }
  sweep(script, scan.source, lines, Accumulator(script, scan.kind, script.type(scan.source)), "source[at]",
        "$addLater\nresult[at] = total;", {});
}

void write(const ir::Compact& compact, Script& script) {
  const Size length = script.count(compact.mask);
  sweep(script, compact.mask, {1, length, 1, most(length, 1), false},
        Accumulator(script, ir::Reduction::sum, DType::int64), "(source[at] != 0)",
        "if (x != 0 && total < (u64)room) result[total] = at;\n$addLater", {{"room", script.count(script.result())}});
}

}  // namespace weft::gpu
