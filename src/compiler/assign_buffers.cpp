// A block owns the arrays that its steps define and those that it is handed: a loop's body the carried ones, and an arm
// those that the branch is the last to read. Liveness is found from the last step to the first. An array can pass its
// memory on if the block owns it and it is not live afterwards. Constants have no owner, nor have inputs unless they
// are donated.
#include "compiler/assign_buffers.hpp"

#include <algorithm>
#include <set>

namespace weft::compiler {
namespace {

using ir::ArrayId;
using ArraySet = std::set<ArrayId>;

class BufferAssigner {
 public:
  explicit BufferAssigner(Plan& plan) : plan_(plan), program_(plan.program) {}

  void run() {
    Block top{std::move(plan_.steps)};
    ArraySet outputs;
    for (const ir::Output& output : program_.outputs) outputs.insert(output.array);
    ArraySet donated;
    for (const ArrayId input : ir::inputs_of(program_)) {
      if (std::get<ir::Input>(program_.definition_of(input).operation).is_donated) donated.insert(input);
    }
    assign(top, donated, outputs);
    plan_.steps = std::move(top.steps);
  }

 private:
  // The step's operands whose memory it takes over, as pointers so that they can be redirected to copies.
  std::vector<ArrayId*> taken_by(Step& step) {
    std::vector<ArrayId*> taken;
    if (auto* loop = std::get_if<Loop>(&step.action)) {
      for (ArrayId& initial : loop->initial) taken.push_back(&initial);
    } else if (const auto* launch = std::get_if<Launch>(&step.action)) {
      if (!plan_.kernels[launch->kernel].stages.empty()) return {};
      auto& collective = plan_.kernels[launch->kernel].collective;
      if (auto* update = std::get_if<ir::Update>(&collective)) taken.push_back(&update->base);
      if (auto* update = std::get_if<ir::UpdateAt>(&collective)) taken.push_back(&update->base);
    }
    return taken;
  }

  // Returns a step that copies `array`, and redirects `array` to the copy.
  Step copy_step(ArrayId& array) {
    const ir::Shape shape = program_[array].shape;
    const ArrayId from = array;
    array = program_.define_map({program_.load(from, program_.identity(shape))}, shape)[0];
    return {Copy{array, from}, {from}};
  }

  void assign(Block& block, const ArraySet& handed, ArraySet live = {}) {
    ArraySet owned = handed;
    for (const Step& step : block.steps) {
      for (const ArrayId result : results_of(plan_, step)) owned.insert(result);
    }
    for (ArrayId& yield : block.yields) {
      if (!owned.contains(yield) || live.contains(yield)) block.steps.push_back(copy_step(yield));
      live.insert(yield);
    }

    std::vector<Step> done;
    while (!block.steps.empty()) {
      Step& step = done.emplace_back(std::move(block.steps.back()));
      block.steps.pop_back();
      const auto dies = [&](ArrayId array) { return owned.contains(array) && !live.contains(array); };
      ArraySet ending;
      for (const std::vector<ArrayId>& arrays : {step.reads, results_of(plan_, step)})
        std::ranges::copy_if(arrays, std::inserter(ending, ending.end()), dies);
      // A fused update may read the base that it takes over, and needs no Copy of one that it cannot.
      if (const auto* launch = std::get_if<Launch>(&step.action)) {
        Kernel& kernel = plan_.kernels[launch->kernel];
        const std::optional<ArrayId> base = kernel.stages.empty() ? std::nullopt : base_of(kernel);
        if (base && ending.erase(*base) == 0) kernel.writing = Writing::to_new_array;
      }
      std::vector<ArrayId> copied;
      for (ArrayId* taken : taken_by(step)) {
        if (dies(*taken) && std::ranges::count(step.reads, *taken) == 1) {
          ending.erase(*taken);
          continue;
        }
        const auto read = std::ranges::find(step.reads, *taken);
        copied.push_back(*taken);
        block.steps.push_back(copy_step(*taken));
        *read = *taken;
      }
      // The Copy becomes the last use of its source, unless the step still reads the source too.
      for (const ArrayId source : copied) {
        if (std::ranges::count(step.reads, source) == 0) ending.erase(source);
      }
      assign_blocks(step, ending);
      step.last_uses = {ending.begin(), ending.end()};
      live.insert(step.reads.begin(), step.reads.end());
    }
    block.steps = {std::make_move_iterator(done.rbegin()), std::make_move_iterator(done.rend())};
    std::ranges::set_difference(handed, live, std::back_inserter(block.unused));
  }

  // Arrays whose last use is a branch become its arms' to release or reuse, so they are removed from `ending`.
  void assign_blocks(Step& step, ArraySet& ending) {
    if (auto* loop = std::get_if<Loop>(&step.action))
      return assign(loop->body, {loop->carried.begin(), loop->carried.end()});
    if (!std::holds_alternative<Branch>(step.action)) return;
    ArraySet handed;
    for (const ArrayId array : step.reads) {
      if (ending.erase(array) > 0) handed.insert(array);
    }
    for (Block& arm : blocks_of(step)) assign(arm, handed);
  }

  Plan& plan_;
  ir::Program& program_;
};

}  // namespace

void assign_buffers(Plan& plan) { BufferAssigner(plan).run(); }

}  // namespace weft::compiler
