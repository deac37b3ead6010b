// A kernel of Maps. Neighbouring threads take neighbouring elements, so their reads and writes coalesce.
//
// With one stage, all the threads are spread over the whole array. With more, each group takes a tile, and goes through
// the stages with a barrier after each.
#include <algorithm>
#include <ranges>

#include "backends/gpu/codegen/addressing.hpp"
#include "backends/gpu/codegen/kernels.hpp"
#include "backends/gpu/codegen/operators.hpp"
#include "backends/gpu/codegen/values.hpp"
#include "compiler/halo.hpp"
#include "compiler/measure.hpp"
#include "ir/index/polynomial.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::gpu {
namespace {

using compiler::Stage;
using ir::AxisSet;
using ir::Expr;

constexpr std::int64_t max_unrolled_copies = 64;
constexpr std::int64_t max_unrolled_size = 2000;
// In a tile, a thread computes so many rows at once, which share their reads and their addresses.
constexpr int rows_per_thread = 4;
constexpr std::size_t last_place_index = 2 * ir::max_rank;

// The smallest tile that the planner assumed, doubled along its two innermost axes while it fits in local memory.
ir::Point choose_tile(const Script& script) {
  const ir::Graph& graph = script.program.graph;
  const AxisSet tiled = compiler::long_axes(graph, script.kernel.stages.back().shape);
  const int inner = compiler::innermost(tiled);
  const int outer = std::popcount(tiled) > 1 ? compiler::innermost(tiled & ~ir::axis_bit(inner)) : inner;
  ir::Point tile = compiler::least_tile(tiled);
  for (int round = 0; round < (script.schedule.is_serial() ? 4 : 1) && tiled != 0; ++round) {
    ir::Point larger = tile;
    larger[round == 0 ? outer : inner] *= 2;
    if (compiler::local_bytes(script.program, script.kernel, larger) <= script.schedule.local_bytes) tile = larger;
  }
  return tile;
}

// The device function being generated, to which all of a kernel's stages add code.
struct Function {
  Script& script;
  Addressing addressing;
  LocalMemory sharing;
  Text body{};
  std::vector<Expr> printed{};

  bool is_tiled() const { return script.kernel.stages.size() > 1; }

  // `use` gets the names of the values, and then those of the offsets.
  void print(std::vector<Expr> values, std::span<const Expr> offsets, const ThreadElements& places, bool may_share,
             const std::function<void(std::span<const std::string>)>& use) {
    const Printing printing{script.program.graph,
                            script.dialect,
                            places,
                            may_share ? &sharing : nullptr,
                            {},
                            {script.program, values, offsets}};
    values.insert(values.end(), offsets.begin(), offsets.end());
    printed.insert(printed.end(), values.begin(), values.end());
    print_values(body, printing, values, use);
  }
};

// A thread takes one item at a time. An item is `elements_per_thread_` positions ("places") on the lane axis, every
// position on the unrolled axes, a few rows along the block axis, and one position on each other axis. In the generated
// code, `e2` is the region's extent along axis 2, and `c2` is the item's position in it.
class StageWriter {
 public:
  StageWriter(Function& function, const Stage& stage)
      : function_(function),
        text_(function.body),
        graph_(function.script.program.graph),
        stage_(stage),
        values_(function.script.for_device(stage.values)),
        is_last_(&stage == &function.script.kernel.stages.back()),
        lane_(compiler::innermost(compiler::long_axes(graph_, stage.shape))),
        unrolled_(choose_unrolled()),
        elements_per_thread_(choose_elements_per_thread()),
        block_axis_(choose_block_axis()) {}

