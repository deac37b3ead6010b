#include <algorithm>
#include <ranges>

#include "frontends/opencl_c/arithmetic.hpp"

namespace weft::opencl_c {
namespace {

using ir::Expr;
using ir::Op;
using Kind = Syntax::Kind;

constexpr std::size_t max_call_depth = 16;

// Runs the action, and then forgets the variables that it has declared.
void in_scope(Context& context, const std::function<void()>& action) {
  const std::map<std::int64_t, Parts> before = context.state.variables;
  action();
  std::erase_if(context.state.variables, [&](const auto& variable) { return !before.contains(variable.first); });
}

void declare(Context& context, const Syntax& declaration, const std::optional<Value>& given = {}) {
  if (declaration.kind != Kind::declaration) throw CannotLift{declaration.text, declaration.place};
  const auto variable = static_cast<std::int64_t>(declaration.value);
  const Value zero = zero_of(context.graph, declaration.type);
  context.state.variables[variable] = zero.parts;
  const Value initial = given                          ? *given
                        : declaration.children.empty() ? zero
                                                       : evaluate(context, declaration.children[0]);
  context.state.variables[variable] = convert(context, initial, declaration.type).parts;
}

void execute_branch(Context& context, std::span<const Syntax> parts) {
  const Value condition = evaluate(context, parts[0]);
  if (condition.parts.size() != 1) throw CannotLift{"a pointer as a condition", parts[0].place};
  branch(
      context, truth_of(context.graph, condition.parts[0]), [&] { execute(context, parts[1]); },
      [&] {
        if (parts.size() > 2) execute(context, parts[2]);
      });
}

// A `switch`. At each label, the work-items that match it join those that fall through.
void execute_choice(Context& context, const Syntax& choice) {
  ir::Graph& graph = context.graph;
  const Value number = evaluate(context, choice.children[0]);
  const std::span<const Syntax> body = std::span(choice.children).subspan(1);
  const auto matches = [&](const Syntax& label) {
    return apply(context, Op::eq, number.type.base, number.parts[0],
                 convert(context, evaluate(context, label.children[0]), number.type).parts[0]);
  };
  Expr any = context.boolean(false);
  for (const Syntax& each : body) {
    if (each.kind == Kind::unsupported) throw CannotLift{each.text, each.place};
    if (each.kind == Kind::label && !each.children.empty()) any = graph.apply(Op::bit_or, {any, matches(each)});
  }
  const State before = context.state;
  State unmatched = restricted(context, before, any, false);
  context.calls.back().targets.push_back({.is_loop = false});
  context.state.guard = context.boolean(false);
  for (const Syntax& each : body) {
    if (each.kind != Kind::label) {
      execute(context, each);
    } else if (each.children.empty()) {
      join(context, std::exchange(unmatched, {context.boolean(false)}));
    } else {
      join(context, restricted(context, before, matches(each), true));
    }
  }
  join(context, unmatched);
  for (const State& each : context.calls.back().targets.back().breaks) join(context, each);
  context.calls.back().targets.pop_back();
}

// An unsupported statement in code that seems unreachable may be a label, through which that code is entered.
void expect_no_label(const Syntax& statement) {
  if (statement.kind == Kind::unsupported && statement.text.find("Stmt") != std::string::npos)
    throw CannotLift{statement.text, statement.place};
  std::ranges::for_each(statement.children, expect_no_label);
}

}  // namespace

void jump(Context& context, std::string_view kind) {
  Call& call = context.calls.back();
  const auto target = std::ranges::find_if(std::views::reverse(call.targets), [&](const Target& each) {
    return kind == "break" || (each.is_loop && (kind == "continue" || !each.is_unrolled));
  });
  if (kind == "return" && target != call.targets.rend())
    context.state.variables[call.has_returned] = {context.boolean(true)};
  (target == call.targets.rend() ? call.returns
   : kind == "continue"          ? target->continues
                                 : target->breaks)
      .push_back(context.state);
  context.state.guard = context.boolean(false);
}

void execute(Context& context, const Syntax& statement) {
  if (!context.is_reached()) return expect_no_label(statement);
  const auto run_all = [&] {
    for (const Syntax& child : statement.children) execute(context, child);
  };
  switch (statement.kind) {
    case Kind::block: return statement.text.empty() ? run_all() : in_scope(context, run_all);
    case Kind::declaration: return declare(context, statement);
    case Kind::branch: return execute_branch(context, statement.children);
    case Kind::loop: return in_scope(context, [&] { execute_loop(context, statement); });
    case Kind::choice: return in_scope(context, [&] { execute_choice(context, statement); });
    case Kind::jump:
      if (!statement.children.empty()) {
        const Parts result = evaluate(context, statement.children[0]).parts;
        Parts& kept = context.state.variables.at(context.calls.back().result);
        if (result.size() != kept.size()) throw CannotLift{"this result", statement.place};
        kept = result;
      }
      return jump(context, statement.text);
    default: evaluate(context, statement);
  }
}

Value call(Context& context, const Function& function, const std::vector<Value>& arguments) {
  if (context.calls.size() == max_call_depth || arguments.size() != function.parameters.size())
    throw CannotLift{"calls that are nested this deeply"};
  const Expr guard = context.state.guard;
  Value result = zero_of(context.graph, function.result);
  in_scope(context, [&] {
    const Call own{++context.temporaries, ++context.temporaries};
    context.calls.push_back(own);
    context.state.variables[own.result] = result.parts;
    context.state.variables[own.has_returned] = {context.boolean(false)};
    for (std::size_t k = 0; k < arguments.size(); ++k) declare(context, function.parameters[k], arguments[k]);
    execute(context, function.body);
    for (const State& each : std::views::reverse(context.calls.back().returns)) join(context, each);
    context.calls.pop_back();
    result.parts = context.state.variables.at(own.result);
  });
  context.state.guard = guard;
  return result;
}

}  // namespace weft::opencl_c
