#include "runtime/shards/explain.hpp"

#include <fmt/format.h>

#include <ranges>

#include "base/text.hpp"
#include "compiler/explain.hpp"
#include "ir/print.hpp"
#include "runtime/shards/sharding.hpp"

namespace weft::runtime {
namespace {

using ir::ArrayId;
using Method = Sharding::Method;

// Goes through the steps as a run would, with layouts in place of arrays.
class ShardExplainer {
 public:
  ShardExplainer(ShardedPlan& plan, const ClusterTraits& traits)
      : plan_(plan),
        program_(plan.plan().program),
        traits_(traits),
        partitioner_(traits.ranks, bar_for_two_axes(plan.plan())),
        layouts_(program_.arrays.size()),
        sharder_(program_, traits, 0, partitioner_, frame_,
                 [this](ArrayId array) -> const SharedLayout& { return layouts_[slot(array)]; }) {}

  std::string operator()(const std::vector<Argument>& arguments) {
    Ports ports;
    plan_.prepared().binder.bind(arguments, frame_, ports);
    std::string text;
    for (const ArrayId array : plan_.prepared().binder.given()) {
      place(array, sharder_.resting_layout(array, measure(array)));
      if (!layouts_[slot(array)]->is_replicated())
        text += fmt::format("{} is {}\n", name(array), describe(*layouts_[slot(array)]));
    }
    return fmt::format("on {} ranks\n{}", traits_.ranks, ir::indented(text + describe(plan_.plan().steps)));
  }

 private:
  std::string name(ArrayId array) const { return ir::array_name(program_, array); }
  std::string bytes(ArrayId array, std::int64_t elements) const {
    return format_bytes(elements * size_of(program_[array].type));
  }

  Extents measure(ArrayId array) const {
    Extents extents;
    for (const ir::Expr extent : program_[array].shape)
      extents.push_back(std::max<std::int64_t>(ir::evaluate_size(program_.graph, extent, frame_), 0));
    return extents;
  }

  void place(ArrayId array, const SharedLayout& layout) {
    std::ranges::copy(layout->extents, frame_.arrays[slot(array)].extents.begin());
    layouts_[slot(array)] = layout;
  }

  void hand_over(std::span<const ArrayId> to, std::span<const ArrayId> from) {
    std::vector<SharedLayout> layouts;
    for (const ArrayId array : from) layouts.push_back(layouts_[slot(array)]);
    for (std::size_t k = 0; k < to.size(); ++k) {
      place(to[k], layouts[k]);
      set_free_extents(program_, to[k], layouts[k]->extents, frame_);
    }
  }

  static std::string describe(const Layout& layout) {
    if (layout.is_replicated()) return "replicated";
    std::vector<std::string> splits;
    for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
      std::set<Range> ranges;
      for (const std::optional<Box>& shard : layout.shards) {
        if (shard) ranges.insert((*shard)[axis]);
      }
      if (ranges.size() > 1) splits.push_back(fmt::format("in {} on axis {}", ranges.size(), axis));
    }
    if (splits.empty()) return "on one rank";
    return fmt::format("split {} of {}", fmt::join(splits, " and "), format_extents(layout.extents));
  }

  std::string describe(const Sharding::Input& input) const {
    constexpr std::array kinds{"", "halo exchange", "all-gather", "all-to-all"};
    return fmt::format("{} of {}: {}\n", kinds.at(ir::slot(input.transfer.kind)), name(input.array),
                       bytes(input.array, input.transfer.most_received));
  }

  std::string describe_join(const compiler::Kernel& kernel, const Sharding& sharding) const {
    const ArrayId result = kernel.results[0];
    const std::string own = bytes(result, volume_of(sharding.result->of(0).value_or(Box{Range()})));
    switch (sharding.method) {
      case Method::reduce:
      case Method::scatter: return fmt::format("all-reduce of {}: {}\n", name(result), own);
      case Method::scan: return "exclusive scan of the totals of subtrees\n";
      case Method::select: return "all-reduce of a histogram for each digit\n";
      case Method::sort: return fmt::format("all-reduce of a histogram for each digit, and all-to-all: {}\n", own);
      case Method::fourier: return fmt::format("four steps, with three all-to-alls: {} each\n", own);
      case Method::compact: return "all-gather of the counts\n";
      case Method::lookup: return fmt::format("look-up on the ranks that have the elements: {}\n", own);
      default: return "";
    }
  }

