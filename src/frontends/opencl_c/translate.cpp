// The Program around a body: its ports, the checks of its reads, and its outputs.
#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/library.hpp"
#include "frontends/opencl_c/memory.hpp"
#include "frontends/opencl_c/nesting.hpp"
#include "frontends/opencl_c/scatter.hpp"
#include "frontends/opencl_c/source.hpp"
#include "ir/compact.hpp"
#include "ir/edges.hpp"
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
    declare_space(dimensions);
    for (const Point& point : kernel.points) {
      const ir::Shape items = point.role == Role::parameter ? ir::Shape{graph_.integer(1)}
                              : has_own_length(point)       ? ir::Shape{declare_extent("length of " + point.name)}
                                                            : space_;
      arrays_.push_back(point.role == Role::output
                            ? ArrayId{}
                            : program_.define(ir::Input{point.name}, {point.type}, with_width(items, point))[0]);
    }
    if (is_sized_by_parameters(kernel)) program_.define(ir::Input{"the work-items"}, {DType::boolean}, space_);
  }

  /// Throws CannotLift.
  ir::Program lifted(const Unit& unit, const std::map<std::size_t, Scattered>& scattered) {
    Context context{kernel_, unit, program_, graph_, space_, arrays_, scattered};
    start(context);
    const Function& entry = unit.functions.at(std::string(entry_name));
    call(context, entry, arguments_for(entry));
    locations_ = std::move(context.locations);

    std::vector<Expr> values;
    for (std::size_t k = 0; k < kernel_.points.size(); ++k) {
      if (kernel_.points[k].role != Role::output) continue;
      for (const Expr part : context.state.variables.at(variable_of_point(k)))
        values.push_back(graph_.cast(part, kernel_.points[k].type));
      if (scattered.contains(k)) add_positions(context, k, values);
    }
    const std::vector<ArrayId> results = compute_and_check(values, context.state);
    std::span rest(results);
    for (std::size_t k = 0; k < kernel_.points.size(); ++k) {
      const Point& point = kernel_.points[k];
      if (point.role != Role::output) continue;
      locate_at(k);
      const bool is_scattered = scattered.contains(k);
      program_.outputs.push_back({point.name, is_scattered ? put_in_place(point, rest, context.scattered.at(k).is_read)
                                                           : interleaved(point, rest)});
      rest = rest.subspan(is_scattered ? 2 * point.width + 1 : point.width);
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
  Expr declare_extent(std::string name) { return program_.declare({ir::Variable::Kind::extent, std::move(name)}); }

  void declare_space(int dimensions) {
    std::map<std::string, Expr> named;
    const ir::Overloaded extent_of{[&](std::int64_t count) { return graph_.integer(count); },
                                   [&](const std::string& name) {
                                     if (!named.contains(name)) named[name] = declare_extent(name);
                                     return named[name];
                                   }};
    for (int axis = 0; axis < dimensions; ++axis)
      space_.push_back(kernel_.work_items.empty() ? declare_extent(fmt::format("axis {}", axis))
                                                  : std::visit(extent_of, kernel_.work_items[dimensions - 1 - axis]));
  }

  bool has_own_length(const Point& point) const {
    return point.role != Role::output && (point.role != Role::input || !kernel_.work_items.empty());
  }

  // From an array for each lane.
  ArrayId interleaved(const Point& point, std::span<const ArrayId> lanes) {
    const std::vector<Expr> index = program_.identity(space_);
    Expr element = program_.load(lanes[0], index);
    for (int lane = 1; lane < point.width; ++lane)
      element = graph_.select(graph_.apply(Op::eq, {graph_.index(space_.size()), graph_.integer(lane)}),
                              program_.load(lanes[lane], index), element);
    return program_.define_map({element}, with_width(space_, point))[0];
  }

  // For a scattered output: where each lane goes, or -1, and then the element if it is written out of range.
  void add_positions(const Context& context, std::size_t point, std::vector<Expr>& values) {
    const Expr element = context.scattered.at(point).element.value_or(graph_.integer(0));
    const Expr first = graph_.mul(element, graph_.integer(kernel_.points[point].width));
    Expr is_written = context.boolean(false);
    for (std::int64_t lane = 0; const Expr mark : context.state.variables.at(variable_of_marks(point))) {
      values.push_back(graph_.select(mark, graph_.add(first, graph_.integer(lane++)), graph_.integer(-1)));
      is_written = graph_.apply(Op::bit_or, {is_written, mark});
    }
    const Expr fault = graph_.select(ir::in_range(graph_, element, items()), no_fault(graph_), element);
    values.push_back(graph_.select(is_written, fault, no_fault(graph_)));
  }

  // From the lanes' values, and what `add_positions` gives.
  ArrayId put_in_place(const Point& point, std::span<const ArrayId> parts, bool is_read) {
    const auto lanes = static_cast<std::size_t>(point.width);
    const std::span positions = parts.subspan(lanes, lanes);
    const Expr fault = worst_of(parts[2 * lanes]);
    program_.define(ir::Check{ir::Severity::failure,
                              graph_.apply(Op::eq, {fault, no_fault(graph_)}),
                              fmt::format("it writes element {{}} of '{}', which has {{}}", point.name),
                              {fault, items()}});
    if (is_read) {
      const Expr most = most_writes(program_, graph_.mul(items(), graph_.integer(point.width)), positions);
      program_.define(
          ir::Check{ir::Severity::failure,
                    graph_.apply(Op::le, {most, graph_.number(DType::int32, 1)}),
                    fmt::format("{{}} work-items change one element of '{}', which needs atomics", point.name),
                    {most}});
    }
    return define_scatter(program_, with_width(space_, point), parts.first(lanes), positions);
  }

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
    for (const auto& [k, output] : context.scattered)
      context.state.variables[variable_of_marks(k)] = Parts(kernel_.points[k].width, context.boolean(false));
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
    program_.define(ir::Check{ir::Severity::failure,
                              graph_.apply(Op::eq, {fault, no_fault(graph_)}),
                              fmt::format("it reads element {{}} of '{}', which has {{}}", point.name),
                              {fault, has_own_length(point) ? program_[arrays_[which]].shape[0] : items()}});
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

int dimensions_of(const Kernel& kernel, const std::optional<Unit>& unit, const std::string& source) try {
  const int used = unit ? unit->dimensions : parser().parse(source).dimensions;
  const auto given = static_cast<int>(kernel.work_items.size());
  if (given > 0 && used > given)
    refuse("the body uses dimension {}, so \"workitems\" must be a list of {}, or be left out", used - 1, used);
  return std::max(used, given);
} catch (const ProgramError& error) {
  std::vector<Diagnostic> all;
  for (const Diagnostic& each : error.diagnostics()) all.push_back(in_users_text(each, kernel));
  throw ProgramError(all);
}

}  // namespace

// An output is taken as scattered only once a write to it has proved not to be the work-item's own.
Lifted translate(const Kernel& kernel, bool as_written) {
  const std::string source = source_of(kernel);
  const std::optional<Unit> unit = parse_expanded(source);
  const int dimensions = dimensions_of(kernel, unit, source);
  std::string reason = as_written ? "it was asked for" : "its macros cannot be expanded apart from it";
  for (std::map<std::size_t, Scattered> scattered; unit && !as_written;) {
    try {
      return {std::make_shared<ir::Program>(Builder(kernel, dimensions).lifted(*unit, scattered)), dimensions};
    } catch (const CannotLift& cannot_lift) {
      reason = fmt::format("{}: Weft cannot lift {}", cannot_lift.place.empty() ? whole_body : cannot_lift.place,
                           cannot_lift.what);
      if (!cannot_lift.output) break;
      scattered.try_emplace(*cannot_lift.output);
    }
  }
  return {std::make_shared<ir::Program>(Builder(kernel, dimensions).as_written(source, reason)), dimensions};
}

}  // namespace weft::opencl_c
