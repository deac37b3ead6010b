#include <algorithm>

#include "frontends/opencl_c/arithmetic.hpp"
#include "frontends/opencl_c/memory.hpp"

namespace weft::opencl_c {
namespace {

using ir::Expr;
using ir::Op;
using Kind = Syntax::Kind;

constexpr std::int64_t max_steps = 1 << 20;
constexpr std::size_t max_nodes = 1 << 18;

bool is_pointer(const Value& value) { return value.type.kind == Type::Kind::pointer; }

// The scalar type of a pointer's target, if the target is made of one such type with no padding.
std::optional<DType> dense_base(const Type& type) {
  if (type.kind == Type::Kind::array) return dense_base(type.members[0]);
  return type.kind == Type::Kind::number && type.length != 3 ? std::optional(type.base) : std::nullopt;
}

class Evaluator {
 public:
  explicit Evaluator(Context& context) : context_(context), graph_(context.graph) {}

  Value value(const Syntax& syntax) {
    const std::vector<Syntax>& children = syntax.children;
    switch (syntax.kind) {
      case Kind::literal: return {syntax.type, {graph_.constant(syntax.type.base, syntax.value)}};
      case Kind::variable:
      case Kind::subscript:
      case Kind::selection: return read(context_, reference(syntax));
      case Kind::call: return called(syntax);
      case Kind::prefix: return prefix(syntax);
      case Kind::postfix: return stepped(syntax).first;
      case Kind::binary: return binary(syntax);
      case Kind::assignment: return assigned(syntax);
      case Kind::conditional: return conditional(syntax);
      case Kind::conversion: return converted(children[0], syntax.type);
      case Kind::reinterpretation: return reinterpret(graph_, of(children[0]), syntax.type);
      case Kind::list: return listed(syntax, syntax.type);
      default: throw CannotLift{syntax.text};
    }
  }

 private:
  Value of(const Syntax& syntax) { return evaluate(context_, syntax); }

  Expr truth(const Syntax& syntax) {
    const Value condition = of(syntax);
    if (condition.parts.size() != 1) throw CannotLift{"a pointer as a condition"};
    return truth_of(graph_, condition.parts[0]);
  }

  Reference reference(const Syntax& syntax) {
    if (syntax.kind == Kind::variable)
      return refer(static_cast<std::int64_t>(syntax.value), graph_.integer(0), syntax.type);
    if (syntax.kind == Kind::prefix && syntax.text == "*") return dereference(context_, of(syntax.children[0]));
    if (syntax.kind == Kind::selection) {
      Reference whole = reference(syntax.children[0]);
      std::vector<int> parts;
      for (const int part : syntax.parts) parts.push_back(whole.parts[part]);
      return {whole.variable, whole.offset, parts, syntax.type};
    }
    if (syntax.kind == Kind::subscript) {
      const Syntax& base = syntax.children[0];
      Value left = base.type.is_vector() ? address(reference(base), number_type(base.type.base)) : of(base);
      Value right = of(syntax.children[1]);
      if (is_pointer(right)) std::swap(left, right);
      return dereference(context_, advanced(context_, left, right, syntax.type.size()));
    }
    const Parts parts = of(syntax).parts;
    context_.state.variables[++context_.temporaries] = parts;
    return refer(context_.temporaries, graph_.integer(0), syntax.type);
  }

  Value address(const Reference& reference, const Type& target) {
    const auto is_gap = [](int a, int b) { return b != a + 1; };
    if (reference.parts.empty() || std::ranges::adjacent_find(reference.parts, is_gap) != reference.parts.end())
      throw CannotLift{"the address of a swizzle"};
    return {{Type::Kind::pointer, {}, 1, {target}},
            {graph_.integer(reference.variable), graph_.add(reference.offset, graph_.integer(reference.parts[0]))}};
  }

  Value converted(const Syntax& from, const Type& to) {
    if (to.kind == Type::Kind::pointer && from.type.kind == Type::Kind::array)
      return address(reference(from), to.members[0]);
    const Value value = of(from);
    if (to.kind == Type::Kind::nothing) return {};
    if (to.kind != Type::Kind::pointer || !is_pointer(value) || value.type == to) return convert(context_, value, to);
    const std::optional<DType> base = dense_base(to.members[0]);
    if (!base || base != dense_base(value.type.members[0])) throw CannotLift{"a pointer that is cast to another type"};
    return {to, value.parts};
  }

