#include "frontends/array/lower.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "autodiff/derivatives.hpp"
#include "base/errors.hpp"
#include "frontends/array/node.hpp"
#include "frontends/array/order.hpp"
#include "frontends/array/parts.hpp"
#include "frontends/array/value_numbers.hpp"
#include "ir/compact.hpp"
#include "ir/factorisation.hpp"
#include "ir/maths.hpp"
#include "ir/reduction.hpp"
#include "ir/rewrite.hpp"
#include "ir/splice.hpp"
#include "ir/validate.hpp"

namespace weft::lazy {
namespace {

using ir::ArrayId;
using ir::Expr;
using ir::Op;

// In a closed program, extents up to this are compiled in.
constexpr std::int64_t max_baked_extent = 16;
// Arithmetic on single numbers stays an expression up to this depth, and then becomes an array like any other.
constexpr std::uint32_t max_scalar_depth = 32;

// What a node has become: one expression that holds at every position, or arrays.
using Lowered = std::variant<Expr, std::vector<ArrayId>>;

Array stored_form(const Array& array) { return is_complex(array.dtype()) ? interleaved(array) : array; }

// A copy, in which a complex number is two floats.
Buffer stored_form(const Buffer& buffer) {
  Extents extents = buffer.extents();
  if (is_complex(buffer.dtype())) extents.push_back(2);
  return Buffer::view(part_of(buffer.dtype()), extents, buffer.data()).clone();
}

class Lowering final : private ElementContext {
 public:
  explicit Lowering(bool closed) : closed_(closed) {}

  ClosedProgram run(std::span<const Array> inputs, std::span<const NamedArray> outputs,
                    const std::optional<Array>& statements = {}) {
    for (const Array& input : inputs) declare_input(node_of(stored_form(input)), is_complex(input.dtype()));
    std::vector<Array> roots;
    for (const auto& [name, array] : outputs) {
      if (!node_of(array).scopes.empty()) refuse("output '{}' is an array from inside a step", name);
      claim(name);
      roots.push_back(stored_form(array));
    }
    std::vector<Array> all = roots;
    if (statements) all.insert(all.begin(), *statements);
    order_ = post_order(all, [&](const Node& node) {
      return !std::holds_alternative<DeferredCheck>(node.kind) && !lowered_.contains(&node);
    });
    for (const Node* node : order_) {
      // Reports an undeclared input now, or the error would be about its unknown extents.
      if (const auto* port = std::get_if<Port>(&node->kind)) lower(*port);
    }
    values_.emplace(order_, roots);
    if (!statements) order_ = with_updates_last(std::move(order_));
    arms_ = find_arms(order_, all);
    lower_all_within({});
    for (const auto& [name, array] : outputs)
      program_.outputs.push_back({name, own_array(node_of(roots[program_.outputs.size()])), is_complex(array.dtype())});

    if (has_derivatives_) autodiff::prune(program_);
    ir::Program program = ir::compact(program_);
    if (const auto fault = ir::find_fault(program)) refuse("the program is not valid: {}", *fault);
    return {std::move(program), std::move(arguments_)};
  }

 private:
  void claim(const std::string& name) {
    if (name.empty()) refuse("a port has an empty name");
    if (!names_.insert(name).second) refuse("the name '{}' is given to two ports or parameters", name);
  }

  void declare_input(const Node& node, bool is_complex) {
    const auto* port = std::get_if<Port>(&node.kind);
    if (port == nullptr) refuse("a program's inputs must come straight from input()");
    claim(port->name);
    for (const Node* size : dependencies_of(node)) {
      const std::string& name = std::get<NamedSize>(size->kind).name;
      if (!sizes_.contains(name)) sizes_.emplace(name, program_.declare({ir::Variable::Kind::extent, name}));
      lowered_.emplace(size, sizes_.at(name));
    }
    program_.location = node.location;
    lowered_.emplace(&node, program_.define(ir::Input{port->name, is_complex}, {node.type}, shape_of(node)));
  }

