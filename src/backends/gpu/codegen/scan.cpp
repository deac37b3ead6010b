// Scans and compaction. A line is cut into blocks, whose totals are joined in the tree of ir/reduction.hpp. The tree is
// built in place, so that each whole subtree's total is at its last block, and a block adds those that come before it.
//
// A group takes a block of a long row, and otherwise a thread takes one. As a rule there are three steps: the totals,
// the tree, and the blocks again. Where groups can wait for each other, one pass does all, as in Merrill and Garland's
// look-back; but it looks back at subtrees, so the order is fixed.
#include "backends/gpu/codegen/kernels.hpp"
#include "ir/reduction.hpp"

namespace weft::gpu {
namespace {

constexpr std::int64_t threads_per_leaf = ir::scan_leaf / ir::scan_group;
constexpr std::int64_t serial_block_length = 4096;
constexpr std::int64_t nodes_per_thread = 16;

// The source as [outer, length, inner], with the middle axis cut into segments.
struct Lines {
  Size outer;
  Size length;
  Size inner;
  Size segment;
  bool backwards;
  bool are_rows;  // Whether `inner` is always 1.
};

struct Scanning {
  ir::ArrayId source;
  ir::ArrayId result;
  ir::Reduction kind;
  DType element_type;
  std::string element = "$toTotal(source[place])";
  std::string store = "result[place] = $toResult(running);";
  Arguments::Named<Size> numbers{};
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
  const idx at = (QUOTIENT(segments, line) * length + front + row) * inner + column;
  $P before = $identity, total = $identity, v[$few];)";

// These two are for the few elements from number `k` on.
constexpr std::string_view load_form = R"(
  for (i32 j = 0; j < $few; ++j) {
    const idx place = at + (k + j) * step;
    v[j] = k + j < count ? ($P)$element : $identity;
  }
  for (i32 apart = 1; apart < $few; apart *= 2) {
    for (i32 j = $few - 1; j >= apart; --j) v[j] = JOIN(v[j - apart], v[j]);
  })";

constexpr std::string_view store_form = R"(
  for (i32 j = 0; j < $few; ++j) {
    const idx place = at + (k + j) * step;
    const $P running = JOIN(before, v[j]);
    if (k + j < count) {
      $store
    }
  })";

constexpr std::string_view thread_form = R"(
  $block
  for (i32 bit = (i32)levels - 1; bit >= 0; --bit) {
    if (block >> bit & 1) before = JOIN(before, totals[own - (block & (((idx)1 << bit) - 1)) - 1]);
  }
  for (idx k = 0; k < count; k += $few) {
    $load
    for (i32 j = 0; j < $few; ++j) v[j] = JOIN(total, v[j]);
    total = v[$few - 1];
    $each
  })";

// Ends with the tree of the block's leaves in `leaves`, for thread 0.
constexpr std::string_view group_form = R"(
  LOCAL $P parts[THREADS];
  LOCAL $P leaves[$leaves];
  $block
  const idx k = THREAD * $few;
  const i32 leaf = THREAD / $perLeaf;
  $load
  parts[THREAD] = v[$few - 1];
  BARRIER();
  for (i32 part = leaf * $perLeaf; part < THREAD; ++part) total = JOIN(total, parts[part]);
  for (i32 j = 0; j < $few; ++j) v[j] = JOIN(total, v[j]);
  if (THREAD % $perLeaf == $perLeaf - 1) leaves[leaf] = v[$few - 1];
  BARRIER();
  for (i32 apart = 1; THREAD == 0 && apart < $leaves; apart *= 2) {
    for (i32 last = 2 * apart - 1; last < $leaves; last += 2 * apart) leaves[last] = JOIN(leaves[last - apart], leaves[last]);
  })";

// The last threads fetch the earlier subtrees, since the first may be waiting for its own.
constexpr std::string_view group_end_form = R"(
  LOCAL $P earlier[32];
  for (i32 bit = THREADS - 1 - THREAD; bit < levels; bit += THREADS) {
    if ((block >> bit & 1) == 0) continue;
    const idx other = own - (block & (((idx)1 << bit) - 1)) - 1;
    $fetch
  }
  BARRIER();
  for (i32 bit = (i32)levels - 1; bit >= 0; --bit) {
    if (block >> bit & 1) before = JOIN(before, earlier[bit]);
  }
  for (i32 size = $leaves / 2; size > 0; size /= 2) {
    if (leaf & size) before = JOIN(before, leaves[leaf - (leaf & (size - 1)) - 1]);
  }
  $each)";