  /// For a kernel of one stage: spreads the threads over the whole array, and returns the number of groups.
  Size write_spread(Arguments& arguments) {
    Size total = 1;
    for (const int axis : axes()) {
      const Size extent = function_.script.size(stage_.shape[axis]);
      arguments.numbers.emplace_back(fmt::format("e{}", axis), extent);
      const Size items = ceil_divide(extent, step_along(axis));
      if (step_along(axis) > 1) arguments.numbers.emplace_back("runs", items);
      total = total * items;
    }
    arguments.numbers.emplace_back("total", total);
    // A thread past the end repeats the last item, since it may have barriers to reach.
    text_.add(
        "const bool is_live = GROUP * THREADS + THREAD < total;\nidx rest = MIN(GROUP * THREADS + THREAD, total - 1);");
    write_item("idx");
    return ceil_divide(total, function_.script.schedule.threads);
  }

  void write_tile() {
    const ir::Point box = function_.addressing.box_of(stage_);
    std::int64_t total = 1;
    text_.open("");
    for (const int axis : axes()) {
      text_.line("const i32 e{} = {};", axis, box[axis]);
      const std::int64_t items = (box[axis] + step_along(axis) - 1) / step_along(axis);
      if (step_along(axis) > 1) text_.line("const i32 runs = {};", items);
      total *= items;
    }
    text_.open("for (i32 item = THREAD; item < {}; item += THREADS)", total);
    text_.line("i32 rest = item;");
    write_item("i32");
    text_.add(is_last_ ? "}\n}" : "}\n}\nBARRIER();");
  }

 private:
  bool is_serial() const { return function_.script.schedule.is_serial(); }
  bool is_long(int axis) const { return stage_.halo[axis].tile_axis != compiler::Window::no_axis; }

  // The positions of one item. It has several along at most one axis that is not unrolled.
  int step_along(int axis) const {
    return axis == lane_ ? elements_per_thread_ : axis == block_axis_ ? rows_per_thread : 1;
  }

  std::vector<int> axes() const {
    std::vector<int> list;
    for (int axis = 0; axis < std::ssize(stage_.shape); ++axis) {
      if ((unrolled_ & ir::axis_bit(axis)) == 0) list.push_back(axis);
    }
    return list;
  }

  // Short axes are unrolled, since their positions often share most of their work, unless a loop depends on the axis.
  AxisSet choose_unrolled() const {
    AxisSet looped = 0;
    for (const Expr loop : ir::find_all(graph_, stage_.values, ir::Op::loop)) looped |= graph_[loop].axes;
    const std::vector<Expr> nodes = ir::post_order(graph_, stage_.values);
    AxisSet unrolled = 0;
    std::int64_t copies = 1;
    for (int axis = static_cast<int>(stage_.shape.size()); axis-- > 0;) {
      const std::int64_t extent = graph_.as_integer(stage_.shape[axis]).value_or(0);
      if (is_long(axis) || extent == 0 || (extent > 1 && (looped & ir::axis_bit(axis)) != 0)) continue;
      const AxisSet wider = unrolled | ir::axis_bit(axis);
      const std::int64_t copied =
          std::ranges::count_if(nodes, [&](Expr expr) { return (graph_[expr].axes & wider) != 0; });
      if (extent > 1 && (copies * extent > max_unrolled_copies || copies * extent * copied > max_unrolled_size))
        continue;
      unrolled = wider;
      copies *= extent;
    }
    return unrolled;
  }

  // On a GPU, a loop in a stage with one long axis gets one element per thread, since more would leave too few threads.
  int choose_elements_per_thread() const {
    const bool has_loop = !ir::find_all(graph_, stage_.values, ir::Op::loop).empty();
    if (lane_ == compiler::Window::no_axis) return 1;
    if (is_serial()) return has_rules() || function_.is_tiled() ? 64 : 512;
    const bool is_heavy = compiler::code_size(graph_, stage_.values) > 48 || std::popcount(unrolled_ >> lane_) > 1;
    const bool is_scarce = has_loop && std::popcount(compiler::long_axes(graph_, stage_.shape)) == 1;
    return function_.is_tiled() || is_heavy || is_scarce ? 1 : 4;
  }

