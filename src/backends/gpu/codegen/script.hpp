// Writing one kernel's functions and the commands that run them.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "backends/gpu/codegen/module.hpp"
#include "backends/gpu/codegen/text.hpp"

namespace weft::gpu {

/// A number that the host works out for each launch. A comparison gives 0 or 1.
class Size {
 public:
  Size(std::int64_t value) : value_(value) {}
  Size(ir::Graph& graph, ir::Expr expr) : graph_(&graph), expr_(expr) {}

  ir::Expr in(ir::Graph& graph) const { return graph_ != nullptr ? expr_ : graph.integer(value_); }

  friend Size operator+(const Size& a, const Size& b) { return apply(ir::Op::add, a, b); }
  friend Size operator-(const Size& a, const Size& b) { return apply(ir::Op::sub, a, b); }
  friend Size operator*(const Size& a, const Size& b) { return apply(ir::Op::mul, a, b); }
  friend Size operator/(const Size& a, const Size& b) { return apply(ir::Op::div, a, b); }
  friend Size operator%(const Size& a, const Size& b) { return apply(ir::Op::rem, a, b); }
  friend Size operator<(const Size& a, const Size& b) { return apply(ir::Op::lt, a, b); }
  friend Size operator>(const Size& a, const Size& b) { return b < a; }
  friend Size equal(const Size& a, const Size& b) { return apply(ir::Op::eq, a, b); }
  friend Size least(const Size& a, const Size& b) { return apply(ir::Op::minimum, a, b); }
  friend Size most(const Size& a, const Size& b) { return apply(ir::Op::maximum, a, b); }
  friend Size ceil_divide(const Size& a, const Size& b) { return (a + b - 1) / b; }
  friend Size choose(const Size& condition, const Size& a, const Size& b) {
    return condition * a + (1 - condition) * b;
  }

 private:
  static Size apply(ir::Op op, const Size& a, const Size& b);

  ir::Graph* graph_ = nullptr;
  ir::Expr expr_{};
  std::int64_t value_ = 0;
};

/// A module's functions. Functions with identical text are emitted once.
struct Functions {
  std::map<std::string, std::size_t> numbers;  // By their text after the name.
  std::string source;
};

/// What a function is given, under the names that its body uses.
struct Arguments {
  template <class T>
  using Named = std::vector<std::pair<std::string, T>>;

  Named<ir::ArrayId> written;
  Named<ir::ArrayId> read;
  Named<Size> numbers;  // Each is an `idx`, which QUOTIENT and REMAINDER can divide by.
  Named<Size> words{};  // Each is an i64.
};

class Script {
 public:
  Script(ir::Program& of, Functions& functions, const compiler::Kernel& from, const Dialect& language,
         const Schedule& how)
      : program(of), kernel(from), dialect(language), schedule(how), functions_(functions) {}

  ir::Program& program;
  const compiler::Kernel& kernel;
  const Dialect& dialect;
  const Schedule& schedule;

  ir::ArrayId result(std::size_t which = 0) const { return kernel.results[which]; }
  DType type(ir::ArrayId array) const { return program[array].type; }
  std::size_t rank(ir::ArrayId array) const { return program[array].shape.size(); }
  Size size(ir::Expr expr) const { return {program.graph, expr}; }
  /// The product of the extents of the axes [first, end).
  Size count(ir::ArrayId array, std::size_t first = 0, std::size_t end = 1) const;

  /// Stores the expression's current value in a new variable, and returns that.
  Size hold(const Size& value);
  void set(const Size& variable, const Size& value);
  ir::ArrayId scratch(DType type, const Size& count);
  ir::ArrayId alias_of(ir::ArrayId array);
  void point(ir::ArrayId alias, ir::ArrayId array) { commands_.push_back({Point{alias, array}}); }
  void exchange(ir::ArrayId a, ir::ArrayId b);

  void when(const Size& condition, const std::function<void()>& body) { branch(condition, false, body); }
  void repeat_while(const Size& condition, const std::function<void()>& body) { branch(condition, true, body); }

  /// Runs the body in each thread of each group.
  void dispatch(const Size& groups, const Arguments& arguments, std::string_view body);
  /// Runs the body for each `w` below the count, in any order. It may `continue`.
  void for_each(const Size& count, Arguments arguments, std::string_view body);

  void add(Command command) { commands_.push_back(std::move(command)); }

  /// A stage's values as the device is to compute them. The host does their float64 arithmetic on settings, which most
  /// GPUs are slow at, and each thread would repeat.
  std::vector<ir::Expr> for_device(std::span<const ir::Expr> roots);
  /// Adds the variables that generated code reads to the arguments, and the arrays that are not staged.
  void pass_operands(std::span<const ir::Expr> roots, Arguments& arguments) const;

  std::vector<Command> take_commands() { return std::move(commands_); }

 private:
  void branch(const Size& condition, bool repeats, const std::function<void()>& body);
  ir::ArrayId new_array(DType type);

  Functions& functions_;
  std::vector<Command> commands_;
  std::size_t hoisted_ = 0;  // The arguments that `for_device` has added.
};

/// The arrays of passes that each read what the one before has written. The last writes the result.
class PingPong {
 public:
  PingPong(Script& script, ir::ArrayId source, ir::ArrayId result, const Size& count);

  /// Comes before each pass.
  void begin(const Size& is_last) const;
  /// Comes after each.
  void end() const;

  ir::ArrayId from;
  ir::ArrayId to;

 private:
  Script& script_;
  ir::ArrayId spare_;
  ir::ArrayId result_;
};

}  // namespace weft::gpu
