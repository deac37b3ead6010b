#include "ir/print.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "ir/edges.hpp"
#include "ir/factorisation.hpp"
#include "ir/traverse.hpp"

namespace weft::ir {
namespace {

// An expression that is used once and is this short stays in its user's line.
constexpr std::size_t max_inline_length = 60;

std::string_view infix_of(Op op) {
  switch (op) {
    case Op::add: return "+";
    case Op::sub: return "-";
    case Op::mul: return "*";
    case Op::div: return "/";
    case Op::bit_and: return "&";
    case Op::bit_or: return "|";
    case Op::eq: return "==";
    case Op::ne: return "!=";
    case Op::lt: return "<";
    case Op::le: return "<=";
    default: return {};
  }
}

std::string print_region(const Program& program, const Region& region) {
  std::string text;
  for (const std::size_t place : region.definitions) text += print(program, program.definitions[place]);
  return indented(text + fmt::format("yield {}\n", list_arrays(program, region.yields)));
}

std::string action_of(const Segmented& segmented) {
  if (segmented.action > Segmented::Action::scan) return std::string(name_of(segmented.action));
  return fmt::format("{} by {}", name_of(segmented.action), name_of(segmented.kind));
}

std::string print_loop(const Program& program, const Loop& loop) {
  return fmt::format("for {} below {} from {}\n{}{}", variable_name(program, slot(loop.index)),
                     print_size(program, loop.count), list_arrays(program, loop.initial),
                     print_region(program, loop.body),
                     print_assignments(program, std::vector<std::string>{"stop"}, {&loop.stop, 1}, 2));
}

std::string print_arms(const Program& program, const Branch& branch) {
  return fmt::format("{}then\n{}else\n{}",
                     print_assignments(program, std::vector<std::string>{"condition"}, {&branch.condition, 1}, 2),
                     print_region(program, branch.arms[0]), print_region(program, branch.arms[1]));
}

std::string list_with_types(const Program& program, std::span<const ArrayId> arrays) {
  std::vector<std::string> typed;
  for (const ArrayId array : arrays) {
    typed.push_back(fmt::format("{}: {}{}", array_name(program, array), name_of(program[array].type),
                                print_shape(program, program[array].shape)));
  }
  return fmt::format("{}", fmt::join(typed, ", "));
}

class CodePrinter {
 public:
  CodePrinter(const Program& program, std::span<const Expr> roots, int indent)
      : program_(program), graph_(program.graph), order_(schedule(graph_, roots)), indent_(indent) {
    for (const Expr expr : post_order(graph_, roots)) {
      for (const Expr operand : graph_[expr].operands) ++uses_[operand];
    }
    print_block(order_.top);
  }

  /// The text that stands for a value, without outer brackets.
  std::string bare(Expr expr) const {
    const std::string& text = texts_.at(expr);
    return text.starts_with('(') ? text.substr(1, text.size() - 2) : text;
  }

  void line(std::string_view text) { code_ += fmt::format("{:{}}{}\n", "", indent_, text); }
  const std::string& code() const { return code_; }

 private:
  void print_block(const std::vector<Expr>& block) {
    for (const Expr expr : block) {
      const Node& node = graph_[expr];
      if (node.op == Op::loop) {
        print_loop(expr, node);
      } else if (node.op == Op::carried || node.op == Op::result) {
        texts_[expr] = fmt::format("{}.{}", texts_.at(node.operands[0]), node.payload);
      } else if (node.op != Op::counter) {
        texts_[expr] = text_of(node);
        const bool repeated = uses_[expr] > 1 && !node.operands.empty();
        if (!graph_.is_size(expr) && (repeated || texts_[expr].size() > max_inline_length)) name(expr);
      }
    }
  }

  void name(Expr expr) {
    std::string temporary = fmt::format("t{}", temporaries_++);
    line(fmt::format("{} = {}", temporary, bare(expr)));
    texts_[expr] = std::move(temporary);
  }