  // Lowers every node that can run in the open regions, stopping at the node that owns the innermost. Loop-invariant
  // nodes are thus hoisted out of their loop. Here a loop's body counts as arm 0 of the loop's node.
  void lower_all_within(const std::vector<Arm>& open) {
    const auto is_open = [&](const Scope& scope) {
      return scope.binder->is_fold || std::ranges::any_of(open, [&](const Arm& region) {
               const auto* loop = std::get_if<Iterating>(&region.first->kind);
               return loop != nullptr && loop->binder == scope.binder;
             });
    };
    const auto can_run = [&](const Node* node) {
      const auto arm = arms_.find(node);
      return std::ranges::all_of(node->scopes, is_open) &&
             (arm == arms_.end() || std::ranges::count(open, arm->second) > 0);
    };
    for (const Node* node : order_) {
      if (!open.empty() && node == open.back().first) return;
      if (lowered_.contains(node)) continue;
      // An extent is evaluated only once, so it must be defined in the outermost region where its value is known.
      for (const Shape* extents : {&node->shape, &node->sizes}) {
        for (const Extent& extent : *extents) {
          if (extent.known() || lowered_.contains(Handles::pointer(extent).get())) extent_of(extent);
        }
      }
      open_ = open;
      if (can_run(node)) lower(*node);
    }
  }

  // Lowers what belongs in a region of the current node.
  void lower_region(std::size_t arm, std::size_t opened) {
    const std::size_t outer_opened = std::exchange(opened_, opened);
    const Node* const owner = node_;
    const std::vector<Arm> outer = open_;
    const std::unordered_set<Expr> required_outside = required_;
    open_.emplace_back(owner, arm);
    lower_all_within(std::vector(open_));
    node_ = owner;
    program_.location = owner->location;
    open_ = outer;
    opened_ = outer_opened;
    required_ = required_outside;
  }

  std::vector<ArrayId> operand_arrays(std::size_t first, std::size_t count) {
    std::vector<ArrayId> arrays;
    for (std::size_t k = first; k < first + count; ++k) {
      if (!std::holds_alternative<Sequence>(operand(k).kind)) arrays.push_back(array_of(operand(k)));
    }
    return arrays;
  }

  void lower(const Node& node) {
    node_ = &node;
    program_.location = node.location;
    shape_ = shape_of(node);
    index_ = program_.identity(shape_);
    const std::size_t first_new = program_.arrays.size();
    lowered_.emplace(&node, std::visit([&](const auto& kind) { return lower(kind); }, node.kind));
    for (std::size_t k = first_new; k < program_.arrays.size() && node.is_in_fold(); ++k) {
      in_fold_.insert(static_cast<ArrayId>(k));
    }
  }

  Lowered lower(const Literal& literal) { return graph().constant(node_->type, literal.value); }
  Lowered lower(const KnownSize& size) { return known_extent(size.value); }

  Lowered lower(const NamedSize& size) {
    if (!sizes_.contains(size.name)) refuse("no input has the extent '{}' in its shape", size.name);
    return sizes_.at(size.name);
  }

  Lowered lower(const Parameter& parameter) {
    claim(parameter.name);
    return program_.declare({ir::Variable::Kind::parameter, parameter.name, node_->type, parameter.default_value});
  }

  Lowered lower(const Port& port) const {
    if (closed_) refuse("eval cannot give a value to the input '{}'; make a Program and compile it", port.name);
    refuse("the input '{}' is used but is not among the program's inputs", port.name);
  }

  Lowered lower(const Data& data) {
    if (!closed_) return program_.define(ir::Constant{stored_form(data.elements)}, {node_->type}, shape_);
    arguments_.emplace_back(fmt::format("array {}", arguments_.size()), data.elements);
    return program_.define(ir::Input{arguments_.back().first, is_complex(data.elements.dtype())}, {node_->type},
                           shape_);
  }

  Lowered lower(const Elementwise& elementwise) {
    if (const auto contracted = contract(elementwise.op)) return as_result(*contracted);
    std::vector<Expr> operands;
    for (const Array& operand : node_->operands) operands.push_back(broadcast(node_of(operand), index_));
    if (const auto expanded = ir::expand(graph(), elementwise.op, operands[0])) return as_result(*expanded);
    return as_result(graph().make(elementwise.op, node_->type, 0, std::move(operands)));
  }

  Lowered lower(const Formula& formula) { return as_array(formula.element(*this)); }

  Lowered lower(const Reducing& reducing) {
    const ir::Reduce reduce{reducing.kind, array_of(operand(0)), reducing.first_axis, reducing.end_axis};
    if (!node_->is_in_fold()) return program_.define(reduce, {node_->type}, shape_);
    return program_.define_map({ir::reduction_as_loop(program_, reduce)}, shape_);
  }

