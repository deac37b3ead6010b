#include "compiler/fuse_updates.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "ir/index/polynomial.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

// How the elements that a load reads lie to an update's window, from the least harmful to the most.
enum class Overlap : std::uint8_t { none, same_element, any };

// From the element that is replaced to the one that is read, if that is a constant.
std::optional<std::int64_t> distance_along(const ir::Program& program, const ir::Node& load, const ir::Update& update,
                                           std::size_t axis) {
  const ir::Graph& graph = program.graph;
  ir::Polynomial distance = ir::Polynomial(graph, load.operands[axis]) - ir::Polynomial(graph, update.start[axis]);
  if (graph.as_integer(program[update.values].shape[axis]) == 1) return distance.as_constant();
  for (const ir::Expr index : ir::find_all(graph, {&load.operands[axis], 1}, ir::Op::index)) {
    if (graph[index].payload == axis)
      return (distance - ir::Polynomial(graph, index) * update.step[axis]).as_constant();
  }
  return std::nullopt;
}

class UpdateFuser {
 public:
  explicit UpdateFuser(Plan& plan) : plan_(plan), program_(plan.program), graph_(plan.program.graph) {}

  void run() {
    std::vector<ir::ArrayId> outputs;
    for (const ir::Output& output : program_.outputs) outputs.push_back(output.array);
    fuse_in(plan_.steps, outputs);
    std::vector<Kernel> kept;
    renumber(plan_.steps, kept);
    plan_.kernels = std::move(kept);
  }

 private:
  Kernel* kernel_of(const Step& step) const {
    const auto* const launch = std::get_if<Launch>(&step.action);
    return launch != nullptr ? &plan_.kernels[launch->kernel] : nullptr;
  }

  void fuse_in(std::vector<Step>& steps, const std::vector<ir::ArrayId>& yields) {
    std::map<ir::ArrayId, int> uses;
    for (const ir::ArrayId array : yields) ++uses[array];
    for (const Step& step : steps) {
      for (const ir::ArrayId array : step.reads) ++uses[array];
    }
    std::vector<Step> done;
    for (Step& step : steps) {
      for (Block& block : blocks_of(step)) fuse_in(block.steps, block.yields);
      const Kernel* const kernel = kernel_of(step);
      const auto* const update = kernel != nullptr ? std::get_if<ir::Update>(&kernel->collective) : nullptr;
      if (update != nullptr && uses[update->values] == 1) take_producer(step, *update, done);
      done.push_back(std::move(step));
    }
    steps = std::move(done);
  }

  void take_producer(Step& step, const ir::Update& update, std::vector<Step>& earlier) {
    const auto producer = std::ranges::find_if(std::views::reverse(earlier), [&](const Step& each) {
      const Kernel* const kernel = kernel_of(each);
      return kernel != nullptr && kernel->collective.index() == 0 && kernel->results == std::vector{update.values};
    });
    if (producer == earlier.rend() ||
        std::any_of(earlier.rbegin(), producer, [&](const Step& each) { return may_overwrite(each, producer->reads); }))
      return;
    std::vector<Stage>& stages = kernel_of(*producer)->stages;
    const Overlap overlap = overlap_of(stages, update);
    if (overlap == Overlap::any && !covers_much(update)) return;
    kernel_of(step)->stages = std::move(stages);
    kernel_of(step)->writing = overlap == Overlap::none           ? Writing::in_place
                               : overlap == Overlap::same_element ? Writing::over_its_reads
                                                                  : Writing::to_new_array;
    std::erase(step.reads, update.values);
    step.reads.insert(step.reads.end(), producer->reads.begin(), producer->reads.end());
    earlier.erase(std::next(producer).base());
  }

  // Whether the window grows with the base, as the inside of a grid does. To copy the rest then costs less than to
  // store the values and copy those.
  bool covers_much(const ir::Update& update) const {
    const auto variables_in = [&](ir::Expr extent) { return ir::find_all(graph_, {&extent, 1}, ir::Op::variable); };
    for (std::size_t axis = 0; axis < update.step.size(); ++axis) {
      const ir::Expr whole = program_[update.base].shape[axis];
      const ir::Expr part = program_[update.values].shape[axis];
      if (update.step[axis] != 1 || variables_in(part) != variables_in(whole) ||
          2 * graph_.as_integer(part).value_or(0) < graph_.as_integer(whole).value_or(0))
        return false;
    }
    return true;
  }

  // To read an array after such a step would force a copy of it.
  bool may_overwrite(const Step& step, const std::vector<ir::ArrayId>& arrays) const {
    if (!blocks_of(step).empty()) return std::ranges::find_first_of(step.reads, arrays) != step.reads.end();
    const Kernel* const kernel = kernel_of(step);
    return kernel != nullptr && std::ranges::count(arrays, base_of(*kernel)) > 0;
  }

  Overlap overlap_of(const std::vector<Stage>& stages, const ir::Update& update) {
    Overlap worst = Overlap::none;
    for (const Stage& stage : stages) {
      for (const Access& access : stage.accesses) {
        if (access.array != update.base) continue;
        for (const ir::Expr load : access.loads)
          worst = std::max(worst, overlap_of(graph_[load], update, &stage == &stages.back()));
      }
    }
    return worst;
  }

  Overlap overlap_of(const ir::Node& load, const ir::Update& update, bool is_in_last_stage) {
    const ir::Shape shape = program_[update.values].shape;
    const auto is_unit = [&](ir::Expr extent) { return graph_.as_integer(extent) == 1; };
    // A single element is written after all the loads.
    if (std::ranges::all_of(shape, is_unit)) return Overlap::same_element;
    if (load.has_edges()) return Overlap::any;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (is_unit(shape[axis]) && distance_along(program_, load, update, axis).value_or(0) != 0) return Overlap::none;
    }
    return is_in_last_stage && reads_what_it_replaces(program_, load, update) ? Overlap::same_element : Overlap::any;
  }

  void renumber(std::vector<Step>& steps, std::vector<Kernel>& kept) {
    for (Step& step : steps) {
      for (Block& block : blocks_of(step)) renumber(block.steps, kept);
      if (auto* const launch = std::get_if<Launch>(&step.action)) {
        kept.push_back(std::move(plan_.kernels[launch->kernel]));
        launch->kernel = kept.size() - 1;
      }
    }
  }

  Plan& plan_;
  ir::Program& program_;
  ir::Graph& graph_;
};

}  // namespace

bool reads_what_it_replaces(const ir::Program& program, const ir::Node& load, const ir::Update& update) {
  return load.array() == update.base && !load.has_edges() &&
         std::ranges::all_of(std::views::iota(std::size_t{0}, update.step.size()),
                             [&](std::size_t axis) { return distance_along(program, load, update, axis) == 0; });
}

void fuse_updates(Plan& plan) { UpdateFuser(plan).run(); }

}  // namespace weft::compiler