  Value listed(const Syntax& list, const Type& type) {
    std::span<const Syntax> items = list.children;
    Value value{type, {}};
    if (type.kind != Type::Kind::number) {
      fill_members(type, items, value.parts);
      return value;
    }
    for (const Syntax& item : items) {
      const Value given = of(item);
      if (given.type.kind != Type::Kind::number) throw CannotLift{"this list"};
      for (const Expr part : given.parts) value.parts.push_back(convert(context_, part, given.type.base, type.base));
    }
    if (value.parts.empty()) return zero_of(graph_, type);
    if (std::ssize(value.parts) != type.length) throw CannotLift{"this list"};
    return value;
  }

  void fill_members(const Type& type, std::span<const Syntax>& items, Parts& parts) {
    if (type.kind == Type::Kind::pointer) throw CannotLift{"a pointer in braces"};
    for (std::int64_t k = 0; k < type.length; ++k) {
      for (const Type& member : type.members) fill(member, items, parts);
    }
  }

  // As in C, inner braces may be left out, and a member with no initialiser is zero.
  void fill(const Type& type, std::span<const Syntax>& items, Parts& parts) {
    const bool is_aggregate = type.kind == Type::Kind::array || type.kind == Type::Kind::record;
    Value value = zero_of(graph_, type);
    if (!items.empty()) {
      const Syntax& item = items[0];
      if (item.kind != Kind::list && item.type != type && is_aggregate) return fill_members(type, items, parts);
      if (item.kind != Kind::list && type.is_vector() && item.type != type)
        throw CannotLift{"a vector without its braces"};
      value = item.kind == Kind::list ? listed(item, type) : convert(context_, of(item), type);
      items = items.subspan(1);
    }
    parts.insert(parts.end(), value.parts.begin(), value.parts.end());
  }

  Value called(const Syntax& syntax) {
    std::vector<Value> arguments;
    for (const Syntax& child : syntax.children) arguments.push_back(of(child));
    const auto function = context_.unit.functions.find(syntax.text);
    if (function == context_.unit.functions.end()) return call_built_in(context_, syntax.text, arguments, syntax.type);
    return call(context_, function->second, arguments);
  }

  Value prefix(const Syntax& syntax) {
    const std::string& sign = syntax.text;
    if (sign == "*") return read(context_, reference(syntax));
    if (sign == "&") return address(reference(syntax.children[0]), syntax.children[0].type);
    if (sign == "++" || sign == "--") return stepped(syntax).second;
    Value value = of(syntax.children[0]);
    if (value.type.kind != Type::Kind::number || sign.size() != 1) throw CannotLift{"'" + sign + "' on this type"};
    const DType type = value.type.base;
    for (Expr& part : value.parts) {
      if (sign == "!") part = from_truth(graph_, graph_.apply(Op::bit_not, {truth_of(graph_, part)}), syntax.type);
      if (sign == "~") part = graph_.apply(Op::bit_not, {graph_.cast(part, type)});
      if (sign == "-")
        part = is_float(type) ? graph_.apply(Op::neg, {part})
                              : apply(context_, Op::sub, type, graph_.number(type, 0), part);
    }
    return {syntax.type, value.parts};
  }

  // Applies `++` or `--`, and returns the values before and after.
  std::pair<Value, Value> stepped(const Syntax& syntax) {
    const Reference target = reference(syntax.children[0]);
    const Value before = read(context_, target);
    const Type type = is_pointer(before) ? number_type(DType::int32) : before.type;
    const Value after =
        arithmetic(syntax.text.substr(1), before, {type, Parts(type.length, graph_.number(type.base, 1))}, before.type);
    write(context_, target, after);
    return {before, after};
  }

