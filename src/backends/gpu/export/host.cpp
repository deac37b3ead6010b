#include "backends/gpu/export/host.hpp"

#include <cmath>

#include "backends/gpu/codegen/addressing.hpp"
#include "backends/gpu/codegen/operators.hpp"
#include "backends/gpu/codegen/values.hpp"
#include "base/errors.hpp"
#include "ir/factorisation.hpp"

namespace weft::standalone {
namespace {

using gpu::array_name;
using gpu::variable_name;
using ir::Expr;

class HostWriter {
 public:
  HostWriter(const compiler::Plan& plan, gpu::Module& module, const Interface& interface, bool by_address)
      : plan_(plan), module_(module), program_(module.program), interface_(interface), by_address_(by_address) {}

  std::string write() {
    for (std::size_t k = 0; k < program_.variables.size(); ++k) {
      const ir::Variable& variable = program_.variables[k];
      const bool is_given = variable.kind == ir::Variable::Kind::parameter;
      text_.line("i64 {} = {};", variable_name(k),
                 is_given ? gpu::to_word(variable.type, "in->" + interface_.field(variable.name)) : "-1");
    }
    for (const ir::Definition& definition : plan_.program.definitions) {
      if (const auto* input = std::get_if<ir::Input>(&definition.operation)) bind(*input, definition.results[0]);
      if (const auto* constant = std::get_if<ir::Constant>(&definition.operation))
        bind(*constant, definition.results[0]);
    }
    write(plan_.steps);
    for (const ir::Output& output : program_.outputs) deliver(output);

    gpu::Text whole;
    whole.open("static void compute(Run* run, const {0}_inputs* in, {0}_outputs* out)", interface_.name());
    whole.line("(void)in;");
    for (const ir::ArrayId array : arrays_) whole.line("void* {} = NULL;", array_name(array));
    whole.add(text_.str());
    whole.close();
    return whole.str();
  }

 private:
  std::string array(ir::ArrayId which) {
    arrays_.insert(which);
    return array_name(which);
  }

  // Computes the values into variables, and gives their names.
  std::vector<std::string> evaluate(std::span<const Expr> exprs) {
    const compiler::Kernel none{.stages = {{}}};
    const std::vector<Expr> roots = gpu::Addressing(program_, none, {}).flatten(none.stages[0], exprs, false);
    std::vector<std::string> names;
    for (const Expr root : roots) {
      names.push_back(fmt::format("h{}", values_++));
      text_.line("{} {};", gpu::type_name(program_.graph[root].type), names.back());
    }
    const auto fetch = [&](const ir::Node& load, const std::string& offset) {
      return fmt::format("*(const {}*)fetch(run, {}, {}, {})", gpu::stored_type_name(load.type), array(load.array()),
                         offset, size_of(load.type));
    };
    text_.open("");
    gpu::print_values(text_, {.graph = program_.graph, .dialect = gpu::plain_c, .load = fetch}, roots,
                      [&](std::span<const std::string> values) {
                        for (std::size_t k = 0; k < names.size(); ++k) text_.line("{} = {};", names[k], values[k]);
                      });
    text_.close();
    return names;
  }
  std::string evaluate(Expr expr) { return evaluate({&expr, 1})[0]; }

  // The arguments for the generated `bytes_of`, except the last.
  std::string measures(DType type, std::span<const Expr> shape) {
    return fmt::format("run, {}, {}, (const i64[]){{{}}}", size_of(type), shape.size(),
                       shape.empty() ? "0" : fmt::format("{}", fmt::join(evaluate(shape), ", ")));
  }
  std::string measures(ir::ArrayId which) { return measures(program_[which].type, ir::Shape(program_[which].shape)); }

  void take(ir::ArrayId which) { text_.line("{} = take(run, bytes_of({}, true));", array(which), measures(which)); }

  void place(ir::ArrayId which, const std::string& elements) {
    text_.line("{0} = place(run, {1}, bytes_of({2}, false), bytes_of({2}, true));", array(which), elements,
               measures(which));
  }

  void bind(const ir::Input& input, ir::ArrayId which) {
    const std::string port = "in->" + interface_.field(input.name);
    for (std::size_t axis = 0; const Expr extent : ir::port_type(program_[which], input.is_complex).shape) {
      const ir::Node& node = program_.graph[extent];
      if (node.op == ir::Op::variable && program_.variables[node.payload].kind == ir::Variable::Kind::extent &&
          bound_.insert(extent).second)
        text_.line("{} = {}.shape[{}];", variable_name(node.payload), port, axis);
      text_.line(
          "if ({0}.shape[{1}] != {2}) stop(run, 2, \"axis {1} of %s must have the extent %lld\", {3}, (long long){2});",
          port, axis, evaluate(extent), quoted(input.name));
      ++axis;
    }
    place(which, port + ".data");
  }