  // Rows, since neighbouring threads must stay on neighbouring words of local memory.
  std::optional<int> choose_block_axis() const {
    if (is_serial() || !function_.is_tiled() || !ir::find_all(graph_, values_, ir::Op::loop).empty() ||
        rows_per_thread * std::ssize(ir::post_order(graph_, unrolled(values_))) > max_unrolled_size)
      return std::nullopt;
    const ir::Point box = function_.addressing.box_of(stage_);
    for (int axis = lane_; axis-- > 0;) {
      if (is_long(axis) && box[axis] >= 2 * rows_per_thread) return axis;
    }
    return std::nullopt;
  }

  bool has_rules() const {
    return std::ranges::any_of(stage_.accesses, [](const compiler::Access& access) {
      return std::ranges::any_of(access.windows,
                                 [](const compiler::Window& window) { return window.edge.has_value(); });
    });
  }

  std::string origin(int axis) const {
    if (!function_.is_tiled() || !is_long(axis)) return "";
    return fmt::format("origin{} + {} + ", stage_.halo[axis].tile_axis, stage_.halo[axis].low);
  }

  // Declares the element's position on an axis, and its place in the tile.
  std::string position(int axis, const std::string& place, bool wraps) const {
    std::string text = fmt::format("const idx at{} = {};\n", first_local_index + axis, place);
    const std::string unwrapped = fmt::format("{}at{}", origin(axis), first_local_index + axis);
    if (!wraps || !is_long(axis)) return text + fmt::format("const idx at{} = {};\n", axis, unwrapped);
    return text +
           fill("const idx q$a = $q;\nconst idx at$a = (uidx)q$a < (uidx)n$t ? q$a : (q$a % n$t + n$t) % n$t;\n",
                {{"a", std::to_string(axis)}, {"q", unwrapped}, {"t", std::to_string(stage_.halo[axis].tile_axis)}});
  }

  // A CPU thread's elements are adjacent. A GPU thread's are `runs` apart, so that accesses coalesce.
  std::string lane_place(const std::string& u) const {
    return fmt::format(fmt::runtime(is_serial() ? "c{0} + {1}" : "MIN(c{0} + {1} * runs, e{0} - 1)"), lane_, u);
  }

  void write_item(std::string_view type) {
    const std::vector<int> list = axes();
    for (const int axis : std::views::reverse(list)) {
      const std::string count = step_along(axis) > 1 ? "runs" : fmt::format("e{}", axis);
      const auto divided = [&](std::string_view sign, std::string_view macro) {
        return function_.is_tiled() ? fmt::format("rest {} {}", sign, count)
                                    : fmt::format("{}({}, rest)", macro, count);
      };
      const bool are_adjacent = step_along(axis) > 1 && (is_serial() || axis == block_axis_);
      text_.line("const {} c{} = {}{};", type, axis, axis == list.front() ? "rest" : divided("%", "REMAINDER"),
                 are_adjacent ? fmt::format(" * {}", step_along(axis)) : "");
      if (axis != list.front()) text_.line("rest = {};", divided("/", "QUOTIENT"));
      if (is_last_ && !origin(axis).empty()) text_.line("if (origin{0} + c{0} >= n{0}) continue;", axis);
    }
    const int stepped = block_axis_.value_or(lane_);
    if (block_axis_ || (is_serial() && elements_per_thread_ > 1)) {
      const std::string end =
          fmt::format(fmt::runtime(is_last_ && function_.is_tiled() ? "MIN(e{0}, n{0} - origin{0})" : "e{0}"), stepped);
      text_.line("const idx places = MIN({} - c{}, {});", end, stepped, step_along(stepped));
    }
    if (!block_axis_ && !has_rules() && (is_last_ || !is_serial())) return write_values(false);
    write_interior_test(stepped);
    text_.open("if (is_interior{})", block_axis_ ? fmt::format(" && places == {}", rows_per_thread) : "");
    write_values(true);
    text_.add("} else {");
    if (block_axis_) {
      text_.line("const i32 first_row = c{};", stepped);
      text_.open("NO_UNROLL for (i32 c{0} = first_row; c{0} < first_row + places; ++c{0})", stepped);
    }
    write_values(false);
    text_.add(block_axis_ ? "}\n}" : "}");
  }

