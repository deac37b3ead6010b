// The Program: what an array program means, whichever language it was written in.
//
// A program is a list of definitions, each of which reads only those before it. Most define arrays. An array is a type,
// a shape and, as a rule, a scalar function of its index (Map); the collective operations stand beside that.
// An extent is a size (see Graph::is_size), so it may be known only at run time, and through Let it may depend on data.
//
// A Loop or a Branch holds further definitions in regions. What a region defines is visible only inside it. No array
// ever changes: an Update gives a new one, and it is the planner that lets the two share their memory. A carried array,
// or a result of a Loop or a Branch, has the extents of the arrays that it is handed. Where those differ, its own is a
// free extent: a computed variable, which each handing over sets.
//
// The bits of a Map are fixed by its expression, apart from the operations that op.hpp defines by a bound.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "ir/graph.hpp"
#include "weft/buffer.hpp"

namespace weft::ir {

using Shape = std::vector<Expr>;

struct ArrayType {
  DType type;
  Shape shape;
};

/// A scalar that is fixed for a whole run or, if a region computes it, for one execution of that region.
struct Variable {
  enum class Kind : std::uint8_t {
    parameter,  // The caller may set it.
    extent,     // The first input whose shape names it sets it.
    computed,   // A Let, a Loop or a Branch sets it.
  };
  Kind kind;
  std::string name;
  DType type = DType::int64;
  Bits default_value = 0;
};

/// An array that the caller gives. Each extent is a constant or a variable.
struct Input {
  std::string name;
  bool is_complex = false;  // As the caller sees it. In the IR it is floats with a last axis of 2.
  bool is_donated = false;  // The run may overwrite it. Only the runtime's own programs say so, and it is not stored.
};

struct Constant {
  Buffer elements;
};

/// Arrays of one shape, each element of which is an expression of its index.
struct Map {
  std::vector<Expr> values;
};

enum class Reduction : std::uint8_t { sum, product, min, max, argmin, argmax };

enum class Factorisation : std::uint8_t { lu, solve, cholesky, qr, eigh, eigenvalues, svd, full_svd, singular_values };

/// Removes the axes [first_axis, end_axis) of the source.
///
/// Floats are added and multiplied in the order that reduction.hpp defines, and -0.0 counts as less than 0.0.
/// NaN wins in min, max, argmin and argmax. The last two give the first such position, as an int64 that counts over the
/// removed axes in row-major order. No elements give the operation's identity, or position 0.
struct Reduce {
  Reduction kind;
  ArrayId source;
  int first_axis;
  int end_axis;
  bool keeps_order = false;  // If not, the planner may make it a sequential loop, alike for every device.
};

/// Removes the last axis of the source and gives two arrays: each row's element number `rank` in ascending order,
/// and the one after it. Both ranks are clamped to the row. A row with a NaN gives NaN, and an empty one 0.
struct NthElement {
  ArrayId source;
  Expr rank;
};

/// Running sums, minima or maxima along an axis, each element included. They start afresh at each multiple of
/// `segment`, which is at least 1, and run through each segment from its front or from its back. reduction.hpp defines
/// the order.
struct Scan {
  Reduction kind;
  ArrayId source;
  int axis;
  Expr segment;
  bool backwards;
};

/// Each row of the last axis in ascending order, or the int64 positions that put it so. It is stable, and NaN comes
/// last.
struct Sort {
  ArrayId source;
  bool gives_positions;
};

/// The vector `base` with each of `values` added into it, or taken into its minimum or maximum, at the int64 position
/// beside it. Floats are added in float64, in an order that is the device's own. Positions out of range are ignored.
struct Scatter {
  Reduction kind;
  ArrayId base;
  ArrayId positions;
  ArrayId values;
};

/// `base` with a window replaced by `values`, which has the same rank: element i of it goes to `start + step * i` along
/// each axis. The window must be in range unless it is empty.
struct Update {
  ArrayId base;
  ArrayId values;
  std::vector<Expr> start;         // Sizes.
  std::vector<std::int64_t> step;  // No step is 0.
};

/// `base` with each of the vector `values` written at the int64 position beside it, which counts in row-major order. Of
/// equal positions the last wins. Positions out of range are ignored.
struct UpdateAt {
  ArrayId base;
  ArrayId positions;
  ArrayId values;
};

/// The int64 positions at which a bool vector is true, ascending. The result's extent must be their number.
struct Compact {
  ArrayId mask;
};

/// A collective operation on each segment of a ragged array. Segment s is the elements [offsets[s], offsets[s + 1]) of
/// the vector `source`, and the int64 offsets must rise from 0 to its length. Positions count from a segment's start.
struct Segmented {
  enum class Action : std::uint8_t {
    reduce,  // As Reduce, with one result for each segment. A segment is one leaf, however long.
    scan,    // As Scan, forwards. Floats are added one by one, in float64.
    sort,    // These two are as Sort.
    order,
    owners,  // The int32 number of each element's segment. It has no elements to read, so `source` is `offsets`.
  };
  Action action;
  ArrayId source;
  ArrayId offsets;
  Reduction kind = Reduction::sum;
};

/// The discrete Fourier transform of each row of complex numbers: the source is floats, of shape [..., n, 2].
/// The inverse divides by n. The error is that of a fast transform, and a row's bits depend on that row alone.
struct Fourier {
  ArrayId source;
  bool inverse;
};

/// Sums of products, as in Einstein's notation. Each axis of an operand has a label. Those below the result's rank are
/// its axes, and the others are summed over. Axes with one label have one extent, or the constant 1, which broadcasts.
/// The order of a float sum is not defined, but is the same in every run.
struct Contract {
  std::array<ArrayId, 2> operands;
  std::array<std::vector<int>, 2> labels;
};

/// One of LAPACK's factorisations of each matrix in a batch. factorisation.hpp defines the arrays.
struct Factorise {
  Factorisation kind;
  ArrayId source;
};

/// An OpenCL C kernel that is run as it is written, since it could not be lifted. Its arguments are the results, which
/// are vectors of zeros before it runs, then the arrays, and then the counts as ints.
struct Native {
  std::string source;
  std::string entry;
  std::string reason;
  std::vector<ArrayId> arrays{};
  std::vector<Expr> range;  // Sizes: the work-items in one to three dimensions.
  std::vector<Expr> counts{};
  std::int64_t group_size = 0;  // Along dimension 0. With 0, the driver chooses.
};

/// Definitions that run in order, and the arrays that they hand back.
struct Region {
  std::vector<std::size_t> definitions{};  // Places in the program's table.
  std::vector<ArrayId> yields{};
};

/// The first definition of a loop's body. Its results are the carried arrays, as they are at the start of an iteration.
struct Carried {};

/// Runs the body `count` times, or until `stop` is true at its end. The first yields are the next values of the carried
/// arrays, and the first results are their last values. Each further result is a further yield of all iterations,
/// joined along the first axis; its first extent is a computed variable that the loop sets.
struct Loop {
  Expr count;        // A size. With 0 or less, the body does not run.
  VariableId index;  // Computed: 0, 1, 2 and so on.
  std::vector<ArrayId> initial;
  Region body;
  Expr stop;
};

/// Runs the first arm if the condition is true, and otherwise the second. The results are its yields.
struct Branch {
  Expr condition;
  std::array<Region, 2> arms;
};

struct Let {
  VariableId variable;
  Expr value;
};

enum class Severity : std::uint8_t {
  warning,
  refusal,  // An InputError.
  failure,  // A RunError.
  print,    // A line for the user, each time.
};

constexpr bool stops_run(Severity severity) { return severity == Severity::refusal || severity == Severity::failure; }

/// Where the condition is false: stops the run before anything later is computed, adds a warning, or prints.
/// Each "{}" in the message stands for the next detail.
struct Check {
  Severity severity;
  Expr condition;
  std::string message;
  std::vector<Expr> details;
};

using Operation = std::variant<Input, Constant, Map, Reduce, NthElement, Scan, Sort, Scatter, Update, UpdateAt, Compact,
                               Segmented, Fourier, Contract, Factorise, Native, Carried, Loop, Branch, Let, Check>;

/// Where in the user's source something was written, such as "solve.py, line 12". Empty if that is not known.
using Location = std::string;

struct Definition {
  Operation operation;
  std::vector<ArrayId> results;  // They share one shape, except in a Factorise, Carried, Loop or Branch.
  Location location{};
};

/// A computed array that the caller gets. No array is two outputs.
struct Output {
  std::string name;
  ArrayId array;
  bool is_complex = false;  // As for an Input.
};

struct Program {
  Graph graph;
  std::vector<Variable> variables;
  std::vector<ArrayType> arrays;
  std::vector<std::size_t> definer;  // For each array, its place in `definitions`.
  /// All of them, nested or not, in order. A Loop or a Branch comes right after the definitions in its regions.
  std::vector<Definition> definitions;
  std::vector<std::size_t> top_level;  // The places of those that are in no region.
  std::vector<Output> outputs;
  Location location;  // Given to each definition as it is made.