  void bind(const ir::Constant& constant, ir::ArrayId which) {
    const Buffer& elements = constant.elements;
    text_.open("static const {} elements{}[] =", gpu::stored_type_name(elements.dtype()), slot(which));
    for (std::int64_t k = 0; k < std::max<std::int64_t>(elements.size(), 1); ++k) {
      const ir::Bits value = k < elements.size() ? ir::read_element(elements.dtype(), elements.data(), k) : 0;
      const auto real = ir::from_bits<double>(ir::convert(value, elements.dtype(), DType::float64));
      text_.line("{},", std::isfinite(real) ? gpu::literal(elements.dtype(), value)
                        : std::isnan(real)  ? "NAN"
                        : real > 0          ? "INFINITY"
                                            : "-INFINITY");
    }
    text_.add("};");
    place(which, fmt::format("elements{}", slot(which)));
  }

  void give_back(std::span<const ir::ArrayId> arrays) {
    for (const ir::ArrayId each : arrays) text_.line("give_back(run, {});", array(each));
  }

  // All at once, since a loop may swap what it carries.
  void hand_over(std::span<const ir::ArrayId> to, std::span<const ir::ArrayId> from) {
    text_.open("");
    for (std::size_t k = 0; k < from.size(); ++k) text_.line("void* const passed{} = {};", k, array(from[k]));
    std::vector<std::pair<Expr, std::string>> free_extents;
    for (std::size_t k = 0; k < to.size(); ++k) {
      text_.line("{} = passed{};", array(to[k]), k);
      for (std::size_t axis = 0; const Expr given : ir::Shape(program_[from[k]].shape)) {
        const Expr own = program_[to[k]].shape[axis++];
        if (own == given) continue;
        free_extents.emplace_back(own, fmt::format("extent{}", free_extents.size()));
        text_.line("const i64 {} = {};", free_extents.back().second, evaluate(given));
      }
    }
    for (const auto& [own, value] : free_extents)
      text_.line("{} = {};", variable_name(program_.graph[own].payload), value);
    text_.close();
  }

  void write(const std::vector<compiler::Step>& steps) {
    for (const compiler::Step& step : steps) {
      std::visit([&](const auto& action) { write(action); }, step.action);
      give_back(step.last_uses);
    }
  }

  void write(const compiler::Block& block, std::span<const ir::ArrayId> results) {
    give_back(block.unused);
    write(block.steps);
    hand_over(results, block.yields);
  }

  void write(const compiler::Launch& launch) {
    const compiler::Kernel& kernel = plan_.kernels[launch.kernel];
    text_.open("");
    if (const std::optional<ir::ArrayId> base = base_of(kernel)) {
      hand_over(kernel.results, {&*base, 1});
    } else {
      for (const ir::ArrayId result : kernel.results) take(result);
    }
    text_.line("const size_t before_scratch = run->count;");
    write(module_.scripts[launch.kernel]);
    text_.add("give_back_from(run, before_scratch);\n}");
  }

  void write(const ir::Let& let) {
    text_.line("{} = {};", variable_name(slot(let.variable)),
               gpu::to_word(program_.graph[let.value].type, evaluate(let.value)));
  }

  void write(const compiler::Copy& copy) {
    take(copy.to);
    text_.line("copy(run, {}, 0, {}, bytes_of({}, false));", array(copy.to), array(copy.from), measures(copy.to));
  }

  std::string length_of(ir::ArrayId joined) const {
    return variable_name(program_.graph[program_[joined].shape[0]].payload);
  }

  void write(const compiler::Loop& loop) {
    hand_over(loop.carried, loop.initial);
    for (const ir::ArrayId joined : loop.joined) {
      text_.line("{} = 0;\nsize_t room{} = 0;", length_of(joined), slot(joined));
      take(joined);
    }
    text_.open("for ({0} = 0; {0} < {1}; ++{0})", variable_name(slot(loop.index)), evaluate(loop.count));
    write(loop.body, loop.carried);
    text_.line("if ({}) break;", evaluate(loop.stop));
    text_.close();
    hand_over(loop.results, loop.carried);
  }

  void write(const compiler::Branch& branch) {
    const std::string condition = evaluate(branch.condition);
    for (const std::size_t arm : {0, 1}) {
      text_.open("if ({}{})", arm == 0 ? "" : "!", condition);
      write(branch.arms.at(arm), branch.results);
      text_.close();
    }
  }

