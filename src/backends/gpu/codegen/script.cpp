#include "backends/gpu/codegen/script.hpp"

#include <algorithm>

#include "backends/gpu/codegen/operators.hpp"
#include "backends/gpu/codegen/values.hpp"
#include "base/errors.hpp"
#include "ir/maths.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::gpu {

Size Size::apply(ir::Op op, const Size& a, const Size& b) {
  ir::Graph* const graph = a.graph_ != nullptr ? a.graph_ : b.graph_;
  if (graph == nullptr)
    return ir::from_bits<std::int64_t>(ir::evaluate(op, DType::int64, ir::to_bits(a.value_), ir::to_bits(b.value_)));
  return {*graph, graph->cast(graph->apply(op, {a.in(*graph), b.in(*graph)}), DType::int64)};
}

Size Script::count(ir::ArrayId array, std::size_t first, std::size_t end) const {
  Size product = 1;
  for (const ir::Expr extent : std::span(program[array].shape).subspan(first, end - first))
    product = product * size(extent);
  return product;
}

Size Script::hold(const Size& value) {
  const Size variable =
      size(program.declare({ir::Variable::Kind::computed, "", program.graph[value.in(program.graph)].type}));
  set(variable, value);
  return variable;
}

void Script::set(const Size& variable, const Size& value) {
  ir::Graph& graph = program.graph;
  commands_.push_back({Set{static_cast<ir::VariableId>(graph[variable.in(graph)].payload), value.in(graph)}});
}

ir::ArrayId Script::new_array(DType type) { return program.define(ir::Constant{}, {type})[0]; }

ir::ArrayId Script::scratch(DType type, const Size& count) {
  const ir::ArrayId array = new_array(type);
  commands_.push_back({Reserve{array, count.in(program.graph)}});
  return array;
}

ir::ArrayId Script::alias_of(ir::ArrayId array) {
  const ir::ArrayId alias = new_array(type(array));
  point(alias, array);
  return alias;
}

void Script::exchange(ir::ArrayId a, ir::ArrayId b) {
  const ir::ArrayId old = alias_of(a);
  point(a, b);
  point(b, old);
}

void Script::branch(const Size& condition, bool repeats, const std::function<void()>& body) {
  std::vector<Command> outer = std::exchange(commands_, {});
  body();
  outer.push_back({Branch{condition.in(program.graph), repeats, std::move(commands_)}});
  commands_ = std::move(outer);
}

void Script::dispatch(const Size& groups, const Arguments& arguments, std::string_view body) {
  Dispatch command{.groups = groups.in(program.graph)};
  std::vector<std::string> parameters;
  for (const auto* arrays : {&arguments.written, &arguments.read}) {
    for (const auto& [name, array] : *arrays) {
      parameters.push_back(fmt::format("GLOBAL {}{}* RESTRICT {}", arrays == &arguments.read ? "const " : "",
                                       stored_type_name(type(array)), name));
      command.arrays.push_back(array);
    }
  }
  for (const auto& [name, word] : arguments.words) {
    parameters.push_back("i64 " + name);
    command.words.push_back(word.in(program.graph));
  }
  for (const auto& [name, number] : arguments.numbers) {
    parameters.push_back("idx " + name);
    command.indices.push_back(number.in(program.graph));
  }
  for (const auto& [name, number] : arguments.numbers) {
    if (body.find("QUOTIENT(" + name + ",") == body.npos && body.find("REMAINDER(" + name + ",") == body.npos) continue;
    parameters.push_back("idx " + name + "_multiplier");
    command.divisors.push_back(number.in(program.graph));
  }
  if (parameters.size() > schedule.max_arguments) {
    refuse("one operation takes {} arrays and numbers, and this device allows {}; do it in smaller steps",
           parameters.size(), schedule.max_arguments);
  }
  Text text;
  text.open("({})", fmt::join(parameters, ", "));
  text.add(body);
  text.close();
  const auto [entry, is_new] = functions_.numbers.emplace(text.str(), functions_.numbers.size());
  if (is_new) functions_.source += fmt::format("\nKERNEL({}){}", function_name(entry->second), text.str());
  command.function = entry->second;
  commands_.push_back({std::move(command)});
}