  Lowered lower(const Collective& collective) {
    const std::vector<ArrayId> arrays = operand_arrays(0, node_->operands.size());
    std::vector<Expr> sizes;
    for (const Extent& each : node_->sizes) sizes.push_back(extent_of(each));
    ir::Operation operation = collective.operation(arrays, sizes);
    if (const auto* factorise = std::get_if<ir::Factorise>(&operation))
      return program_.define_with(*factorise, factors_of(graph(), factorise->kind, program_[arrays[0]].shape));
    return program_.define(std::move(operation), std::vector(collective.results, node_->type), shape_);
  }

  Lowered lower(const Iterating& iterating) {
    const std::size_t count = iterating.carried;
    const Expr index = program_.declare({ir::Variable::Kind::computed});
    counters_.emplace(iterating.binder.get(), index);
    ir::Loop loop{size(0), program_.variable_of(index), operand_arrays(1 + count, count)};
    std::vector<ir::ArrayType> types;
    for (const ArrayId initial : loop.initial) types.push_back(program_[initial]);

    std::vector<ir::ArrayType> carried_types = types;
    for (std::size_t k = 0; k < count; ++k) {
      for (std::size_t axis = 0; axis < types[k].shape.size(); ++axis) {
        const Node* const extent = Handles::pointer(operand(1 + k).shape[axis]).get();
        const auto* const free = extent != nullptr ? std::get_if<Placeholder>(&extent->kind) : nullptr;
        if (free == nullptr || free->binder != iterating.binder) continue;
        types[k].shape[axis] = program_.declare({ir::Variable::Kind::computed});
        lowered_.emplace(extent, carried_types[k].shape[axis] = program_.declare({ir::Variable::Kind::computed}));
      }
    }

    const std::size_t opened = program_.open_region();
    for (std::size_t k = 1; const ArrayId carried : program_.define_with(ir::Carried{}, carried_types))
      lowered_.emplace(&operand(k++), std::vector{carried});
    lower_region(0, opened);
    loop.stop = read(0, {});
    loop.body = program_.close_region(opened, operand_arrays(1 + 2 * count, node_->operands.size() - 1 - 2 * count));
    for (const ArrayId rows : std::span(loop.body.yields).subspan(count))
      types.emplace_back(program_[rows]).shape[0] = program_.declare({ir::Variable::Kind::computed});
    return program_.define_with(std::move(loop), types);
  }

  Lowered lower(const Branching& /*branching*/) {
    const std::size_t count = node_->operands.size() / 2;
    ir::Branch branch{read(0, {})};
    for (const std::size_t arm : {0, 1}) {
      const std::size_t opened = program_.open_region();
      lower_region(arm, opened);
      branch.arms.at(arm) = program_.close_region(opened, operand_arrays(1 + arm * count, count));
    }
    std::vector<ir::ArrayType> types;
    for (const ArrayId yield : branch.arms[0].yields) {
      const ir::Shape& other = program_[branch.arms[1].yields[types.size()]].shape;
      for (std::size_t axis = 0; Expr & extent : types.emplace_back(program_[yield]).shape) {
        if (extent != other[axis++]) extent = program_.declare({ir::Variable::Kind::computed});
      }
    }
    return program_.define_with(std::move(branch), types);
  }

  Lowered lower(const Calling& calling) {
    std::vector<ArrayId> inputs(ir::inputs_of(*calling.program).size());
    std::size_t next = 0;
    for (ArrayId& input : inputs) input = array_of(operand(next++));
    const auto parameter = [&](const ir::Variable& variable) {
      const Expr value = read(next++, {});
      return is_float(variable.type) || graph().is_size(value) ? value : computed(value);
    };
    const std::vector<ArrayId> outputs = ir::splice(program_, *calling.program, inputs, parameter, calling.label);
    std::vector<ArrayId> results = outputs;
    for (const ArrayId output : outputs) {
      for (const Expr extent : ir::Shape(program_[output].shape))
        results.push_back(program_.define_map({extent}, {})[0]);
    }
    return results;
  }

  Lowered lower(const Varied& /*varied*/) { return program_.define_map({read_broadcast(0, index_)}, shape_); }

  Lowered lower(const Differentiating& mode) {
    const std::vector<ArrayId> arrays = operand_arrays(0, node_->operands.size());
    const auto sources = std::span(arrays).first(mode.sources);
    const auto results = std::span(arrays).subspan(mode.sources, mode.results);
    const auto seeds = std::span(arrays).subspan(mode.sources + mode.results);
    has_derivatives_ = true;
    return mode.is_reverse ? autodiff::pull_back(program_, sources, results, seeds, opened_)
                           : autodiff::push_forward(program_, sources, results, seeds);
  }

