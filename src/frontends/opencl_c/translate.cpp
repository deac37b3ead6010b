// The Program around a body: its ports, the checks of its reads, and its outputs.
#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/library.hpp"
#include "frontends/opencl_c/memory.hpp"
#include "frontends/opencl_c/nesting.hpp"
#include "frontends/opencl_c/source.hpp"
#include "ir/compact.hpp"
#include "ir/traverse.hpp"
#include "ir/validate.hpp"

namespace weft::opencl_c {
namespace {

using ir::ArrayId;
using ir::Expr;
using ir::Op;
using Role = Point::Role;

constexpr const char* whole_body = "the body";

const Parser& parser() {
  static const auto& loaded = open_module<Parser>("the reader of OpenCL C, which needs libclang 19,", "WEFT_PARSER",
                                                  "parser.so", "weft_parser");
  return loaded;
}

class Builder {
 public:
  Builder(const Kernel& kernel, int dimensions) : kernel_(kernel), graph_(program_.graph) {
    program_.location = whole_body;
    for (int axis = 0; axis < dimensions; ++axis)
      space_.push_back(kernel.work_items
                           ? graph_.integer(*kernel.work_items)
                           : program_.declare({ir::Variable::Kind::extent, fmt::format("axis {}", axis)}));
    for (const Point& point : kernel.points) {
      const bool has_own_length = point.role == Role::constant || (kernel.work_items && point.role == Role::input);
      const ir::Shape items = has_own_length
                                  ? ir::Shape{program_.declare({ir::Variable::Kind::extent, "length of " + point.name})}
                                  : space_;
      arrays_.push_back(point.role == Role::output
                            ? ArrayId{}
                            : program_.define(ir::Input{point.name}, {point.type}, with_width(items, point))[0]);
    }
  }

  /// Throws CannotLift.
  ir::Program lifted(const Unit& unit) {
    Context context{kernel_, unit, program_, graph_, space_, arrays_};
    start(context);
    const Function& entry = unit.functions.at(std::string(entry_name));
    call(context, entry, arguments_for(entry));
    locations_ = std::move(context.locations);

    std::vector<Expr> values;
    for (std::size_t k = 0; k < kernel_.points.size(); ++k) {
      if (kernel_.points[k].role != Role::output) continue;
      for (const Expr part : context.state.variables.at(variable_of_point(k)))
        values.push_back(graph_.cast(part, kernel_.points[k].type));
    }
    const std::vector<ArrayId> results = compute_and_check(values, context.state);
    auto next = results.begin();
    for (std::size_t k = 0; k < kernel_.points.size(); ++k) {
      const Point& point = kernel_.points[k];
      if (point.role != Role::output) continue;
      locate_at(k);
      const std::vector<Expr> index = program_.identity(space_);
      Expr element = program_.load(*next++, index);
      for (int lane = 1; lane < point.width; ++lane)
        element = graph_.select(graph_.apply(Op::eq, {graph_.index(space_.size()), graph_.integer(lane)}),
                                program_.load(*next++, index), element);
      program_.outputs.push_back({point.name, program_.define_map({element}, with_width(space_, point))[0]});
    }
    ir::Program program = ir::compact(program_);
    if (const auto fault = ir::find_fault(program)) throw CannotLift{"what it comes to: " + *fault, whole_body};
    return program;
  }

  // Wraps the source in a Native. All results of a definition have one shape, so each is sized for the widest output.
  ir::Program as_written(const std::string& source, std::string reason) {
    ir::Native native{.source = source,
                      .entry = std::string(entry_name),
                      .reason = std::move(reason),
                      .range = {space_.rbegin(), space_.rend()},
                      .group_size = kernel_.group_size.value_or(0)};
    std::vector<DType> types;
    int widest = 1;
    for (std::size_t k = 0; k < kernel_.points.size(); ++k) {
      const Point& point = kernel_.points[k];
      point.role == Role::output ? types.push_back(point.type) : native.arrays.push_back(arrays_[k]);
      if (point.role == Role::output) widest = std::max(widest, point.width);
      if (point.role == Role::constant) native.counts.push_back(program_[arrays_[k]].shape[0]);
    }
    const std::vector<ArrayId> results =
        program_.define(std::move(native), types, {graph_.mul(items(), graph_.integer(widest))});
    for (const Point& point : kernel_.points) {
      if (point.role != Role::output) continue;
      const ir::Shape shape = with_width(space_, point);
      Expr flat = graph_.integer(0);
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        flat = graph_.add(graph_.mul(flat, shape[axis]), graph_.index(axis));
      program_.outputs.push_back(
          {point.name, program_.define_map({program_.load(results[program_.outputs.size()], {flat})}, shape)[0]});
    }
    return std::move(program_);
  }

 private:
  ir::Shape with_width(ir::Shape shape, const Point& point) {
    if (point.width > 1) shape.push_back(graph_.integer(point.width));
    return shape;
  }

  Expr items() {
    Expr count = graph_.integer(1);
    for (const Expr extent : space_) count = graph_.mul(count, extent);
    return count;
  }