  // An item is in the interior if its first and last elements are.
  void write_interior_test(int stepped) {
    std::vector<Expr> ends = unrolled({function_.addressing.is_interior(stage_)});
    text_.add("bool is_interior;\n{");
    for (const int axis : axes()) text_.add(position(axis, fmt::format("c{}", axis), false));
    if (block_axis_ || elements_per_thread_ > 1) {
      text_.line("const idx at{} = {}{};", last_place_index, origin(stepped),
                 block_axis_ ? fmt::format("c{} + {}", stepped, rows_per_thread - 1)
                             : lane_place(is_serial() ? "places - 1" : std::to_string(elements_per_thread_ - 1)));
      std::vector<Expr> at_last = function_.script.program.identity(stage_.shape);
      at_last[stepped] = graph_.index(last_place_index);
      std::ranges::copy(ir::substitute(graph_, std::vector(ends), at_last), std::back_inserter(ends));
    }
    function_.print(ends, {}, {}, false, [&](std::span<const std::string> names) {
      text_.line("is_interior = {};", fmt::join(names, " && "));
    });
    text_.close();
  }

  std::vector<Expr> all_indices() const {
    std::vector<Expr> index(first_local_index + ir::max_rank);
    for (std::size_t axis = 0; axis < index.size(); ++axis) index[axis] = graph_.index(axis);
    return index;
  }

  // The roots for each row of the block in turn. Offsets are multiplied out, so that rows find their common reads.
  std::vector<Expr> for_each_row(std::span<const Expr> roots, int axis) const {
    std::vector<Expr> copies;
    for (int row = 0; row < rows_per_thread; ++row) {
      std::vector<Expr> moved = all_indices();
      for (Expr* const index : {&moved[axis], &moved[first_local_index + axis]})
        *index = graph_.add(*index, graph_.integer(row));
      std::ranges::copy(ir::substitute(graph_, roots, moved), std::back_inserter(copies));
    }
    return ir::rewrite(graph_, graph_, copies, [&](Expr old, std::span<const Expr> offset) -> std::optional<Expr> {
      if (graph_[old].op != ir::Op::load) return std::nullopt;
      return graph_.remake(graph_[old], {ir::Polynomial(graph_, offset[0]).as_expr(graph_)});
    });
  }

  // The roots for each position of the unrolled axes in turn.
  std::vector<Expr> unrolled(std::vector<Expr> roots) const {
    for (std::size_t axis = stage_.shape.size(); axis-- > 0;) {
      if ((unrolled_ & ir::axis_bit(axis)) == 0) continue;
      std::vector<Expr> copies;
      for (std::int64_t k = 0; k < graph_.as_integer(stage_.shape[axis]); ++k) {
        std::vector<Expr> fixed = all_indices();
        fixed[axis] = graph_.integer(k);
        std::ranges::copy(ir::substitute(graph_, roots, fixed), std::back_inserter(copies));
      }
      roots = std::move(copies);
    }
    return roots;
  }

