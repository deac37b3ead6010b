#include "frontends/array/value_numbers.hpp"

#include <bit>
#include <map>

namespace weft::lazy {
namespace {

using ir::Expr;
using ir::Op;

// All that tells one value from another.
using Key = std::vector<std::uint64_t>;
using NumberOf = std::function<std::size_t(const Node*)>;

// A Formula is a closure, so two are compared by what they write. The graph makes equal expressions one node.
class FormulaProbe final : public ElementContext {
 public:
  FormulaProbe(ir::Graph& graph, const Node& node, const NumberOf& number_of)
      : graph_(graph), node_(node), number_of_(number_of) {
    while (index_.size() < node.shape.size()) index_.push_back(graph.index(index_.size()));
  }

  ir::Graph& graph() override { return graph_; }
  const std::vector<Expr>& index() const override { return index_; }

  Expr size(std::size_t which) override {
    const Extent& extent = node_.sizes[which];
    if (const auto known = extent.known()) return graph_.integer(*known);
    return graph_.variable(static_cast<ir::VariableId>(number_of_(Handles::pointer(extent).get())), DType::int64);
  }

  Expr read_at(std::size_t operand, std::vector<Expr> position, const ir::EdgeRules& edges) override {
    const Node& source = node_of(node_.operands[operand]);
    return graph_.load(static_cast<ir::ArrayId>(number_of_(&source)), source.type, std::move(position), edges);
  }

  Expr read_broadcast(std::size_t operand, std::span<const Expr> position) override {
    return read(operand, {position.end() - node_.operands[operand].rank(), position.end()});
  }

 private:
  ir::Graph& graph_;
  const Node& node_;
  const NumberOf& number_of_;
  std::vector<Expr> index_;
};

// What the node's kind holds beside its operands and extents.
Key attributes_of(const Node& node, ir::Graph& formulas, const NumberOf& number_of) {
  const auto name = [](const std::string& text) { return Key(text.begin(), text.end()); };
  const auto address = [](const void* pointer) { return std::bit_cast<std::uintptr_t>(pointer); };
  return std::visit(
      ir::Overloaded{
          [](const Literal& literal) { return Key{literal.value}; },
          [](const KnownSize& size) { return Key{ir::to_bits(size.value)}; },
          [&](const NamedSize& size) { return name(size.name); },
          [&](const Parameter& parameter) { return name(parameter.name); },
          [&](const Port& port) { return name(port.name); },
          [&](const Data& data) { return Key{address(data.elements.data())}; },
          [](const Elementwise& elementwise) { return Key{ir::slot(elementwise.op)}; },
          [&](const Formula& formula) {
            FormulaProbe probe(formulas, node, number_of);
            // Equal loops are distinct nodes, so a formula that is a loop (a filter) is compared by its operands alone.
            const Expr element = formula.element(probe);
            return formulas[element].op == Op::result ? Key() : Key{ir::slot(element)};
          },
          [](const Reducing& reducing) { return Key{ir::slot(reducing.kind), ir::to_bits(reducing.first_axis)}; },
          [&](const Placeholder& placeholder) {
            return Key{address(placeholder.binder.get()), placeholder.slot.value_or(~std::size_t{0}),
                       placeholder.axis.value_or(~std::size_t{0})};
          },
          [](const ProjectedExtent& extent) { return Key{extent.which, extent.axis}; },
          [](const Projection& projection) { return Key{projection.which}; }, [](const auto&) { return Key(); }},
      node.kind);
}

Key key_of(const Node& node, ir::Graph& formulas, const NumberOf& number_of) {
  Key key{node.kind.index(), ir::slot(node.type), node.operands.size(), node.shape.size()};
  for (const Array& operand : node.operands) key.push_back(number_of(&node_of(operand)));
  const auto* elementwise = std::get_if<Elementwise>(&node.kind);
  if (elementwise != nullptr && (elementwise->op == Op::add || elementwise->op == Op::mul))
    std::sort(key.end() - 2, key.end());
  // The operands of an Elementwise fix its shape, but for a broadcast.
  for (const Extent& extent : elementwise == nullptr || elementwise->op == Op::cast ? node.shape : Shape())
    key.push_back(extent.known() ? ir::to_bits(*extent.known()) : ~number_of(Handles::pointer(extent).get()));
  std::ranges::copy(attributes_of(node, formulas, number_of), std::back_inserter(key));
  return key;
}

}  // namespace

ValueNumbers::ValueNumbers(std::span<const Node* const> order, std::span<const Array> roots) {
  // A node outside the order, such as a program's input, is a value of its own.
  const NumberOf number_of = [&](const Node* node) {
    const auto [entry, is_new] = numbers_.try_emplace(node, uses_.size());
    if (is_new) uses_.push_back(0);
    return entry->second;
  };
  ir::Graph formulas;
  std::map<Key, std::size_t> known;
  for (const Node* node : order) {
    const Key key = key_of(*node, formulas, number_of);
    if (const auto earlier = known.find(key); earlier != known.end()) {
      numbers_.emplace(node, earlier->second);
      continue;
    }
    known.emplace(key, number_of(node));
    for (const Array& operand : node->operands) ++uses_[of(node_of(operand))];
  }
  for (const Array& root : roots) {
    const std::size_t number = number_of(&node_of(root));
    ++uses_[number];
  }
}

}  // namespace weft::lazy