  void start(Context& context) {
    for (std::size_t k = 0; k < program_.variables.size(); ++k)
      context.always.add_not_negative({graph_, graph_.variable(static_cast<ir::VariableId>(k), DType::int64)});
    for (std::size_t axis = 0; axis < space_.size(); ++axis) {
      const Polynomial id(graph_, graph_.index(axis));
      const Polynomial last = Polynomial(graph_, space_[axis]) - 1;
      for (const Polynomial& fact : {id, last - id, last}) context.always.add_not_negative(fact);
    }
    context.state = {context.boolean(true), context.always};
    for (const Syntax& declaration : context.unit.constants) {
      execute(context, declaration);
      context.constants.merge(context.state.variables);
    }
    for (std::size_t k = 0; const Point& point : kernel_.points)
      context.state.variables[variable_of_point(k++)] =
          point.role == Role::output ? Parts(point.width, graph_.number(point.type, 0)) : Parts{no_fault(graph_)};
  }

  // In the order of `source_of`.
  std::vector<Value> arguments_for(const Function& entry) {
    std::vector<Value> arguments;
    const auto add = [&](Parts parts) {
      arguments.push_back({entry.parameters.at(arguments.size()).type, std::move(parts)});
    };
    for (const bool is_output : {true, false}) {
      for (std::size_t k = 0; k < kernel_.points.size(); ++k) {
        if ((kernel_.points[k].role == Role::output) == is_output)
          add({graph_.integer(variable_of_point(k)), graph_.integer(0)});
      }
    }
    for (std::size_t k = 0; k < kernel_.points.size(); ++k) {
      if (kernel_.points[k].role == Role::constant) add({program_[arrays_[k]].shape[0]});
    }
    return arguments;
  }

  // Defines the outputs and the range checks. An out-of-range read inside a loop is found along with the values. Any
  // other is checked by a separate Map first, which leaves the values free to fuse.
  std::vector<ArrayId> compute_and_check(std::vector<Expr> values, const State& state) {
    std::vector<std::size_t> late;
    for (std::size_t k = 0; k < kernel_.points.size(); ++k) {
      const Expr fault = state.variables.at(variable_of_point(k))[0];
      if (kernel_.points[k].role == Role::output || fault == no_fault(graph_)) continue;
      locate_at(k);
      if (!ir::find_all(graph_, {&fault, 1}, Op::loop).empty()) {
        late.push_back(k);
        values.push_back(fault);
      } else if (graph_.is_size(fault)) {
        check(k, graph_.select(graph_.apply(Op::eq, {items(), graph_.integer(0)}), no_fault(graph_), fault));
      } else {
        check(k, worst_of(program_.define_map({fault}, space_)[0]));
      }
    }
    program_.location = whole_body;
    const std::vector<ArrayId> results = program_.define_map(values, space_);
    for (std::size_t k = 0; k < late.size(); ++k) {
      locate_at(late[k]);
      check(late[k], worst_of(results[results.size() - late.size() + k]));
    }
    return results;
  }

  void locate_at(std::size_t point) {
    const std::set<ir::Location>& lines = locations_[variable_of_point(point)];
    program_.location = lines.empty() ? whole_body : fmt::format("{}", fmt::join(lines, " or "));
  }

  Expr worst_of(ArrayId faults) {
    const ir::Reduce reduce{ir::Reduction::max, faults, 0, static_cast<int>(space_.size())};
    return program_.load(program_.define(reduce, {DType::int64})[0], {});
  }

  void check(std::size_t which, Expr fault) {
    const Point& point = kernel_.points[which];
    const bool has_own_length = point.role == Role::constant || kernel_.work_items;
    program_.define(ir::Check{ir::Severity::failure,
                              graph_.apply(Op::eq, {fault, no_fault(graph_)}),
                              fmt::format("it reads element {{}} of '{}', which has {{}}", point.name),
                              {fault, has_own_length ? program_[arrays_[which]].shape[0] : items()}});
  }

  const Kernel& kernel_;
  ir::Program program_;
  ir::Graph& graph_;
  ir::Shape space_;
  std::vector<ArrayId> arrays_;
  std::map<std::int64_t, std::set<ir::Location>> locations_;
};

std::optional<Unit> parse_expanded(const std::string& source) {
  check_nesting(source);
  const std::optional<std::string> expanded = parser().last_string(quoting(source));
  if (expanded) check_nesting(*expanded);
  try {
    return expanded ? std::optional(parser().parse(*expanded)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // The caller parses the unexpanded source, which gives a better message.
  }
}

}  // namespace

Lifted translate(const Kernel& kernel, bool as_written) {
  const std::string source = source_of(kernel);
  const std::optional<Unit> unit = parse_expanded(source);
  const int dimensions = unit ? unit->dimensions : parser().parse(source).dimensions;
  if (dimensions > 1 && kernel.work_items)
    refuse("a body that uses dimension {} takes its first input's shape, not \"workitems\"", dimensions - 1);
  std::string reason = as_written ? "it was asked for" : "its macros cannot be expanded apart from it";
  try {
    if (unit && !as_written)
      return {std::make_shared<ir::Program>(Builder(kernel, dimensions).lifted(*unit)), dimensions};
  } catch (const CannotLift& cannot_lift) {
    reason = fmt::format("{}: Weft cannot lift {}", cannot_lift.place.empty() ? whole_body : cannot_lift.place,
                         cannot_lift.what);
  }
  return {std::make_shared<ir::Program>(Builder(kernel, dimensions).as_written(source, reason)), dimensions};
}

}  // namespace weft::opencl_c