  const ArrayType& operator[](ArrayId array) const { return arrays[slot(array)]; }
  const Definition& definition_of(ArrayId array) const { return definitions[definer[slot(array)]]; }

  /// Adds a variable and gives the expression that reads it.
  Expr declare(Variable variable);
  /// Appends a definition to the top level.
  std::vector<ArrayId> define_with(Operation operation, const std::vector<ArrayType>& results);
  /// The same where the results have one shape.
  std::vector<ArrayId> define(Operation operation, const std::vector<DType>& types = {}, const Shape& shape = {});
  std::vector<ArrayId> define_map(const std::vector<Expr>& values, const Shape& shape);

  /// The definitions that are made between these two calls leave the top level, and form the region.
  std::size_t open_region() const { return top_level.size(); }
  Region close_region(std::size_t opened, std::vector<ArrayId> yields);

  const std::vector<ArrayId>& carried_by(const Loop& loop) const {
    return definitions[loop.body.definitions[0]].results;
  }
  VariableId variable_of(Expr variable) const { return static_cast<VariableId>(graph[variable].payload); }

  Expr load(ArrayId array, std::vector<Expr> position, const EdgeRules& edges = {});
  /// The index of the element being computed: `index` nodes, and 0 on an axis of extent 1.
  std::vector<Expr> identity(const Shape& shape);
};

/// The input arrays, in the order of their definitions.
std::vector<ArrayId> inputs_of(const Program& program);

/// The extents of the labels that the operands have, in order.
Shape extents_by_label(const Program& program, const Contract& contract);

/// "warn", "require", "ensure" or "print".
std::string_view name_of(Severity severity);

/// A port's array as the caller sees it.
ArrayType port_type(ArrayType array, bool is_complex);

std::string_view name_of(Reduction kind);
std::optional<Reduction> parse_reduction(std::string_view name);
std::string_view name_of(Segmented::Action action);
std::optional<Segmented::Action> parse_segmented_action(std::string_view name);
constexpr bool gives_position(Reduction kind) { return kind == Reduction::argmin || kind == Reduction::argmax; }

/// Empty unless the operation is a Loop or a Branch.
std::span<const Region> regions_of(const Operation& operation);

/// Pointers to an operation's expressions, and to the arrays that it takes whole, including its regions' yields.
struct References {
  std::vector<Expr*> expressions;
  std::vector<ArrayId*> sources;
};
References references_of(Operation& operation);
std::vector<Expr> expressions_of(Operation operation);
std::vector<ArrayId> sources_of(Operation operation);

/// For `std::visit`.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace weft::ir
