#include "compiler/merge_stages.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "compiler/fuse.hpp"
#include "compiler/measure.hpp"
#include "ir/traverse.hpp"

namespace weft::compiler {
namespace {

constexpr std::size_t max_merged_results = 4;

struct Candidate {
  Stage stage;
  std::set<ir::ArrayId> reads;
  std::set<ir::ArrayId> streams;  // What it reads at a position that moves with the index.
  std::int64_t size;

  Candidate(const ir::Graph& graph, Stage from) : stage(std::move(from)), size(code_size(graph, stage.values)) {
    for (const ir::Expr load : ir::find_all(graph, stage.values, ir::Op::load)) {
      reads.insert(graph[load].array());
      if (graph[load].axes != 0) streams.insert(graph[load].array());
    }
  }

  bool feeds(const Candidate& later) const {
    return std::ranges::any_of(stage.results, [&](ir::ArrayId result) { return later.reads.contains(result); });
  }

  // The merged stage covers what both need, so their halos must overlap.
  bool suits(const Candidate& other) const {
    const auto alike = [](const Halo& a, const Halo& b) {
      return a.tile_axis == b.tile_axis && a.low <= b.high && b.low <= a.high;
    };
    return stage.shape == other.stage.shape && std::ranges::equal(stage.halo, other.stage.halo, alike) &&
           size + other.size <= max_stage_size &&
           stage.results.size() + other.stage.results.size() <= max_merged_results &&
           std::ranges::any_of(streams, [&](ir::ArrayId array) { return other.streams.contains(array); });
  }

  void absorb(const Candidate& other) {
    stage.results.insert(stage.results.end(), other.stage.results.begin(), other.stage.results.end());
    stage.values.insert(stage.values.end(), other.stage.values.begin(), other.stage.values.end());
    for (std::size_t axis = 0; axis < stage.halo.size(); ++axis) {
      stage.halo[axis].low = std::min(stage.halo[axis].low, other.stage.halo[axis].low);
      stage.halo[axis].high = std::max(stage.halo[axis].high, other.stage.halo[axis].high);
    }
    reads.insert(other.reads.begin(), other.reads.end());
    size += other.size;
  }
};

}  // namespace

void merge_stages(const ir::Graph& graph, Kernel& kernel) {
  if (kernel.stages.size() < 3) return;
  Stage last = std::move(kernel.stages.back());
  kernel.stages.pop_back();

  std::vector<Candidate> merged;
  for (Stage& stage : kernel.stages) {
    Candidate next(graph, std::move(stage));
    // A stage can merge only with one that comes after all the stages that it reads.
    const auto barrier =
        std::ranges::find_if(std::views::reverse(merged), [&](const Candidate& each) { return each.feeds(next); });
    const auto partner =
        std::find_if(merged.rbegin(), barrier, [&](const Candidate& each) { return each.suits(next); });
    if (partner == barrier) {
      merged.push_back(std::move(next));
    } else {
      partner->absorb(next);
    }
  }
  kernel.stages.clear();
  for (Candidate& each : merged) kernel.stages.push_back(std::move(each.stage));
  kernel.stages.push_back(std::move(last));
}

}  // namespace weft::compiler
