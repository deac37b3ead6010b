#include "runtime/streaming/prefix.hpp"

#include <algorithm>

#include "ir/traverse.hpp"

namespace weft::runtime {
namespace {

using ir::ArrayId;
using ir::Expr;

// Traces through the steps whatever depends on the arriving inputs, or on their still unknown lengths.
class PrefixFinder {
 public:
  PrefixFinder(const DeviceSet& device_set, const std::set<ArrayId>& arriving, const std::map<std::string, Sink>& sinks)
      : device_set_(device_set),
        plan_(device_set.prepared().plan),
        program_(plan_.program),
        sinks_(sinks),
        prefix_{arriving} {}

  std::optional<StreamablePrefix> run() {
    for (const ArrayId array : prefix_.arriving) {
      if (program_.graph[program_[array].shape[0]].op != ir::Op::variable) return std::nullopt;
      lengths_.insert(program_[array].shape[0]);
    }
    for (const ArrayId array : ir::inputs_of(program_)) {
      if (is_unknown(std::span(program_[array].shape).subspan(prefix_.arriving.contains(array) ? 1 : 0)))
        return std::nullopt;
    }
    if (!std::ranges::all_of(plan_.steps, [&](const compiler::Step& step) { return allows(step); }))
      return std::nullopt;
    return !prefix_.kernels.empty() ? std::optional(prefix_) : std::nullopt;
  }

 private:
  bool is_unknown(std::span<const Expr> roots) const {
    return std::ranges::any_of(ir::find_all(program_.graph, roots, ir::Op::variable),
                               [&](Expr variable) { return lengths_.contains(variable); });
  }

  bool allows(const compiler::Step& step) {
    const bool reads_them = std::ranges::any_of(step.reads, [&](ArrayId array) { return prefix_.flows(array); });
    if (const auto* launch = std::get_if<compiler::Launch>(&step.action))
      return allows_kernel(launch->kernel, reads_them);
    if (reads_them || !blocks_of(step).empty() || std::holds_alternative<compiler::Factorise>(step.action))
      return false;
    if (const auto* copy = std::get_if<compiler::Copy>(&step.action)) return !is_unknown(program_[copy->to].shape);
    if (!is_unknown(compiler::expressions_of(step))) return true;
    prefix_.deferred.insert(&step);
    return std::holds_alternative<compiler::Check>(step.action);
  }

  bool allows_kernel(std::size_t number, bool reads_them) {
    const compiler::Kernel& kernel = plan_.kernels[number];
    const Phase& phase = device_set_.phase(number);
    const auto is_imported = [&](const Phase::Import& import) { return is_unknown({&import.value, 1}); };
    if (!reads_them) return std::ranges::none_of(phase.imports, is_imported);
    prefix_.kernels.insert(number);
    if (phase.split.is_periodic || phase.split.join != Join::in_order || phase.split.result_axis != 0) return false;
    for (const ArrayId result : kernel.results) {
      const auto output = std::ranges::find(program_.outputs, result, &ir::Output::array);
      if ((output != program_.outputs.end() && !sinks_.contains(output->name)) ||
          is_unknown(std::span(program_[result].shape).subspan(1)))
        return false;
      if (!leaves_in_order(plan_, result, phase.split)) prefix_.relayed.insert(result);
    }
    for (std::size_t k = 0; k < kernel.stages.size(); ++k) {
      if (!is_plain(kernel.stages[k], phase.split.stage_axes[k], phase.split)) return false;
    }
    const bool takes_rows = std::ranges::all_of(phase.operands, [&](const Operand& operand) {
      return !prefix_.flows(operand.array) || (operand.first_axis() == 0 && !operand.axes[0].wraps);
    });
    return takes_rows && std::visit(ir::Overloaded{[](std::monostate) { return true; },
                                                   [&](const auto& collective) {
                                                     return !is_unknown(ir::expressions_of(collective));
                                                   }},
                                    kernel.collective);
  }

  // Whether the stage uses the unknown length only as the extent of its work axis, which must equal the last stage's.
  bool is_plain(const compiler::Stage& stage, int axis, const Split& split) const {
    ir::Shape others = stage.shape;
    if (axis != Split::no_axis) {
      if (others[axis] != split.extent()) return false;
      others.erase(others.begin() + axis);
    }
    return !is_unknown(others) && !is_unknown(stage.values);
  }

  const DeviceSet& device_set_;
  const compiler::Plan& plan_;
  const ir::Program& program_;
  const std::map<std::string, Sink>& sinks_;
  StreamablePrefix prefix_;
  std::set<Expr> lengths_;
};

}  // namespace

std::optional<StreamablePrefix> find_streamable_prefix(const DeviceSet& device_set, const std::set<ArrayId>& arriving,
                                                       const std::map<std::string, Sink>& sinks) {
  return PrefixFinder(device_set, arriving, sinks).run();
}

}  // namespace weft::runtime