  Lowered lower(const Assertion& assertion) {
    ir::Check check{assertion.severity, read(0, {}), assertion.message, {}};
    for (std::size_t k = 1; k < node_->operands.size(); ++k) check.details.push_back(read(k, {}));
    const bool holds = graph().as_integer(check.condition) == 1 || required_.contains(check.condition);
    if (ir::stops_run(check.severity)) required_.insert(check.condition);
    if (!holds) program_.define(std::move(check));
    return {};
  }

  static Lowered lower(const Pair& /*pair*/) { bug("a complex array is lowered whole"); }
  static Lowered lower(const DeferredCheck& /*check*/) { bug("a fold's check is lowered outside it"); }

  Lowered lower(const Placeholder& placeholder) {
    const Binder* binder = placeholder.binder.get();
    if (!counters_.contains(binder)) counters_.emplace(binder, graph().counter(size(0)));
    const Expr counter = counters_.at(binder);
    return placeholder.slot ? graph().carried(counter, *placeholder.slot, node_->type) : counter;
  }

  // The step's arrays depend on the loop's counter, so they cannot be stored and are inlined into its body.
  Lowered lower(const Folding& /*folding*/) {
    std::vector<Expr> values;
    for (std::size_t k = 1; k < node_->operands.size(); ++k) values.push_back(read_broadcast(k, index_));
    const std::size_t slots = values.size() / 2;
    const std::vector<Expr> results =
        graph().loop(read(0, {}), std::span(values).first(slots), std::span(values).last(slots));
    return program_.define_map(inline_steps_(results), shape_);
  }

  Lowered lower(const Projection& projection) {
    return std::vector{std::get<std::vector<ArrayId>>(lowered_.at(&operand(0)))[projection.which]};
  }

  Lowered lower(const ProjectedExtent& extent) {
    return program_[std::get<std::vector<ArrayId>>(lowered_.at(&operand(0)))[extent.which]].shape[extent.axis];
  }

  Lowered lower(const Sequence& /*sequence*/) { return element_of(node_of(node_->checks.back()), {}, {}); }

  // A product is fused into a sum only when nothing else uses its value, however often it was written. So equal
  // expressions have equal values. A difference is never fused: `a * b - c` must be 0 where c is that product, rounded.
  std::optional<Expr> contract(Op op) {
    if (op != Op::add || !is_float(node_->type)) return std::nullopt;
    const std::size_t later = values_->of(operand(1)) > values_->of(operand(0)) ? 1 : 0;
    for (const std::size_t k : {later, 1 - later}) {
      const Node& product = operand(k);
      const auto* elementwise = std::get_if<Elementwise>(&product.kind);
      if (elementwise == nullptr || elementwise->op != Op::mul || values_->uses_of(product) != 1) continue;
      return graph().apply(Op::fma, {broadcast(node_of(product.operands[0]), index_),
                                     broadcast(node_of(product.operands[1]), index_), read_broadcast(1 - k, index_)});
    }
    return std::nullopt;
  }

  Lowered as_result(Expr value) {
    const bool from_scalars = std::ranges::all_of(node_->operands, [&](const Array& operand) {
      return std::holds_alternative<Expr>(lowered_.at(&node_of(operand)));
    });
    if (shape_.empty() && from_scalars && graph()[value].depth <= max_scalar_depth) return value;
    return as_array(value);
  }

  // A node that only copies an array, as a checked or broadcast one may, is that array. An update can then see that
  // it is the last to need it.
  std::vector<ArrayId> as_array(Expr value) {
    const ir::Node& node = graph()[value];
    if (node.op == Op::load && !node.has_edges() && node.operands == index_ && program_[node.array()].shape == shape_)
      return {node.array()};
    return program_.define_map({value}, shape_);
  }

  const Node& operand(std::size_t which) const { return node_of(node_->operands[which]); }

  ArrayId array_of(const Node& node) {
    const Lowered& lowered = lowered_.at(&node);
    if (const auto* value = std::get_if<Expr>(&lowered)) return program_.define_map({*value}, shape_of(node))[0];
    return std::get<std::vector<ArrayId>>(lowered)[0];
  }

