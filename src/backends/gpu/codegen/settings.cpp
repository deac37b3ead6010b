#include "backends/gpu/codegen/settings.hpp"

#include <algorithm>
#include <set>

#include "backends/gpu/codegen/operators.hpp"
#include "ir/index/flat.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::gpu {
namespace {

using ir::Expr;
using ir::Op;

// Each is an argument of the function.
constexpr std::int64_t max_settings = 64;

// Nothing if it reads any array but earlier settings, or a position that is not yet known.
std::optional<std::vector<Expr>> elements_of(ir::Program& program, const Settings& earlier, Expr value,
                                             const ir::Shape& shape, std::int64_t count) {
  ir::Graph& graph = program.graph;
  std::vector<Expr> elements;
  for (std::int64_t k = 0; k < count; ++k)
    elements.push_back(ir::substitute(graph, {&value, 1}, ir::unflatten(graph, graph.integer(k), shape))[0]);
  elements = ir::rewrite(graph, graph, elements, [&](Expr old, std::span<const Expr> position) -> std::optional<Expr> {
    const ir::Node& node = graph[old];
    if (node.op != Op::load || node.has_edges() || !earlier.contains(node.array())) return std::nullopt;
    const std::vector<Expr>& source = earlier.at(node.array());
    const std::int64_t offset =
        graph.as_integer(ir::flatten(graph, position, program[node.array()].shape)).value_or(-1);
    return offset >= 0 && offset < std::ssize(source) ? std::optional(source[offset]) : std::nullopt;
  });
  const auto needs_device = [&](Expr expr) { return graph[expr].op == Op::load || graph[expr].op == Op::loop; };
  return std::ranges::none_of(ir::post_order(graph, elements), needs_device) ? std::optional(elements) : std::nullopt;
}

void add_settings(ir::Program& program, const compiler::Kernel& kernel, Settings& settings) {
  if (kernel.collective.index() != 0 || kernel.stages.size() != 1 || kernel.results.size() != 1) return;
  const compiler::Stage& stage = kernel.stages[0];
  std::int64_t count = 1;
  for (const Expr extent : stage.shape)
    count =
        std::min(count * std::min(program.graph.as_integer(extent).value_or(0), max_settings + 1), max_settings + 1);
  const auto is_float64 = [&](Expr expr) { return program.graph[expr].type == DType::float64; };
  if (count <= 0 || count > max_settings ||
      std::ranges::none_of(ir::post_order(program.graph, stage.values), is_float64))
    return;
  if (auto elements = elements_of(program, settings, stage.values[0], stage.shape, count))
    settings.emplace(kernel.results[0], std::move(*elements));
}

}  // namespace

Settings find_settings(ir::Program& program, const compiler::Plan& plan) {
  Settings settings;
  std::array<std::set<Op>, 2> functions;  // The device's, and the host's.
  for (const compiler::Kernel& kernel : plan.kernels) {
    add_settings(program, kernel, settings);
    for (const compiler::Stage& stage : kernel.stages) {
      for (const Expr expr : ir::post_order(program.graph, stage.values)) {
        if (const Op op = program.graph[expr].op; !ir::is_correctly_rounded(op))
          functions.at(settings.count(kernel.results[0])).insert(op);
      }
    }
  }
  return std::ranges::find_first_of(functions[0], functions[1]) == functions[0].end() ? settings : Settings();
}

// A variable for each operation keeps the host's work linear, however they share their operands.
void write(const Settings& settings, Script& script) {
  ir::Graph& graph = script.program.graph;
  const auto hold = [&](Expr old, std::span<const Expr> operands) -> std::optional<Expr> {
    if (!ir::is_arithmetic(graph[old].op)) return std::nullopt;
    return script.hold(script.size(graph.remake(graph[old], {operands.begin(), operands.end()}))).in(graph);
  };
  Arguments arguments{{{"result", script.result()}}, {}, {}};
  Text text;
  for (const Expr element : ir::rewrite(graph, graph, settings.at(script.result()), hold)) {
    const std::string name = fmt::format("word{}", arguments.words.size());
    text.line("result[{}] = {};", arguments.words.size(), from_word(script.type(script.result()), name));
    arguments.words.emplace_back(name, script.size(element));
  }
  script.for_each(1, arguments, text.str());
}

}  // namespace weft::gpu
