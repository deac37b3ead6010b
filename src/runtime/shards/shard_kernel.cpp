#include "runtime/shards/shard_kernel.hpp"

#include <algorithm>

#include "compiler/accesses.hpp"
#include "compiler/measure.hpp"
#include "ir/index/flat.hpp"
#include "ir/rewrite.hpp"
#include "ir/traverse.hpp"

namespace weft::runtime {
namespace {

using compiler::Kernel;
using compiler::Stage;
using ir::ArrayId;
using ir::Expr;
using ir::Op;

class ShardKernelMaker {
 public:
  explicit ShardKernelMaker(ir::Program& program) : program_(program), graph_(program.graph) {}

  ShardKernel operator()(Kernel kernel) {
    if (auto* update = std::get_if<ir::Update>(&kernel.collective); update != nullptr && kernel.stages.empty())
      read_values_in_stage(kernel, *update);
    ShardKernel made = describe(kernel);
    if (kernel.stages.size() > 1) {
      made.steps = unstaged(std::move(kernel));
    } else if (!made.tables.empty()) {
      made.steps = with_gathers_apart(std::move(kernel));
    }
    return made;
  }

 private:
  Stage stage_of(const ir::Shape& shape, std::vector<Expr> values, std::vector<ArrayId> results = {}) {
    Stage stage = compiler::whole_stage(graph_, shape);
    stage.results = results.empty() ? program_.define_map(values, shape) : std::move(results);
    stage.accesses = compiler::find_accesses(graph_, values);
    stage.work = compiler::work_per_element(graph_, values);
    stage.values = std::move(values);
    return stage;
  }

  static Kernel kernel_of(const Stage& stage) { return {{}, {stage}, stage.results}; }

  void read_values_in_stage(Kernel& kernel, ir::Update& update) {
    const ir::Shape shape = program_[update.values].shape;
    kernel.stages = {stage_of(shape, {program_.load(update.values, program_.identity(shape))})};
    update.values = kernel.stages[0].results[0];
    if (kernel.writing == compiler::Writing::over_its_reads) kernel.writing = compiler::Writing::in_place;
  }

  // A read of a large array at a position from data, outside any loop.
  bool is_gather(Expr load) const {
    const ir::Node& node = graph_[load];
    return node.op == Op::load && node.loops.empty() && !node.has_edges() &&
           compiler::long_axes(graph_, program_[node.array()].shape) != 0 &&
           !ir::find_all(graph_, node.operands, Op::load).empty();
  }

  ShardKernel describe(const Kernel& kernel) const {
    std::set<ArrayId> reads;
    std::set<ArrayId> tables;
    std::vector<Expr> sizes = std::visit(ir::Overloaded{[](std::monostate) { return std::vector<Expr>(); },
                                                        [](const auto& each) { return ir::expressions_of(each); }},
                                         kernel.collective);
    std::ranges::copy(sources_of(kernel), std::inserter(reads, reads.end()));
    for (const Stage& stage : kernel.stages) {
      sizes.push_back(stage.work);
      std::ranges::copy(stage.shape, std::back_inserter(sizes));
      for (const Expr load : ir::find_all(graph_, stage.values, Op::load)) {
        reads.insert(graph_[load].array());
        if (is_gather(load)) tables.insert(graph_[load].array());
        std::ranges::copy(graph_[load].operands, std::back_inserter(sizes));
      }
    }
    for (const ArrayId result : kernel.results) std::ranges::copy(program_[result].shape, std::back_inserter(sizes));
    const auto is_stored = [&](ArrayId array) { return !is_staged(kernel, array); };
    ShardKernel made{kernel};
    std::ranges::copy_if(reads, std::back_inserter(made.reads), is_stored);
    std::ranges::copy_if(tables, std::back_inserter(made.tables), is_stored);
    for (const Expr variable : ir::find_all(graph_, sizes, Op::variable))
      made.geometry.push_back(program_.variable_of(variable));
    return made;
  }

  // An update's stages stay together, since only its writing in place keeps them from having a halo.
  std::vector<ShardKernel> unstaged(Kernel kernel) {
    std::vector<ShardKernel> steps;
    if (auto* const update = std::get_if<ir::Update>(&kernel.collective)) {
      steps.push_back((*this)({{}, kernel.stages, kernel.stages.back().results}));
      read_values_in_stage(kernel, *update);
    }
    for (const Stage& stage : std::span(kernel.stages).first(kernel.stages.size() - 1))
      steps.push_back((*this)(kernel_of(stage_of(stage.shape, stage.values, stage.results))));
    kernel.stages.erase(kernel.stages.begin(), kernel.stages.end() - 1);
    steps.push_back((*this)(std::move(kernel)));
    return steps;
  }

  std::vector<ShardKernel> with_gathers_apart(Kernel kernel) {
    std::vector<ShardKernel> steps;
    const Stage stage = kernel.stages[0];
    const std::vector<Expr> index = program_.identity(stage.shape);
    const std::vector<Expr> rest =
        ir::rewrite(graph_, graph_, stage.values, [&](Expr old, std::span<const Expr> position) -> std::optional<Expr> {
          if (!is_gather(old)) return std::nullopt;
          const ArrayId table = graph_[old].array();
          const ir::Shape shape = program_[table].shape;
          const Stage offsets = stage_of(stage.shape, {ir::flatten(graph_, position, shape)});
          const Expr offset = program_.load(offsets.results[0], index);
          const Stage found = stage_of(stage.shape, {program_.load(table, ir::unflatten(graph_, offset, shape))});
          steps.push_back(describe(kernel_of(offsets)));
          steps.push_back(describe(kernel_of(found)));
          steps.back().lookup = {table, offsets.results[0]};
          return program_.load(found.results[0], index);
        });
    kernel.stages = {stage_of(stage.shape, rest, stage.results)};
    steps.push_back(describe(kernel));
    return steps;
  }

  ir::Program& program_;
  ir::Graph& graph_;
};

}  // namespace

std::vector<ShardKernel> make_shard_kernels(compiler::Plan& plan) {
  std::vector<ShardKernel> kernels;
  for (const Kernel& kernel : plan.kernels) kernels.push_back(ShardKernelMaker(plan.program)(kernel));
  return kernels;
}

double bar_for_two_axes(const compiler::Plan& plan) {
  constexpr double with_stencils = 0.8;
  const ir::Graph& graph = plan.program.graph;
  bool has_stencil = false;
  for (const Kernel& kernel : plan.kernels) {
    if (kernel.stages.empty() && !base_of(kernel)) return 0;
    for (const Stage& stage : kernel.stages) {
      for (const compiler::Access& access : stage.accesses) {
        const ir::AxisSet axes = compiler::long_axes(graph, plan.program[access.array].shape);
        for (std::size_t axis = 0; axis < access.windows.size() && std::popcount(axes) > 1; ++axis) {
          const compiler::Window& window = access.windows[axis];
          if ((axes & ir::axis_bit(axis)) == 0) continue;
          if (!window.bounded) return 0;
          has_stencil = has_stencil || (window.axis != compiler::Window::no_axis && window.low != window.high);
        }
      }
    }
  }
  return has_stencil ? with_stencils : 0;
}

}  // namespace weft::runtime