  Value arithmetic(const std::string& sign, const Value& a, const Value& b, const Type& result) {
    if (!is_pointer(a) && !is_pointer(b)) return operate(context_, sign, a, b, result);
    if (!is_pointer(a)) return arithmetic(sign, b, a, result);
    const std::int64_t size = a.type.members[0].size();
    if (!is_pointer(b)) return advanced(context_, a, b, sign == "-" ? -size : size);
    if (a.parts[0] != b.parts[0]) throw CannotLift{"two pointers that may point into different things"};
    const Type wide = number_type(DType::int64);
    const Value both = operate(context_, sign, {wide, {a.parts[1]}}, {wide, {b.parts[1]}}, result);
    return sign == "-" ? Value{result, {graph_.apply(Op::div, {both.parts[0], graph_.integer(size)})}} : both;
  }

  Value binary(const Syntax& syntax) {
    const std::string& sign = syntax.text;
    const bool is_logical = sign == "&&" || sign == "||";
    const Op logic = sign == "&&" ? Op::bit_and : Op::bit_or;
    if (is_logical && !syntax.type.is_vector()) {
      const Expr first = truth(syntax.children[0]);
      Expr second = first;
      const std::function<void()> decide = [&] { second = truth(syntax.children[1]); };
      const std::function<void()> skip = [] {};
      branch(context_, first, sign == "&&" ? decide : skip, sign == "&&" ? skip : decide);
      return {syntax.type, {from_truth(graph_, graph_.apply(logic, {first, second}), syntax.type)}};
    }
    Value a = of(syntax.children[0]);
    Value b = of(syntax.children[1]);
    if (sign == ",") return b;
    if (!is_logical) return arithmetic(sign, a, b, syntax.type);
    if (a.parts.size() != b.parts.size()) throw CannotLift{"'" + sign + "' on these types"};
    for (std::size_t k = 0; k < a.parts.size(); ++k)
      a.parts[k] = from_truth(graph_, graph_.apply(logic, {truth_of(graph_, a.parts[k]), truth_of(graph_, b.parts[k])}),
                              syntax.type);
    return {syntax.type, a.parts};
  }

  // Clang has converted the right side to the type in which the operation is done, unless it is a shift.
  Value assigned(const Syntax& syntax) {
    Value value = of(syntax.children[1]);
    const Reference target = reference(syntax.children[0]);
    if (!syntax.text.empty()) {
      const Value old = read(context_, target);
      const bool is_shift = syntax.text == "<<" || syntax.text == ">>";
      const bool is_promoted = old.type.size() == 1 && size_of(old.type.base) < 4;
      const Type working = is_pointer(old) || (is_shift && !is_promoted) ? old.type
                           : is_shift                                    ? number_type(DType::int32)
                                                                         : value.type;
      value = arithmetic(syntax.text, convert(context_, old, working), value, working);
    }
    value = convert(context_, value, target.type);
    write(context_, target, value);
    return value;
  }

  Value conditional(const Syntax& syntax) {
    const auto side = [&](std::size_t k) { return convert(context_, of(syntax.children[k]), syntax.type); };
    if (syntax.children[0].type.is_vector())
      return call_built_in(context_, "select", {side(2), side(1), of(syntax.children[0])}, syntax.type);
    const Expr condition = truth(syntax.children[0]);
    std::optional<Value> then;
    std::optional<Value> otherwise;
    branch(context_, condition, [&] { then = side(1); }, [&] { otherwise = side(2); });
    if (!then || !otherwise) return then.value_or(otherwise.value_or(Value{}));
    for (std::size_t k = 0; k < then->parts.size(); ++k)
      then->parts[k] = choose(graph_, condition, then->parts[k], otherwise->parts[k]);
    return *then;
  }

  Context& context_;
  ir::Graph& graph_;
};

}  // namespace

Value evaluate(Context& context, const Syntax& expression) {
  try {
    if (++context.steps > max_steps || context.graph.size() > max_nodes)
      throw CannotLift{"code that comes to this much"};
    if (!expression.place.empty()) context.location = expression.place;
    return Evaluator(context).value(expression);
  } catch (CannotLift& cannot_lift) {
    if (cannot_lift.place.empty()) cannot_lift.place = expression.place;
    throw;
  }
}

}  // namespace weft::opencl_c