// Blocks are dealt out as groups begin, so a group waits only for those that are running or done.
constexpr std::string_view ticket_form = R"(
  LOCAL u32 ticket;
  if (THREAD == 0) ticket = ATOMIC_ADD(flags[tasks], 1U);
  BARRIER();
  const idx w = (idx)ticket;)";

constexpr std::string_view publish_form = R"(
  if (THREAD == 0) {
    $P subtree = leaves[$leaves - 1];
    for (idx size = 1; block & size; size *= 2) {
      AWAIT(flags[own - size]);
      const $P left = FRESH($P, totals[own - size]);
      subtree = JOIN(left, subtree);
    }
    totals[own] = subtree;
    PUBLISH(flags[own]);
  })";

// A thread builds the levels above some subtrees of `width` blocks each.
constexpr std::string_view tree_form = R"(
  const idx line = QUOTIENT(runs, w) * blocks;
  const idx first = REMAINDER(runs, w) * $nodes * width;
  for (idx apart = width; apart < $nodes * width; apart *= 2) {
    for (idx last = first + 2 * apart - 1; last < MIN(first + $nodes * width, blocks); last += 2 * apart)
      totals[line + last] = JOIN(totals[line + last - apart], totals[line + last]);
  })";

class ScanWriter {
 public:
  ScanWriter(Script& script, const Scanning& scanning, const Lines& lines, bool by_groups)
      : script_(script),
        scanning_(scanning),
        accumulator_(script.dialect, scanning.kind, scanning.element_type, script.type(scanning.result)),
        by_groups_(by_groups),
        segments_(script.hold(ceil_divide(lines.length, lines.segment))),
        blocks_(script.hold(ceil_divide(lines.segment, block_length()))),
        lines_(script.hold(lines.outer * segments_ * lines.inner)),
        totals_(script.scratch(accumulator_.type, lines_ * blocks_ * (by_groups ? 1 : blocks_ > 1))),
        few_(by_groups || (lines.are_rows && is_ordered()) ? ir::scan_group : 1),
        numbers_{{"length", lines.length},
                 {"inner", lines.inner},
                 {"segment", lines.segment},
                 {"segments", segments_},
                 {"block_length", block_length()},
                 {"blocks", blocks_},
                 {"backwards", lines.backwards ? 1 : 0}} {
    numbers_.insert(numbers_.end(), scanning.numbers.begin(), scanning.numbers.end());
  }

  void write() {
    const Size levels = script_.hold(0);
    const Size width = script_.hold(1);
    script_.repeat_while(width < blocks_, [&] {
      script_.set(levels, levels + 1);
      script_.set(width, 2 * width);
    });
    Arguments last{{{"result", scanning_.result}}, {{"source", scanning_.source}}, numbers_};
    last.numbers.emplace_back("levels", levels);
    if (by_groups_ && script_.dialect.groups_can_wait) return write_one_pass(last);

    script_.when(blocks_ > 1, [&] {
      Arguments first{{{"totals", totals_}}, {{"source", scanning_.source}}, numbers_};
      first.numbers.emplace_back("levels", 0);
      run(first,
          by_groups_ ? "$group\nif (THREAD == 0) totals[own] = leaves[$leaves - 1];" : "$thread\ntotals[own] = total;",
          {{"each", ""}});
      write_tree();
    });
    last.read.emplace_back("totals", totals_);
    run(last, by_groups_ ? "$group\n$groupEnd" : "$thread",
        {{"each", std::string(store_form)}, {"fetch", "earlier[bit] = totals[other];"}});
  }

 private:
  bool is_ordered() const { return ir::depends_on_order(scanning_.kind, scanning_.element_type); }

  std::int64_t block_length() const {
    if (by_groups_) return script_.schedule.threads * ir::scan_group;
    return script_.schedule.is_serial() && !is_ordered() ? serial_block_length : ir::scan_leaf;
  }

