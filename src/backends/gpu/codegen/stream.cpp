// A cheap element-wise kernel, which only the memory limits. A thread takes adjacent elements, so that each of its
// loads and stores moves up to 128 bits.
#include <algorithm>
#include <set>

#include "backends/gpu/codegen/addressing.hpp"
#include "backends/gpu/codegen/kernels.hpp"
#include "backends/gpu/codegen/operators.hpp"
#include "backends/gpu/codegen/values.hpp"
#include "compiler/measure.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::gpu {
namespace {

constexpr std::size_t widest_access = 16;
constexpr std::int64_t max_stream_work = 256;  // Operations, for all of a thread's elements.

// The last thread may have fewer elements, and another library's arrays may begin anywhere.
constexpr std::string_view stream_form = R"(
  const idx first = (GROUP * THREADS + THREAD) * $each;
  if (first >= total) return;
  const bool is_packed = first + $each <= total && ($addresses) % 16 == 0;
  $declarations
  if (is_packed) {
    $packedLoads
  } else {
    UNROLL for (i32 u = 0; u < $each; ++u) {
      $loads
    }
  }
  $work
  if (is_packed) {
    $packedStores
  } else {
    UNROLL for (i32 u = 0; u < $each; ++u) {
      if (first + u >= total) continue;
      $stores
    }
  })";

// The arrays that are read at the element's own place, if nothing else depends on that.
std::optional<std::set<ir::ArrayId>> streamed_arrays(ir::Program& program, const compiler::Stage& stage) {
  const ir::Graph& graph = program.graph;
  const std::vector<ir::Expr> own = program.identity(stage.shape);
  const auto is_index = [&](ir::Expr expr) { return graph[expr].op == ir::Op::index; };
  std::set<ir::ArrayId> arrays;
  for (const ir::Expr expr : ir::post_order(graph, stage.values)) {
    const ir::Node& node = graph[expr];
    if (node.op == ir::Op::load && node.axes != 0) {
      if (node.has_edges() || program[node.array()].shape != stage.shape || !std::ranges::equal(node.operands, own))
        return std::nullopt;
      arrays.insert(node.array());
    } else if (node.op == ir::Op::loop || std::ranges::any_of(node.operands, is_index)) {
      return std::nullopt;
    }
  }
  return std::ranges::any_of(stage.values, is_index) ? std::nullopt : std::optional(arrays);
}

// A streamed load has the offset `at0`, which no other has.
std::string print_work(Script& script, std::int64_t each, Arguments& arguments) {
  ir::Graph& graph = script.program.graph;
  const compiler::Stage& stage = script.kernel.stages[0];
  const std::vector<ir::Expr> values =
      ir::rewrite(graph, graph,
                  Addressing(script.program, script.kernel, {}).flatten(stage, script.for_device(stage.values), false),
                  [&](ir::Expr old, std::span<const ir::Expr> /*offset*/) -> std::optional<ir::Expr> {
                    if (graph[old].op != ir::Op::load || graph[old].axes == 0) return std::nullopt;
                    return graph.remake(graph[old], {graph.index(0)});
                  });
  const auto load = [](const ir::Node& node, const std::string& offset) {
    return fmt::format(fmt::runtime(node.axes != 0 ? "{}_pack.at[u]" : "{}[{}]"), array_name(node.array()), offset);
  };
  Text text;
  const ThreadElements places{ir::axis_bit(0), static_cast<int>(each),
                              fmt::format("UNROLL for (i32 u = 0; u < {}; ++u)", each)};
  print_values(text, {graph, script.dialect, places, nullptr, load, {script.program, values, {}}}, values,
               [&](std::span<const std::string> names) {
                 for (std::size_t k = 0; k < names.size(); ++k)
                   text.line("{}_pack.at[u] = {};", array_name(stage.results[k]), names[k]);
               });
  script.pass_operands(values, arguments);
  return text.str();
}

}  // namespace

bool write_stream(Script& script) {
  const compiler::Stage& stage = script.kernel.stages[0];
  if (script.schedule.is_serial() || script.kernel.stages.size() > 1 ||
      compiler::long_axes(script.program.graph, stage.shape) == 0)
    return false;
  const std::optional<std::set<ir::ArrayId>> read = streamed_arrays(script.program, stage);
  if (!read) return false;
  std::vector<ir::ArrayId> arrays = stage.results;
  arrays.insert(arrays.end(), read->begin(), read->end());
  std::size_t widest = 1;
  for (const ir::ArrayId array : arrays) widest = std::max(widest, size_of(script.type(array)));
  const auto each = static_cast<std::int64_t>(widest_access / widest);
  if (each * compiler::code_size(script.program.graph, stage.values) > max_stream_work) return false;

  const Size total = script.count(script.result(), 0, stage.shape.size());
  Arguments arguments{{}, {}, {{"total", total}}};
  Blanks parts{{"addresses", "0"}, {"loads", ""}, {"packedLoads", ""}, {"work", print_work(script, each, arguments)}};
  for (const ir::ArrayId array : arrays) {
    const auto add = [&](const std::string& part, std::string_view form) {
      parts[part] += fill(form, {{"a", array_name(array)},
                                 {"T", stored_type_name(script.type(array))},
                                 {"bytes", std::to_string(each * size_of(script.type(array)))}});
    };
    add("addresses", " | (u64)$a");
    add("declarations", "struct ALIGNED($bytes) $a_pack { $T at[$each]; } $a_pack;\n");
    if (read->contains(array)) {
      add("packedLoads", "$a_pack = *(GLOBAL const struct $a_pack*)($a + first);\n");
      add("loads", "$a_pack.at[u] = $a[MIN(first + u, total - 1)];\n");
    } else {
      add("packedStores", "*(GLOBAL struct $a_pack*)($a + first) = $a_pack;\n");
      add("stores", "$a[first + u] = $a_pack.at[u];\n");
      arguments.written.emplace_back(array_name(array), array);
    }
  }
  script.dispatch(ceil_divide(total, each * script.schedule.threads), arguments,
                  fill(fill(stream_form, parts), {{"each", std::to_string(each)}}));
  return true;
}

}  // namespace weft::gpu