void Script::for_each(const Size& count, Arguments arguments, std::string_view body) {
  const int batch = std::max(schedule.threads, 64);
  arguments.numbers.emplace_back("items", count);
  dispatch(
      ceil_divide(count, batch), arguments,
      fmt::format("for (idx w = GROUP * {0} + THREAD; w < MIN((GROUP + 1) * {0}, items); w += THREADS) {{\n{1}\n}}",
                  batch, body));
}

// The host's maths functions have other last bits than the device's, so it does only those that the device lacks.
std::vector<ir::Expr> Script::for_device(std::span<const ir::Expr> roots) {
  constexpr std::size_t most_hoisted = 16;
  ir::Graph& graph = program.graph;
  std::vector<Command> sets;
  const auto rewrite = [&](bool hoists) {
    return ir::rewrite(
        graph, graph, roots, [&](ir::Expr old, std::span<const ir::Expr> operands) -> std::optional<ir::Expr> {
          const ir::Node& node = graph[old];
          if (!ir::is_arithmetic(node.op) ||
              (node.type != DType::float64 && graph[operands.back()].type != DType::float64))
            return std::nullopt;
          if (node.op == ir::Op::exp && dialect.has_soft_float64) return ir::expand_float64_exp(graph, operands[0]);
          const auto is_known = [&](ir::Expr each) {
            return graph[each].op == ir::Op::constant || graph[each].op == ir::Op::variable || graph.is_size(each);
          };
          if (!hoists || !std::ranges::all_of(operands, is_known) ||
              !(ir::is_correctly_rounded(node.op) || dialect.has_soft_float64))
            return std::nullopt;
          const ir::Expr variable = program.declare({ir::Variable::Kind::computed, "", node.type});
          sets.push_back({Set{program.variable_of(variable), graph.remake(node, {operands.begin(), operands.end()})}});
          return variable;
        });
  };
  const std::size_t first = program.variables.size();
  std::vector<ir::Expr> hoisted = rewrite(true);
  const std::size_t passed = std::ranges::count_if(ir::find_all(graph, hoisted, ir::Op::variable),
                                                   [&](ir::Expr variable) { return graph[variable].payload >= first; });
  if (hoisted_ + passed > most_hoisted) return rewrite(false);
  hoisted_ += passed;
  std::ranges::move(sets, std::back_inserter(commands_));
  return hoisted;
}

void Script::pass_operands(std::span<const ir::Expr> roots, Arguments& arguments) const {
  for (const ir::Expr expr : ir::post_order(program.graph, roots)) {
    const ir::Node& node = program.graph[expr];
    if (node.op == ir::Op::variable) {
      (is_index(program, program.variable_of(expr)) ? arguments.numbers : arguments.words)
          .emplace_back(variable_name(node.payload), size(expr));
    }
    if (node.op != ir::Op::load) continue;
    const std::pair operand{array_name(node.array()), node.array()};
    if (!compiler::is_staged(kernel, node.array()) && std::ranges::count(arguments.read, operand) == 0)
      arguments.read.push_back(operand);
  }
}

PingPong::PingPong(Script& script, ir::ArrayId source, ir::ArrayId result, const Size& count)
    : from(script.alias_of(source)),
      to(script.scratch(script.type(result), count)),
      script_(script),
      spare_(script.scratch(script.type(result), count)),
      result_(result) {}

void PingPong::begin(const Size& is_last) const {
  script_.when(is_last, [&] { script_.point(to, result_); });
}

void PingPong::end() const {
  script_.point(from, to);
  script_.exchange(to, spare_);
}

}  // namespace weft::gpu