  void print_loop(Expr expr, const Node& loop) {
    const std::string counter = fmt::format("k{}", loops_++);
    texts_[expr] = texts_[loop.counter()] = counter;
    line(fmt::format("for {} < {}, carrying {}:", counter, bare(graph_[loop.counter()].operands[0]),
                     list(loop.initial())));
    indent_ += 2;
    print_block(order_.body(loop));
    line("carry " + list(loop.next()));
    indent_ -= 2;
  }

  std::string list(std::span<const Expr> values, const EdgeRules& rules = {}) const {
    std::vector<std::string> items;
    for (const Expr value : values) {
      const std::optional<Edge> rule = items.size() < rules.size() ? rules.at(items.size()) : std::nullopt;
      items.push_back(rule ? fmt::format("{}({})", name_of(*rule), bare(value)) : bare(value));
    }
    return fmt::format("{}", fmt::join(items, ", "));
  }

  std::string text_of(const Node& node) const {
    switch (node.op) {
      case Op::constant: return format_scalar(node.type, node.payload);
      case Op::variable: return variable_name(program_, node.payload);
      case Op::index: return fmt::format("i{}", node.payload);
      case Op::load:
        return fmt::format("{}[{}]", array_name(program_, node.array()), list(node.operands, node.edges()));
      case Op::cast: return fmt::format("{}({})", name_of(node.type), list(node.operands));
      default: break;
    }
    const std::string_view infix = infix_of(node.op);
    if (infix.empty()) return fmt::format("{}({})", info(node.op).name, list(node.operands));
    const std::string& right = texts_.at(node.operands[1]);
    if (node.op == Op::add && right.starts_with('-')) {
      return fmt::format("({} - {})", texts_.at(node.operands[0]), right.substr(1));
    }
    return fmt::format("({} {} {})", texts_.at(node.operands[0]), infix, right);
  }

