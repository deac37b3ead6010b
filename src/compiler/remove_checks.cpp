#include "compiler/remove_checks.hpp"

#include <set>

#include "ir/index/simplify.hpp"

namespace weft::compiler {
namespace {

class CheckRemover {
 public:
  explicit CheckRemover(ir::Program& program) : program_(program), graph_(program.graph) {}

  void run() {
    ir::Facts facts;
    for (std::size_t k = 0; k < program_.variables.size(); ++k) {
      if (program_.variables[k].kind == ir::Variable::Kind::extent) add_bounded(static_cast<ir::VariableId>(k), facts);
    }
    for (const std::size_t place : program_.top_level) enter(program_.definitions[place].operation, facts);
  }

 private:
  ir::Expr add_bounded(ir::VariableId id, ir::Facts& facts) {
    bounded_.insert(id);
    const ir::Expr variable = graph_.variable(id, DType::int64);
    facts.add_not_negative({graph_, variable});
    return variable;
  }

  void learn(ir::Facts& facts, ir::Expr condition, bool holds) {
    if (ir::cannot_overflow(graph_, condition, is_bounded_)) facts.learn(graph_, condition, holds);
  }

  void enter(const ir::Operation& operation, const ir::Facts& outside) {
    for (bool is_first = true; const ir::Region& region : ir::regions_of(operation)) {
      ir::Facts facts = outside;
      if (const auto* loop = std::get_if<ir::Loop>(&operation)) {
        learn(facts, graph_.apply(ir::Op::lt, {add_bounded(loop->index, facts), loop->count}), true);
      } else {
        learn(facts, std::get<ir::Branch>(operation).condition, is_first);
      }
      for (const std::size_t place : region.definitions) simplify(program_.definitions[place].operation, facts);
      is_first = false;
    }
  }

  void simplify(ir::Operation& operation, const ir::Facts& facts) {
    const std::vector<ir::Expr> simple = ir::simplify(graph_, ir::expressions_of(operation), facts, is_bounded_);
    for (std::size_t k = 0; ir::Expr * expr : ir::references_of(operation).expressions) *expr = simple[k++];
    enter(operation, facts);
  }

  ir::Program& program_;
  ir::Graph& graph_;
  std::set<ir::VariableId> bounded_;
  ir::IsBounded is_bounded_ = [this](ir::VariableId variable) { return bounded_.contains(variable); };
};

}  // namespace

void remove_checks(ir::Program& program) { CheckRemover(program).run(); }

}  // namespace weft::compiler
