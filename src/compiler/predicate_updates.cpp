#include "compiler/predicate_updates.hpp"

#include <algorithm>

#include "compiler/cost_model.hpp"
#include "compiler/measure.hpp"
#include "ir/compact.hpp"
#include "ir/index/flat.hpp"
#include "ir/index/polynomial.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

class Predicator {
 public:
  Predicator(ir::Program& program, const ir::UpdateAt& update, ir::ArrayId mask)
      : program_(program),
        graph_(program.graph),
        update_(update),
        mask_(mask),
        shape_(program[update.base].shape),
        chosen_(program.load(update.positions, {graph_.index(0)})) {}

  std::optional<ir::Expr> operator()() {
    ir::Expr count = graph_.integer(1);
    for (const ir::Expr extent : shape_) count = graph_.mul(count, extent);
    if (ir::Polynomial(graph_, count) != ir::Polynomial(graph_, program_[mask_].shape[0])) return std::nullopt;

    ir::Inliner inline_selections(program_, [&](ir::ArrayId array) {
      return program_[array].shape == program_[update_.positions].shape &&
             std::holds_alternative<ir::Map>(program_.definition_of(array).operation);
    });
    const std::vector<ir::Expr> value = inline_selections(std::array{program_.load(update_.values, {graph_.index(0)})});
    if (!is_safe_everywhere(value)) return std::nullopt;
    const std::vector<ir::Expr> dense = ir::rewrite(graph_, graph_, value, [&](ir::Expr old, auto /*operands*/) {
      return is_selection(graph_[old]) ? std::optional(element_of(graph_[old].array())) : std::nullopt;
    });
    return graph_.select(element_of(mask_), dense[0], program_.load(update_.base, program_.identity(shape_)));
  }

 private:
  // Whether it loads the chosen element of a vector that is as long as the mask.
  bool is_selection(const ir::Node& node) const {
    return node.op == ir::Op::load && node.operands == std::vector{chosen_} &&
           program_[node.array()].shape == program_[mask_].shape;
  }

  // Elements that the mask leaves out must not be able to steer a load or a loop.
  bool is_safe_everywhere(const std::vector<ir::Expr>& value) const {
    if (value[0] == chosen_ || value[0] == graph_.index(0)) return false;
    const auto is_safe = [&](ir::Expr expr) {
      const ir::Node& node = graph_[expr];
      if (expr == chosen_ || node.op == ir::Op::index || node.axes == 0 || is_selection(node)) return true;
      return ir::is_arithmetic(node.op) && std::ranges::none_of(node.operands, [&](ir::Expr operand) {
               return operand == chosen_ || graph_[operand].op == ir::Op::index;
             });
    };
    const auto cost_of = [](const ir::Node& node) { return node.axes != 0 ? ir::info(node.op).cost : 0; };
    return std::ranges::all_of(ir::post_order(graph_, value), is_safe) &&
           estimate_cost(graph_, value, cost_of) <= cost::max_predicated;
  }

  // The element of such a vector that lies where the base's does. It is often an array of that shape, flattened.
  ir::Expr element_of(ir::ArrayId vector) {
    const std::vector<ir::Expr> index = program_.identity(shape_);
    const auto* const map = std::get_if<ir::Map>(&program_.definition_of(vector).operation);
    if (map != nullptr && map->values.size() == 1) {
      const ir::Node& load = graph_[map->values[0]];
      if (load.op == ir::Op::load && !load.has_edges() && program_[load.array()].shape == shape_ &&
          load.operands == ir::unflatten(graph_, graph_.index(0), shape_))
        return program_.load(load.array(), index);
    }
    return program_.load(vector, {ir::flatten(graph_, index, shape_)});
  }

  ir::Program& program_;
  ir::Graph& graph_;
  ir::UpdateAt update_;
  ir::ArrayId mask_;
  ir::Shape shape_;
  ir::Expr chosen_;  // The position that a value goes to.
};

}  // namespace

void predicate_updates(ir::Program& program) {
  bool is_changed = false;
  for (ir::Definition& definition : program.definitions) {
    const auto* const update = std::get_if<ir::UpdateAt>(&definition.operation);
    const auto* const compact =
        update != nullptr ? std::get_if<ir::Compact>(&program.definition_of(update->positions).operation) : nullptr;
    if (compact == nullptr) continue;
    if (const std::optional<ir::Expr> value = Predicator(program, *update, compact->mask)()) {
      definition.operation = ir::Map{{*value}};
      is_changed = true;
    }
  }
  if (is_changed) program = ir::compact(program);
}

}  // namespace weft::compiler
