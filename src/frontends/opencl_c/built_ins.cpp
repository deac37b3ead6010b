// Calls of built-in functions. Those that mix lanes or take pointers are here, and the rest in formulas.cpp.
#include <algorithm>

#include "frontends/opencl_c/arithmetic.hpp"
#include "frontends/opencl_c/formulas.hpp"
#include "frontends/opencl_c/memory.hpp"

namespace weft::opencl_c {
namespace {

using ir::Expr;
using ir::Op;
using Terms = std::vector<Term>;

class BuiltIn {
 public:
  BuiltIn(Context& context, std::string_view name, const std::vector<Value>& arguments, const Type& result)
      : context_(context), graph_(context.graph), name_(name), arguments_(arguments), result_(result) {
    for (const std::string_view prefix : {"native_", "half_", "fast_"}) {
      if (name_.starts_with(prefix)) name_.remove_prefix(prefix.size());
    }
  }

  std::optional<Value> call() {
    if (name_.starts_with("get_")) return work_item();
    if (name_ == "prefetch") return Value{};
    if (name_.starts_with("vload") || name_.starts_with("vstore")) return through_pointer();
    if (arguments_.empty() || arguments_[0].type.kind != Type::Kind::number) return std::nullopt;
    if (arguments_.back().type.kind == Type::Kind::pointer) return with_second_result();
    if (name_ == "min" || name_ == "max" || name_ == "clamp") return limited();
    if (name_ == "mul24" || name_ == "mad24") return multiplied();
    if (name_ == "shuffle" || name_ == "shuffle2") return shuffled();
    if (name_ == "any" || name_ == "all") {
      Term found(graph_, context_.boolean(name_ == "all"));
      for (const Term& lane : lanes(0)) found = name_ == "all" ? found & (lane < 0) : found | (lane < 0);
      return from({found});
    }
    const std::optional<Value> geometric = geometry();
    return geometric ? geometric : by_lane();
  }

 private:
  Terms lanes(std::size_t which) const {
    Terms terms;
    for (const Expr part : arguments_[which].parts)
      terms.emplace_back(graph_, graph_.cast(part, arguments_[which].type.base));
    return terms;
  }

  Value from(const Terms& terms) const {
    Value value{result_, {}};
    for (const Term& term : terms) {
      const bool is_relation = term.type() == DType::boolean && !is_float(result_.base);
      value.parts.push_back(is_relation ? from_truth(graph_, term.expr(), result_) : term.as(result_.base).expr());
    }
    return value;
  }

  std::optional<Value> work_item() const {
    const auto rank = std::ssize(context_.space);
    if (name_ == "get_work_dim") return Value{result_, {graph_.number(result_.base, static_cast<double>(rank))}};
    const std::optional<std::int64_t> dimension =
        arguments_.size() == 1 ? graph_.as_integer(arguments_[0].parts[0]) : std::nullopt;
    if (!dimension || (*dimension >= rank && *dimension < 3)) return std::nullopt;
    const bool is_past = *dimension >= rank;
    if (name_ == "get_global_id")
      return Value{result_, {is_past ? graph_.integer(0) : graph_.index(rank - 1 - *dimension)}};
    if (name_ == "get_global_size")
      return Value{result_, {is_past ? graph_.integer(1) : context_.space[rank - 1 - *dimension]}};
    return name_ == "get_global_offset" ? std::optional(zero_of(graph_, result_)) : std::nullopt;
  }

  std::optional<Value> through_pointer() const {
    if (name_.find("half") != std::string_view::npos || arguments_.size() < 2) return std::nullopt;
    const bool loads = name_.starts_with("vload");
    const Type& type = loads ? result_ : arguments_[0].type;
    const Reference place =
        dereference(context_, advanced(context_, arguments_.back(), *(arguments_.end() - 2), type.length), type);
    if (loads) return read(context_, place);
    write(context_, place, arguments_[0]);
    return Value{};
  }

  std::optional<Value> with_second_result() const {
    if (name_ != "sincos" && name_ != "modf" && name_ != "fract") return std::nullopt;
    Terms first;
    Terms second;
    for (const Term& x : lanes(0)) {
      second.push_back(apply(name_ == "sincos" ? Op::cos : name_ == "modf" ? Op::trunc : Op::floor, {x}));
      const Term rest = where(x == second.back(), 0, x - second.back());
      first.push_back(name_ == "sincos" ? apply(Op::sin, {x})
                      : name_ == "modf" ? apply(Op::copysign, {rest, x})
                                        : apply(Op::minimum, {rest, x.bits() == 32 ? 1 - 0x1p-24 : 1 - 0x1p-53}));
    }
    write(context_, dereference(context_, arguments_[1]), from(second));
    return from(first);
  }