  std::string describe(ShardKernel& kernel, const std::string& title) {
    const Sharding& sharding = sharder_(kernel);
    std::string text;
    if (sharding.method == Method::in_steps) {
      for (ShardKernel& step : kernel.steps) text += describe(step, ir::list_arrays(program_, step.kernel.results));
      return fmt::format("{} is taken apart\n{}", title, ir::indented(text));
    }
    for (const Sharding::Input& input : sharding.inputs) {
      if (input.transfer.kind != Transfer::Kind::none) text += describe(input);
      if (input.is_kept) place(input.array, replicated(measure(input.array)));
    }
    text += describe_join(kernel.kernel, sharding);
    if (sharding.method == Method::update) place(sources_of(kernel.kernel)[0], sharding.result);
    for (const ArrayId result : kernel.kernel.results)
      place(result, sharding.method == Method::compact ? replicated(measure(result)) : sharding.result);
    return fmt::format("{} is {}\n{}", title, describe(*sharding.work), ir::indented(text));
  }

  // A loop is shown as it is from its second iteration on.
  std::string describe(const compiler::Loop& loop) {
    hand_over(loop.carried, loop.initial);
    std::string text;
    for (int iteration = 0; iteration < 2; ++iteration) {
      text = describe(loop.body.steps);
      hand_over(loop.carried, loop.body.yields);
    }
    hand_over(loop.results, loop.carried);
    for (const ArrayId joined : loop.joined) place(joined, replicated(measure(joined)));
    return fmt::format("in each iteration{}\n{}", loop.host_nest ? ", until every rank runs all of a long loop" : "",
                       ir::indented(text));
  }

  // The second arm comes first, since the first is the one that a loop is in.
  std::string describe(const compiler::Branch& branch) {
    std::string text;
    for (const compiler::Block& arm : std::views::reverse(branch.arms)) {
      if (const std::string steps = describe(arm.steps); !steps.empty())
        text.insert(0, "in one arm\n" + ir::indented(steps));
      hand_over(branch.results, arm.yields);
    }
    return text;
  }

  std::string gather(std::string_view purpose, ArrayId array) const {
    const Layout& layout = *layouts_[slot(array)];
    if (layout.is_replicated()) return "";
    return fmt::format("all-gather of {} {}: {}\n", name(array), purpose,
                       bytes(array, volume_of(whole_box(layout.extents))));
  }

  std::string describe(std::span<const compiler::Step> steps) {
    std::string text;
    for (const compiler::Step& step : steps) {
      std::visit(ir::Overloaded{[&](const compiler::Launch& launch) {
                                  text +=
                                      describe(plan_.kernels[launch.kernel], fmt::format("kernel {}", launch.kernel));
                                },
                                [&](const compiler::Copy& copy) { place(copy.to, layouts_[slot(copy.from)]); },
                                [&](const compiler::Append& append) { text += gather("to append it", append.rows); },
                                [&](const compiler::Factorise& factorise) {
                                  text += gather("for LAPACK", factorise.source);
                                  for (const ArrayId result : factorise.results)
                                    place(result, replicated(measure(result)));
                                },
                                [&](const ir::Let& let) {
                                  if (step.reads.empty())
                                    frame_.variables[slot(let.variable)] =
                                        plan_.prepared().host_code.at(&step).run(frame_, {}, registers_)[0];
                                },
                                [](const compiler::Check&) {}, [&](const auto& region) { text += describe(region); }},
                 step.action);
    }
    return text;
  }

  ShardedPlan& plan_;
  const ir::Program& program_;
  const ClusterTraits& traits_;
  Partitioner partitioner_;
  ir::Frame frame_;
  std::vector<ir::Bits> registers_;
  std::vector<SharedLayout> layouts_;
  Sharder sharder_;
};

}  // namespace

std::string explain(const ir::Program& program, const ClusterTraits& traits, const std::vector<Argument>& arguments) {
  ShardedPlan plan(program);
  return compiler::print(plan.plan()) + ShardExplainer(plan, traits)(arguments);
}

}  // namespace weft::runtime