  const Program& program_;
  const Graph& graph_;
  Schedule order_;
  std::unordered_map<Expr, int> uses_;
  std::unordered_map<Expr, std::string> texts_;
  std::string code_;
  int indent_;
  int temporaries_ = 0;
  int loops_ = 0;
};

}  // namespace

std::string indented(std::string_view lines) {
  std::string text;
  for (const char letter : lines) {
    if (text.empty() || text.back() == '\n') text += "  ";
    text += letter;
  }
  return text;
}

std::string variable_name(const Program& program, std::size_t which) {
  const std::string& name = program.variables[which].name;
  return name.empty() ? fmt::format("${}", which) : name;
}

std::string array_name(const Program& program, ArrayId array) {
  if (const auto* input = std::get_if<Input>(&program.definition_of(array).operation)) return input->name;
  const auto output = std::ranges::find(program.outputs, array, &Output::array);
  return output != program.outputs.end() ? output->name : fmt::format("%{}", slot(array));
}

std::string list_arrays(const Program& program, std::span<const ArrayId> arrays) {
  std::vector<std::string> names(arrays.size());
  std::ranges::transform(arrays, names.begin(), [&](ArrayId array) { return array_name(program, array); });
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string print_size(const Program& program, Expr size) { return CodePrinter(program, {&size, 1}, 0).bare(size); }

std::string print_shape(const Program& program, std::span<const Expr> shape) {
  std::vector<std::string> extents(shape.size());
  std::ranges::transform(shape, extents.begin(), [&](Expr extent) { return print_size(program, extent); });
  return fmt::format("[{}]", fmt::join(extents, ", "));
}

std::string print_assignments(const Program& program, std::span<const std::string> targets,
                              std::span<const Expr> values, int indent) {
  CodePrinter printer(program, values, indent);
  for (std::size_t k = 0; k < values.size(); ++k) {
    printer.line(fmt::format("{} = {}", targets[k], printer.bare(values[k])));
  }
  return printer.code();
}

std::string print(const Program& program, const Definition& definition) {
  std::vector<std::string> names;
  for (const ArrayId result : definition.results) names.push_back(array_name(program, result));
  const std::string results = list_with_types(program, definition.results);
  const std::string sources = list_arrays(program, sources_of(definition.operation));
  return std::visit(
      Overloaded{
          [&](const Input&) { return fmt::format("input {}\n", results); },
          [&](const Constant&) { return fmt::format("constant {}\n", results); },
          [&](const Map& map) {
            return fmt::format("map {}\n{}", results, print_assignments(program, names, map.values, 2));
          },
          [&](const Reduce& reduce) {
            return fmt::format("reduce {} = {} of {} over axes {}..{}\n", results, name_of(reduce.kind), sources,
                               reduce.first_axis, reduce.end_axis - 1);
          },
          [&](const NthElement& nth) {
            return fmt::format("select {} = ranks {} and the next of {}\n", results, print_size(program, nth.rank),
                               sources);
          },
          [&](const Scan& scan) {
            return fmt::format("scan {} = {} of {} along axis {}, {} in segments of {}\n", results, name_of(scan.kind),
                               sources, scan.axis, scan.backwards ? "backwards" : "forwards",
                               print_size(program, scan.segment));
          },
          [&](const Sort& sort) {
            return fmt::format("sort {} = {} of {}\n", results, sort.gives_positions ? "order" : "values", sources);
          },
          [&](const Scatter& op) { return fmt::format("scatter {} = {} of {}\n", results, name_of(op.kind), sources); },
          [&](const Compact&) { return fmt::format("compact {} = positions of {}\n", results, sources); },
          [&](const Segmented& op) { return fmt::format("segments {} = {} of {}\n", results, action_of(op), sources); },
          [&](const Fourier& fourier) {
            return fmt::format("{} {} = transform of {}\n", fourier.inverse ? "ifft" : "fft", results, sources);
          },
          [&](const Contract& contract) {
            return fmt::format("contract {} = {} by the labels [{}] and [{}]\n", results, sources,
                               fmt::join(contract.labels[0], ", "), fmt::join(contract.labels[1], ", "));
          },
          [&](const Factorise& factorise) {
            return fmt::format("factorise {} = {} of {}\n", results, name_of(factorise.kind), sources);
          },
          [&](const Native& native) {
            return fmt::format("opencl {} = as written, of {}\n    {}\n", results, sources, native.reason);
          },
          [&](const Update& update) {
            return fmt::format("update {} = {} with {} from {} in steps of [{}]\n", results,
                               array_name(program, update.base), array_name(program, update.values),
                               print_shape(program, update.start), fmt::join(update.step, ", "));
          },
          [&](const UpdateAt& update) {
            return fmt::format("update {} = {} with {} at {}\n", results, array_name(program, update.base),
                               array_name(program, update.values), array_name(program, update.positions));
          },
          [&](const Carried&) { return fmt::format("carried {}\n", results); },
          [&](const Loop& loop) { return fmt::format("loop {} = {}", results, print_loop(program, loop)); },
          [&](const Branch& branch) { return fmt::format("branch {}\n{}", results, print_arms(program, branch)); },
          [&](const Let& let) {
            names = {variable_name(program, slot(let.variable))};
            return "let\n" + print_assignments(program, names, {&let.value, 1}, 2);
          },
          [&](const Check& check) {
            names.assign(1 + check.details.size(), "detail");
            names[0] = "holds";
            return fmt::format("{} \"{}\"\n{}", name_of(check.severity), check.message,
                               print_assignments(program, names, expressions_of(check), 2));
          }},
      definition.operation);
}

std::string print(const Program& program) {
  std::string text;
  for (const Variable& variable : program.variables) {
    if (variable.kind != Variable::Kind::parameter) continue;
    text += fmt::format("parameter {}: {} = {}\n", variable.name, name_of(variable.type),
                        format_scalar(variable.type, variable.default_value));
  }
  for (const std::size_t place : program.top_level) text += print(program, program.definitions[place]);
  for (const Output& output : program.outputs) text += fmt::format("output {}\n", output.name);
  return text;
}

}  // namespace weft::ir