  // This and `limited` avoid Term, which would narrow positions that are held as int64.
  Value multiplied() const {
    const Value product = operate(context_, "*", arguments_[0], arguments_[1], result_);
    return arguments_.size() > 2 ? operate(context_, "+", product, arguments_[2], result_) : product;
  }

  Value limited() const {
    const DType type = result_.base;
    const Op lesser = is_float(type) ? Op::fmin : Op::minimum;
    const Op greater = is_float(type) ? Op::fmax : Op::maximum;
    Value value = arguments_[0];
    for (std::size_t k = 1; k < arguments_.size(); ++k) {
      const Parts bounds = convert(context_, arguments_[k], result_).parts;
      for (std::size_t lane = 0; lane < bounds.size(); ++lane)
        value.parts[lane] =
            apply(context_, name_ == "min" || k == 2 ? lesser : greater, type, value.parts[lane], bounds[lane]);
    }
    return value;
  }

  Value shuffled() const {
    Terms all = lanes(0);
    if (arguments_.size() > 2) std::ranges::copy(lanes(1), std::back_inserter(all));
    Terms picked;
    for (const Term& mask : lanes(arguments_.size() - 1)) {
      picked.push_back(all[0]);
      for (int k = 1; k < std::ssize(all); ++k)
        picked.back() = where((mask & static_cast<double>(all.size() - 1)) == k, all[k], picked.back());
    }
    return from(picked);
  }

  static Term dot(const Terms& a, const Terms& b) {
    Term total = a[0] * b[0];
    for (std::size_t k = 1; k < a.size(); ++k) total = total + a[k] * b[k];
    return total;
  }

  // A power of two that keeps the squares from overflowing or vanishing.
  static Term scale_for(const Terms& v) {
    const double far = v[0].bits() == 32 ? 0x1p80 : 0x1p600;
    const Term square = dot(v, v);
    return where(square > far, 1 / far, where(square < 1 / far, far, (square == square).as(square.type())));
  }

  std::optional<Value> geometry() const {
    if (name_ == "dot") return from({dot(lanes(0), lanes(1))});
    Terms v = lanes(0);
    if (name_ == "cross") {
      const Terms w = lanes(1);
      Terms product{v[1] * w[2] - v[2] * w[1], v[2] * w[0] - v[0] * w[2], v[0] * w[1] - v[1] * w[0]};
      if (v.size() == 4) product.emplace_back(graph_, graph_.number(result_.base, 0));
      return from(product);
    }
    if (name_ != "length" && name_ != "distance" && name_ != "normalize") return std::nullopt;
    if (name_ == "distance")
      std::ranges::transform(v, lanes(1), v.begin(), [](const Term& a, const Term& b) { return a - b; });
    const Term scale = scale_for(v);
    for (Term& lane : v) lane = lane * scale;
    const Term length = apply(Op::sqrt, {dot(v, v)});
    if (name_ != "normalize") return from({length / scale});
    for (Term& lane : v) lane = where(length == 0, lane, lane / length);
    return from(v);
  }

  std::optional<Value> by_lane() const {
    Terms results;
    for (std::int64_t lane = 0; lane < result_.size(); ++lane) {
      Terms terms;
      for (std::size_t k = 0; k < arguments_.size(); ++k) {
        if (arguments_[k].type.kind != Type::Kind::number) return std::nullopt;
        terms.push_back(lanes(k)[arguments_[k].type.is_vector() ? lane : 0]);
      }
      if (name_ == "select") {
        const Term is_set =
            result_.is_vector() ? terms[2].with_bits(integer_type(terms[2].bits() / 8, true)) < 0 : terms[2] != 0;
        results.push_back(where(is_set, terms[1], terms[0]));
      } else if (name_.starts_with("convert_")) {
        results.push_back(conversion_formula(
            terms[0], result_.base, name_.substr(std::min(name_.find('_', name_.find('_') + 1), name_.size()))));
      } else if (const std::optional<Term> result = lane_formula(name_, terms)) {
        results.push_back(*result);
      }
    }
    return results.empty() ? std::nullopt : std::optional(from(results));
  }

  Context& context_;
  ir::Graph& graph_;
  std::string_view name_;
  const std::vector<Value>& arguments_;
  const Type& result_;
};

}  // namespace

Value call_built_in(Context& context, std::string_view name, const std::vector<Value>& arguments, const Type& result) {
  if (const std::optional<Value> value = BuiltIn(context, name, arguments, result).call()) return *value;
  throw CannotLift{"the function '" + std::string(name) + "'"};
}

}  // namespace weft::opencl_c