  // An output is written to the caller's memory, so it cannot also be an input or another output.
  ArrayId own_array(const Node& node) {
    program_.location = node.location;
    const ArrayId array = array_of(node);
    const ir::Operation& operation = program_.definition_of(array).operation;
    const bool given = std::holds_alternative<ir::Input>(operation) || std::holds_alternative<ir::Constant>(operation);
    if (!given && std::ranges::count(program_.outputs, array, &ir::Output::array) == 0) return array;
    return copy_of(node);
  }

  ArrayId copy_of(const Node& node) {
    const ir::Shape shape = shape_of(node);
    return program_.define_map({element_of(node, program_.identity(shape), {})}, shape)[0];
  }

  Expr element_of(const Node& node, std::vector<Expr> position, const ir::EdgeRules& edges) {
    if (const auto* value = std::get_if<Expr>(&lowered_.at(&node))) return *value;
    return program_.load(array_of(node), std::move(position), edges);
  }

  Expr broadcast(const Node& node, std::span<const Expr> position) {
    std::vector<Expr> own(position.end() - std::ssize(node.shape), position.end());
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
      if (node.shape[axis].known() == 1) own[axis] = graph().integer(0);
    }
    return element_of(node, std::move(own), {});
  }

  ir::Shape shape_of(const Node& node) {
    ir::Shape shape;
    for (const Extent& extent : node.shape) shape.push_back(extent_of(extent));
    return shape;
  }

  Expr known_extent(std::int64_t value) {
    if (!closed_ || value <= max_baked_extent) return graph().integer(value);
    const auto [entry, is_new] = lengths_.try_emplace(value);
    if (is_new) {
      const std::string name = fmt::format("extent {}", lengths_.size() - 1);
      entry->second = program_.declare({ir::Variable::Kind::parameter, name, DType::int64, ir::to_bits(value)});
    }
    return entry->second;
  }

  Expr extent_of(const Extent& extent) {
    if (const auto known = extent.known()) return known_extent(*known);
    const Node& node = *Handles::pointer(extent);
    const auto [entry, is_new] = extents_.try_emplace(&node);
    if (!is_new) return entry->second;
    // The shape rules took this extent as unknown, so it must not turn into a constant now.
    const Expr value = element_of(node, {}, {});
    if (graph().is_size(value) && !graph().as_integer(value)) return entry->second = value;
    return entry->second = computed(value);
  }

  Expr computed(Expr value) {
    const Expr variable = program_.declare({ir::Variable::Kind::computed, "", graph()[value].type});
    program_.define(ir::Let{program_.variable_of(variable), value});
    return variable;
  }

  ir::Graph& graph() override { return program_.graph; }
  const std::vector<Expr>& index() const override { return index_; }
  Expr size(std::size_t which) override { return extent_of(node_->sizes[which]); }
  Expr read_at(std::size_t which, std::vector<Expr> position, const ir::EdgeRules& edges) override {
    return element_of(operand(which), std::move(position), edges);
  }
  Expr read_broadcast(std::size_t which, std::span<const Expr> position) override {
    return broadcast(operand(which), position);
  }

  bool closed_;
  bool has_derivatives_ = false;
  ir::Program program_;
  std::vector<std::pair<std::string, Buffer>> arguments_;
  std::set<std::string> names_;
  std::map<std::string, Expr> sizes_;
  std::map<std::int64_t, Expr> lengths_;
  std::optional<ValueNumbers> values_;
  std::unordered_map<const Node*, Lowered> lowered_;
  std::unordered_map<const Node*, Expr> extents_;
  std::unordered_map<const Binder*, Expr> counters_;
  std::unordered_set<Expr> required_;
  std::unordered_set<ArrayId> in_fold_;
  ir::Inliner inline_steps_{program_, [this](ArrayId array) { return in_fold_.contains(array); }};

  std::vector<const Node*> order_;
  std::unordered_map<const Node*, Arm> arms_;

  // The node being lowered.
  std::vector<Arm> open_;   // The regions around it.
  std::size_t opened_ = 0;  // Where the innermost of them began.
  const Node* node_ = nullptr;
  ir::Shape shape_;
  std::vector<Expr> index_;
};

}  // namespace

ir::Program lower(std::span<const Array> inputs, std::span<const NamedArray> outputs,
                  const std::optional<Array>& statements) {
  return Lowering(false).run(inputs, outputs, statements).program;
}

ClosedProgram lower_closed(std::span<const NamedArray> outputs) { return Lowering(true).run({}, outputs); }

}  // namespace weft::lazy
