// What an Array points to. Nodes are counted references rather than part of an arena, so that expressions can be built
// anywhere with no context; lower.hpp turns them into the IR.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/program.hpp"
#include "weft/array.hpp"

namespace weft::lazy {

using NodePtr = std::shared_ptr<const Node>;

/// What a Formula may refer to while it writes the expression for one element.
class ElementContext {
 public:
  virtual ~ElementContext() = default;

  virtual ir::Graph& graph() = 0;
  /// The element's position.
  virtual const std::vector<ir::Expr>& index() const = 0;
  /// The value of the node's `sizes[which]`.
  virtual ir::Expr size(std::size_t which) = 0;
  virtual ir::Expr read_at(std::size_t operand, std::vector<ir::Expr> position, const ir::EdgeRules& edges) = 0;
  /// Reads an operand that is broadcast to the trailing axes of `position`.
  virtual ir::Expr read_broadcast(std::size_t operand, std::span<const ir::Expr> position) = 0;

  ir::Expr read(std::size_t operand, std::vector<ir::Expr> position) {
    return read_at(operand, std::move(position), {});
  }
};

/// The identity of one fold or one loop over whole arrays.
struct Binder {
  bool is_fold = true;
  bool finished = false;
};

struct Literal {
  ir::Bits value;
};
/// A known Extent as a value. Unlike a literal it need not be compiled in.
struct KnownSize {
  std::int64_t value;
};
struct NamedSize {
  std::string name;
};
struct Parameter {
  std::string name;
  ir::Bits default_value;
};
struct Port {
  std::string name;
};
struct Data {
  Buffer elements;
};
/// The operands are broadcast. A cast to the operand's own type is the identity.
struct Elementwise {
  ir::Op op;
};
/// The function holds no arrays; it reaches them through its context.
struct Formula {
  std::function<ir::Expr(ElementContext&)> element;
  bool elementwise = false;  // Whether it reads the operands that belong to a fold element by element.
};
struct Reducing {
  ir::Reduction kind;
  int first_axis;
  int end_axis;
};
/// An operation on whole arrays. The function gets the operands' arrays and the sizes' values.
struct Collective {
  std::function<ir::Operation(std::span<const ir::ArrayId>, std::span<const ir::Expr>)> operation;
  std::size_t results = 1;
  bool updates = false;  // Whether the result is a changed copy of the first operand.
};
/// The operands are the condition and the details, all without axes.
struct Assertion {
  ir::Severity severity;
  std::string message;
};
/// A check inside a fold, which the fold must carry out to its end (see checks.hpp).
struct DeferredCheck {
  std::function<Array(const Array& witness)> finish;
};
/// A carried array or, with no slot, a loop's index or the position of a fold's row. For a fold, `sizes[0]` is the
/// number of rows.
struct Placeholder {
  std::shared_ptr<Binder> binder;
  std::optional<std::size_t> slot;
  std::optional<std::size_t> axis{};  // If set, it is that free extent of the carried array.
};
/// Its `checks` are lowered in order, in the region that uses it, whether or not they have another use. Its value is
/// the last of them, a condition without axes.
struct Sequence {};
/// The operands are the position, the initial arrays and the next ones.
struct Folding {};
/// The operands are the stop condition, then the placeholders, their initial arrays and their next ones, and last any
/// arrays whose rows are gathered from all iterations. `sizes[0]` is the count.
struct Iterating {
  std::shared_ptr<Binder> binder;
  std::size_t carried;
};
/// The operands are the condition, the first arm's results and the second arm's. `sizes` has the extents that
/// they share. An arm may begin with a Sequence, which is no result.
struct Branching {};
/// The operands are the program's inputs and then its parameters. The results are its outputs, and then each extent of
/// each of those.
struct Calling {
  std::shared_ptr<const ir::Program> program;
  std::string label;
};
/// A copy of the operand, with respect to which a derivative is taken.
struct Varied {};
/// The operands are the Varied arrays, then the results of a function of them, and then the seeds: a tangent for each
/// of the former, or in reverse mode a cotangent for each of the latter. The results are the other side's.
struct Differentiating {
  bool is_reverse;
  std::size_t sources;
  std::size_t results;
};
/// A complex array (see parts.hpp). The operands are its parts and, if it came from one, their interleaved array.
struct Pair {};
/// One result of a Collective, a Folding, an Iterating, a Branching, a Calling or a Differentiating.
struct Projection {
  std::size_t which;
};
/// An extent of such a result, as the IR has it.
struct ProjectedExtent {
  std::size_t which;
  std::size_t axis;
};

using Kind = std::variant<Literal, KnownSize, NamedSize, Parameter, Port, Data, Elementwise, Formula, Reducing,
                          Collective, Iterating, Branching, Assertion, DeferredCheck, Placeholder, Folding, Calling,
                          Pair, Projection, ProjectedExtent, Sequence, Varied, Differentiating>;

struct Description {
  Kind kind;
  DType type;
  Shape shape;
  std::vector<Array> operands;
  std::vector<Extent> sizes;
  std::vector<Array> checks;  // They run before the node is computed.
  bool weak = false;
};

/// Marks a node as part of a loop's or a fold's step, and tells whether it depends on what a fold carries.
struct Scope {
  std::shared_ptr<Binder> binder;
  bool carried;
};

struct Node : Description {
  explicit Node(Description description) : Description(std::move(description)) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  /// Frees a long chain without recursion.
  ~Node();

  bool is_in_fold() const {
    return std::ranges::any_of(scopes, [](const Scope& scope) { return scope.binder->is_fold; });
  }

  std::vector<Scope> scopes;
  ir::Location location;
};

/// Access to the private members of Array and Extent.
struct Handles {
  static Array wrap(NodePtr node) { return Array(std::move(node)); }
  static NodePtr& pointer(Array& array) { return array.node_; }
  static const NodePtr& pointer(const Array& array) { return array.node_; }
  static NodePtr& pointer(Extent& extent) { return extent.node_; }
  static const NodePtr& pointer(const Extent& extent) { return extent.node_; }
};

inline const Node& node_of(const Array& array) { return *Handles::pointer(array); }

/// Makes a node. `operation` names it in errors. Only a Pair may be complex.
Array make(std::string_view operation, Description description);

/// The value of a literal of an integer type that fits in an int64.
std::optional<std::int64_t> as_integer_literal(const Array& array);

/// The nodes that must be lowered before this one.
std::vector<const Node*> dependencies_of(const Node& node);

/// Every node that the roots reach, after its dependencies. The search stops at nodes that `enter` declines.
std::vector<const Node*> post_order(std::span<const Array> roots, const std::function<bool(const Node&)>& enter);

}  // namespace weft::lazy
