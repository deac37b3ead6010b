// The lifter executes a body symbolically, once for all work-items, with IR expressions for values.
//
// A branch runs both ways and joins the two states with selects. A jump saves its state, to be joined at its target.
//
// A value is a list of scalar "parts". A part of type int, uint or ulong may be "wide": held as an int64. Ids and sizes
// are wide, and so are the array positions computed from them (see positions.hpp). That lets arrays exceed 2^31
// elements, and lets the compiler recognise stencil windows.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontends/opencl_c/kernel.hpp"
#include "frontends/opencl_c/syntax.hpp"
#include "ir/index/facts.hpp"

namespace weft::opencl_c {

using ir::Facts;
using ir::Polynomial;

/// Thrown for code that the lifter cannot prove it would translate correctly.
struct CannotLift {
  std::string what;
  std::string place{};
  std::optional<std::size_t> output{};  // The point, if it may lift once that is taken as scattered.
};

using Parts = std::vector<ir::Expr>;

/// A pointer has two parts: the number of the variable or point that it points into, and an offset in parts.
struct Value {
  Type type;
  Parts parts;
};

/// Declared variables get their numbers from Syntax. Points and the lifter's temporaries get these.
constexpr std::int64_t variable_of_point(std::size_t point) { return -1 - static_cast<std::int64_t>(point); }
constexpr std::int64_t first_temporary = std::int64_t{1} << 32;
/// For a scattered output: whether each part of the element has been written.
constexpr std::int64_t variable_of_marks(std::size_t point) { return first_temporary + variable_of_point(point); }

/// An output of which each work-item uses one element, though not provably its own.
struct Scattered {
  std::optional<ir::Expr> element{};
  bool is_read = false;
};

struct State {
  ir::Expr guard;  // Whether a work-item gets here.
  Facts facts;     // What is known about the work-items that do.
  /// An output point's variable holds the work-item's own element. An input's holds the last position at which it was
  /// read out of range, or `no_fault`.
  std::map<std::int64_t, Parts> variables;
};

/// A loop or a switch, and the states saved by the `break` and `continue` statements that jump to it.
struct Target {
  bool is_loop;
  bool is_unrolled = true;
  std::vector<State> breaks{};
  std::vector<State> continues{};
};

struct Call {
  std::int64_t result;        // This and `has_returned` are variable numbers.
  std::int64_t has_returned;  // A flag that carries a `return` out of a loop that is not unrolled.
  std::vector<State> returns{};
  std::vector<Target> targets{};
};

struct Context {
  const Kernel& kernel;
  const Unit& unit;
  ir::Program& program;
  ir::Graph& graph;
  ir::Shape space;                             // The index space of the work-items.
  std::vector<ir::ArrayId> arrays;             // The input array of each point that is read.
  std::map<std::size_t, Scattered> scattered;  // By point.

  State state{};
  Facts always{};  // True for every work-item, whether it gets here or not.
  std::vector<Call> calls{};
  std::map<std::int64_t, Parts> constants{};  // At the program's scope.
  std::map<Parts, ir::ArrayId> tables{};
  std::int64_t temporaries = first_temporary;
  std::int64_t steps = 0;
  ir::Location location{};  // Of the expression being evaluated.
  /// By a point's variable, the lines that write the output, or that may read the input out of range.
  std::map<std::int64_t, std::set<ir::Location>> locations{};

  bool is_reached() const { return graph.as_integer(state.guard) != 0; }
  ir::Expr boolean(bool value) const { return graph.constant(DType::boolean, value ? 1 : 0); }
};

/// The state for those work-items for which the condition is as given.
State restricted(Context& context, State state, ir::Expr condition, bool holds);
/// Merges in the state of other work-items. `choice`, if given, is true for those, and selects in place of their guard.
void join(Context& context, const State& other, std::optional<ir::Expr> choice = {});
/// Runs one action for the work-items where the condition holds, and the other for the rest.
void branch(Context& context, ir::Expr condition, const std::function<void()>& then,
            const std::function<void()>& otherwise);

/// A select between two parts of one C type, either of which may be wide.
ir::Expr choose(ir::Graph& graph, ir::Expr condition, ir::Expr a, ir::Expr b);
Value zero_of(ir::Graph& graph, const Type& type);

Value evaluate(Context& context, const Syntax& expression);
void execute(Context& context, const Syntax& statement);
void execute_loop(Context& context, const Syntax& loop);
void jump(Context& context, std::string_view kind);
Value call(Context& context, const Function& function, const std::vector<Value>& arguments);
Value call_built_in(Context& context, std::string_view name, const std::vector<Value>& arguments, const Type& result);

}  // namespace weft::opencl_c