  std::string text_of(std::string_view form, const Blanks& parts) const {
    std::string text = fill(form, {{"thread", std::string(thread_form)},
                                   {"group", std::string(group_form)},
                                   {"groupEnd", std::string(group_end_form)}});
    text = fill(fill(text, parts), {{"block", std::string(block_form)}, {"load", std::string(load_form)}});
    text = fill(text, {{"element", scanning_.element},
                       {"store", scanning_.store},
                       {"few", std::to_string(few_)},
                       {"nodes", std::to_string(nodes_per_thread)},
                       {"perLeaf", std::to_string(threads_per_leaf)},
                       {"leaves", std::to_string(script_.schedule.threads / threads_per_leaf)}});
    return fill("#define JOIN(a, b) $inOrder\n" + text + "\n#undef JOIN", accumulator_.blanks);
  }

  void run(const Arguments& arguments, std::string_view form, const Blanks& parts) {
    if (!by_groups_) return script_.for_each(lines_ * blocks_, arguments, text_of(form, parts));
    script_.dispatch(lines_ * blocks_, arguments, "const idx w = GROUP;\n" + text_of(form, parts));
  }

  void write_tree() {
    const Size width = script_.hold(1);
    script_.repeat_while(2 * width < blocks_, [&] {
      const Size runs = ceil_divide(blocks_, nodes_per_thread * width);
      script_.for_each(lines_ * runs,
                       {{{"totals", totals_}}, {}, {{"blocks", blocks_}, {"width", width}, {"runs", runs}}},
                       text_of(tree_form, {}));
      script_.set(width, nodes_per_thread * width);
    });
  }

  void write_one_pass(Arguments arguments) {
    const Size tasks = lines_ * blocks_;
    const ir::ArrayId flags = script_.scratch(DType::uint32, tasks + 1);
    write_zeros(script_, flags, tasks + 1);
    arguments.written.insert(arguments.written.end(), {{"totals", totals_}, {"flags", flags}});
    arguments.numbers.emplace_back("tasks", tasks);
    script_.dispatch(tasks, arguments,
                     text_of(fmt::format("{}\n$group{}\n$groupEnd", ticket_form, publish_form),
                             {{"each", std::string(store_form)},
                              {"fetch", "AWAIT(flags[other]);\nearlier[bit] = FRESH($P, totals[other]);"}}));
  }

  Script& script_;
  const Scanning& scanning_;
  Accumulator accumulator_;
  bool by_groups_;
  Size segments_;
  Size blocks_;
  Size lines_;
  ir::ArrayId totals_;
  std::int64_t few_;  // The elements that a thread scans at once.
  Arguments::Named<Size> numbers_;
};

void write_scan(Script& script, const Scanning& scanning, const Lines& lines) {
  if (!lines.are_rows || script.schedule.threads < threads_per_leaf)
    return ScanWriter(script, scanning, lines, false).write();
  const Size is_long = lines.segment > 2 * std::int64_t{script.schedule.threads};
  script.when(is_long, [&] { ScanWriter(script, scanning, lines, true).write(); });
  script.when(1 - is_long, [&] { ScanWriter(script, scanning, lines, false).write(); });
}

}  // namespace

void write(const ir::Scan& scan, Script& script) {
  const Size length = script.count(scan.source, scan.axis, scan.axis + 1);
  write_scan(script, {scan.source, script.result(), scan.kind, script.type(scan.source)},
             {script.count(scan.source, 0, scan.axis), length,
              script.count(scan.source, scan.axis + 1, script.rank(scan.source)),
              script.hold(most(least(script.size(scan.segment), length), 1)), scan.backwards,
              ir::is_innermost(script.program.graph, script.program[scan.source].shape, scan.axis + 1)});
}

void write(const ir::Compact& compact, Script& script) {
  const Size length = script.count(compact.mask);
  write_scan(script,
             {compact.mask,
              script.result(),
              ir::Reduction::sum,
              DType::int64,
              "(source[place] != 0)",
              "if (source[place] != 0 && running <= (u64)room) result[running - 1] = place;",
              {{"room", script.count(script.result())}}},
             {1, length, 1, most(length, 1), false, true});
}

void sum_rows(Script& script, ir::ArrayId source, ir::ArrayId result, const Size& rows, const Size& length) {
  const Scanning scanning{source, result, ir::Reduction::sum, script.type(source)};
  const bool by_groups = script.schedule.threads >= threads_per_leaf;
  ScanWriter(script, scanning, {rows, length, 1, most(length, 1), false, true}, by_groups).write();
}

}  // namespace weft::gpu