  void write(const compiler::Append& append) {
    text_.line("{0} = append(run, {0}, bytes_of({1}, false), &room{2}, {3}, bytes_of({4}, false));", array(append.onto),
               measures(append.onto), slot(append.onto), array(append.rows), measures(append.rows));
    text_.line("{} += {};", length_of(append.onto), evaluate(program_[append.rows].shape[0]));
  }

  static void write(const compiler::Factorise& factorise) {
    refuse("{} needs LAPACK, so it cannot be exported", name_of(factorise.kind));
  }

  // The message's own text goes in as arguments, so that nothing in it is taken for a format.
  void write(const compiler::Check& check) {
    const std::vector<std::string> values = evaluate(ir::expressions_of(check));
    std::string form;
    std::string details;
    std::string_view rest = check.message;
    for (std::size_t k = 0; k < check.details.size() && rest.find("{}") != std::string_view::npos; ++k) {
      const DType type = program_.graph[check.details[k]].type;
      form += is_float(type) ? "%s%.9g" : is_unsigned_integer(type) ? "%s%llu" : "%s%lld";
      details += fmt::format(", {}, ({}){}", quoted(rest.substr(0, rest.find("{}"))),
                             is_float(type)              ? "double"
                             : is_unsigned_integer(type) ? "unsigned long long"
                                                         : "long long",
                             values[k + 1]);
      rest.remove_prefix(rest.find("{}") + 2);
    }
    text_.line("if (!{}) {}\"{}%s\"{}, {});", values[0],
               std::array{"warn(run, ", "stop(run, 2, ", "stop(run, 1, ", "warn(run, "}.at(slot(check.severity)), form,
               details, quoted(rest));
  }

  void write(const std::vector<gpu::Command>& commands) {
    for (const gpu::Command& command : commands) std::visit([&](const auto& action) { write(action); }, command.action);
  }
  void write(const gpu::Set& set) { write(ir::Let{set.variable, set.value}); }
  static void write(const gpu::AsWritten& command) {
    refuse("{}, so it cannot be exported", std::get<ir::Native>(command.kernel->collective).reason);
  }
  void write(const gpu::OfferProduct& offer) { write(ir::Let{offer.is_taken, program_.graph.integer(0)}); }
  void write(const gpu::Point& point) { text_.line("{} = {};", array(point.alias), array(point.array)); }
  void write(const gpu::Reserve& reserve) {
    text_.line("{} = take(run, bytes_of({}, true));", array(reserve.array),
               measures(program_[reserve.array].type, {&reserve.count, 1}));
  }

  void write(const gpu::Branch& branch) {
    text_.open("do");
    text_.line("if (!{}) break;", evaluate(branch.condition));
    write(branch.body);
    text_.line("}} while ({});", branch.repeats);
  }

  void write(const gpu::Dispatch& dispatch) {
    text_.open("");
    text_.line("const i64 count = {};", evaluate(dispatch.groups));
    std::vector<std::string> arguments;
    for (const ir::ArrayId each : dispatch.arrays) arguments.push_back((by_address_ ? "&" : "") + array(each));
    std::vector<Expr> numbers = dispatch.words;
    numbers.insert(numbers.end(), dispatch.indices.begin(), dispatch.indices.end());
    numbers.insert(numbers.end(), dispatch.divisors.size(), program_.graph.integer(0));
    for (std::size_t k = 0; const std::string& value : evaluate(numbers)) {
      const std::string word = gpu::to_word(program_.graph[numbers[k++]].type, value);
      arguments.push_back(by_address_ ? "&(i64){" + word + "}" : word);
    }
    text_.line("LAUNCH({}, count, {});", dispatch.function, fmt::join(arguments, ", "));
    text_.close();
  }

  void deliver(const ir::Output& output) {
    const std::string port = "out->" + interface_.field(output.name);
    for (std::size_t axis = 0;
         const std::string& extent : evaluate(ir::port_type(program_[output.array], output.is_complex).shape))
      text_.line("{}.shape[{}] = {};", port, axis++, extent);
    text_.line("deliver(run, (void**)&{}.data, {}, bytes_of({}, false));", port, array(output.array),
               measures(output.array));
  }

  const compiler::Plan& plan_;
  gpu::Module& module_;
  ir::Program& program_;
  const Interface& interface_;
  bool by_address_;
  gpu::Text text_;
  std::set<ir::ArrayId> arrays_;
  std::set<Expr> bound_;
  int values_ = 0;
};

}  // namespace

std::string write_host(const compiler::Plan& plan, gpu::Module& module, const Interface& interface, bool by_address) {
  return HostWriter(plan, module, interface, by_address).write();
}

}  // namespace weft::standalone
