#include "frontends/array/node.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "base/errors.hpp"
#include "frontends/array/call.hpp"

namespace weft {
namespace {

// Those of the innermost living Caller.
thread_local const char* calling_file = nullptr;
thread_local unsigned calling_line = 0;

}  // namespace

Caller::Caller(const char* file, unsigned line) : outer_file_(calling_file), outer_line_(calling_line) {
  if (line == 0) return;
  calling_file = file;
  calling_line = line;
}

Caller::~Caller() {
  calling_file = outer_file_;
  calling_line = outer_line_;
}

}  // namespace weft

namespace weft::lazy {
namespace {

void release_dependencies(Node& node, std::vector<NodePtr>& into) {
  const auto release = [&](auto& handles) {
    for (auto& handle : handles) into.push_back(std::move(Handles::pointer(handle)));
    handles.clear();
  };
  release(node.operands);
  release(node.checks);
  release(node.sizes);
  release(node.shape);
}

void add_scope(std::vector<Scope>& scopes, const Scope& scope) {
  const auto known = std::ranges::find(scopes, scope.binder, &Scope::binder);
  if (known == scopes.end()) {
    scopes.push_back(scope);
  } else {
    known->carried = known->carried || scope.carried;
  }
}

std::vector<Scope> scopes_of(const Node& node) {
  std::vector<Scope> scopes;
  if (const auto* placeholder = std::get_if<Placeholder>(&node.kind)) {
    scopes.push_back({placeholder->binder, placeholder->slot && placeholder->binder->is_fold});
  }
  for (const Array& operand : node.operands) {
    for (const Scope& scope : node_of(operand).scopes) add_scope(scopes, scope);
  }
  for (const Array& check : node.checks) {
    for (const Scope& scope : node_of(check).scopes) add_scope(scopes, {scope.binder, false});
  }
  for (const Shape* extents : {&node.shape, &node.sizes}) {
    for (const Extent& extent : *extents) {
      if (extent.known()) continue;
      for (const Scope& scope : Handles::pointer(extent)->scopes) add_scope(scopes, scope);
    }
  }
  if (const auto* iterating = std::get_if<Iterating>(&node.kind)) {
    std::erase_if(scopes, [&](const Scope& scope) { return scope.binder == iterating->binder; });
  } else if (std::holds_alternative<Folding>(node.kind)) {
    const auto& own = std::get<Placeholder>(node_of(node.operands[0]).kind).binder;
    std::erase_if(scopes, [&](const Scope& scope) { return scope.binder == own; });
  }
  return scopes;
}

void check_scopes(std::string_view operation, const Node& node) {
  if (std::ranges::any_of(node.scopes, [](const Scope& scope) { return scope.binder->finished; })) {
    refuse("{}: an array from inside a step is used after its fold or iterate", operation);
  }
  if (node.is_in_fold() &&
      (std::holds_alternative<Collective>(node.kind) || std::holds_alternative<Iterating>(node.kind) ||
       std::holds_alternative<Branching>(node.kind) || std::holds_alternative<Differentiating>(node.kind))) {
    refuse("{} cannot depend on the row of a fold", operation);
  }
  const auto* formula = std::get_if<Formula>(&node.kind);
  const bool mixes_elements =
      (formula != nullptr && !formula->elementwise) || std::holds_alternative<Reducing>(node.kind);
  if (mixes_elements && std::ranges::any_of(node.scopes, &Scope::carried)) {
    refuse("{}: a fold's step may use what it carries only element by element; carry several arrays with fold_many",
           operation);
  }
}

}  // namespace

Node::~Node() {
  std::vector<NodePtr> pending;
  release_dependencies(*this, pending);
  while (!pending.empty()) {
    const NodePtr next = std::move(pending.back());
    pending.pop_back();
    // No one else can see a node with one owner, and `make` does not create it const.
    if (next.use_count() == 1) release_dependencies(const_cast<Node&>(*next), pending);
  }
}

Array make(std::string_view operation, Description description) {
  if (description.shape.size() > ir::max_rank) {
    refuse("{}: an array has at most {} axes, not {}", operation, ir::max_rank, description.shape.size());
  }
  DType widest = std::holds_alternative<Pair>(description.kind) ? DType::boolean : description.type;
  for (const Array& operand : description.operands) widest = std::max(widest, operand.dtype());
  if (is_complex(widest)) refuse("{} is not defined on {}", operation, name_of(widest));
  auto node = std::make_shared<Node>(std::move(description));
  node->scopes = scopes_of(*node);
  if (calling_line > 0)
    node->location = calling_line == no_line ? calling_file : fmt::format("{}, line {}", calling_file, calling_line);
  check_scopes(operation, *node);
  return Handles::wrap(std::move(node));
}

std::optional<std::int64_t> as_integer_literal(const Array& array) {
  const auto* literal = std::get_if<Literal>(&node_of(array).kind);
  if (literal == nullptr || !is_integer(array.dtype()) || !ir::fits(literal->value, array.dtype(), DType::int64)) {
    return std::nullopt;
  }
  return ir::from_bits<std::int64_t>(literal->value);
}

std::vector<const Node*> dependencies_of(const Node& node) {
  std::vector<const Node*> all;
  const auto add = [&](const auto& handles) {
    for (const auto& handle : handles) {
      if (const NodePtr& pointer = Handles::pointer(handle)) all.push_back(pointer.get());
    }
  };
  // An operand's own checks come before this node's, so the earliest cause is the one reported.
  add(node.operands);
  add(node.shape);
  add(node.sizes);
  add(node.checks);
  return all;
}

std::vector<const Node*> post_order(std::span<const Array> roots, const std::function<bool(const Node&)>& enter) {
  std::vector<const Node*> order;
  std::unordered_set<const Node*> seen;
  std::vector<std::pair<const Node*, bool>> stack;
  for (const Array& root : std::views::reverse(roots)) stack.emplace_back(&node_of(root), false);
  while (!stack.empty()) {
    const auto [node, dependencies_done] = stack.back();
    stack.pop_back();
    if (dependencies_done) {
      order.push_back(node);
    } else if (seen.insert(node).second && enter(*node)) {
      stack.emplace_back(node, true);
      const std::vector<const Node*> dependencies = dependencies_of(*node);
      for (const Node* each : std::views::reverse(dependencies)) stack.emplace_back(each, false);
    }
  }
  return order;
}

}  // namespace weft::lazy