  void write_values(bool in_interior) {
    const bool wraps = !is_last_ && !in_interior;
    ThreadElements places;
    for (const int axis : axes()) {
      if (axis != lane_ || elements_per_thread_ == 1) text_.add(position(axis, fmt::format("c{}", axis), wraps));
    }
    std::string is_stored = function_.is_tiled() || is_serial() ? "" : "is_live";
    if (elements_per_thread_ > 1) {
      // Interleaving takes several times as long to compile, and pays off only where each element runs a loop.
      const bool interleaves =
          !has_rules() && !function_.is_tiled() && !ir::find_all(graph_, stage_.values, ir::Op::loop).empty();
      places = {ir::axis_bit(lane_) | ir::axis_bit(first_local_index + lane_), elements_per_thread_,
                is_serial()
                    ? fmt::format("{} for (i64 u = 0; u < places; ++u)", interleaves ? "INTERLEAVE" : "VECTORISE")
                    : fmt::format("UNROLL for (i32 u = 0; u < {}; ++u)", elements_per_thread_),
                position(lane_, lane_place("u"), wraps)};
      if (!is_serial()) is_stored += fmt::format(" && c{0} + u * runs < e{0}", lane_);
    }
    const auto copies_of = [&](const std::vector<Expr>& roots) {
      return block_axis_ && in_interior ? for_each_row(unrolled(roots), *block_axis_) : unrolled(roots);
    };
    const std::vector<Expr> values = copies_of(function_.addressing.flatten(stage_, values_, in_interior));
    const std::vector<Expr> offsets = copies_of({function_.addressing.own_offset(stage_)});
    const bool may_share = !function_.is_tiled() && !is_serial() && !has_rules();
    function_.print(values, offsets, places, may_share, [&](std::span<const std::string> names) {
      if (!is_stored.empty()) text_.open("if ({})", is_stored);
      const std::size_t count = stage_.results.size();
      for (std::size_t k = 0; k < values.size(); ++k)
        text_.line("{}[{}] = {};", array_name(stage_.results[k % count]), names[values.size() + k / count], names[k]);
      if (!is_stored.empty()) text_.close();
    });
  }

  Function& function_;
  Text& text_;
  ir::Graph& graph_;
  const Stage& stage_;
  std::vector<Expr> values_;
  bool is_last_;
  int lane_;
  AxisSet unrolled_;
  int elements_per_thread_;
  std::optional<int> block_axis_;
};

// `n2` is the array's extent along axis 2, and `origin2` is where the group's tile begins.
Size write_tiles(Function& function, const ir::Point& tile, Arguments& arguments) {
  const Script& script = function.script;
  const Stage& last = script.kernel.stages.back();
  Size groups = script.count(script.result(), 0, last.shape.size()) > 0;
  function.body.line("idx tile = GROUP;");
  for (std::size_t axis = last.shape.size(); axis-- > 0;) {
    if (compiler::is_short(script.program.graph, last.shape[axis])) continue;
    arguments.numbers.emplace_back(fmt::format("n{}", axis), script.size(last.shape[axis]));
    const Size tiles = ceil_divide(script.size(last.shape[axis]), tile[axis]);
    arguments.numbers.emplace_back(fmt::format("tiles{}", axis), tiles);
    groups = groups * tiles;
    function.body.line("const idx origin{0} = REMAINDER(tiles{0}, tile) * {1};\ntile = QUOTIENT(tiles{0}, tile);", axis,
                       tile[axis]);
  }
  for (const Stage& stage : script.kernel.stages) {
    const std::int64_t count = std::max<std::int64_t>(compiler::volume_of(script.program.graph, stage, tile), 1);
    for (const ir::ArrayId result : &stage != &last ? stage.results : std::vector<ir::ArrayId>())
      function.sharing.declarations.line("LOCAL {} {}[{}];", stored_type_name(script.type(result)), array_name(result),
                                         count);
    StageWriter(function, stage).write_tile();
  }
  return groups;
}

}  // namespace

void write(std::monostate /*no_collective*/, Script& script) {
  if (write_stream(script)) return;
  const ir::Point tile = choose_tile(script);
  Function function{
      script, {script.program, script.kernel, tile}, {script.schedule.threads, script.schedule.local_bytes}};
  Arguments arguments;
  for (const ir::ArrayId result : script.kernel.results) arguments.written.emplace_back(array_name(result), result);
  const Size groups = function.is_tiled() ? write_tiles(function, tile, arguments)
                                          : StageWriter(function, script.kernel.stages[0]).write_spread(arguments);
  script.pass_operands(function.printed, arguments);
  script.dispatch(groups, arguments, function.sharing.declarations.str() + function.body.str());
}

}  // namespace weft::gpu
