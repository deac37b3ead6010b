#include "compiler/plan.hpp"

namespace weft::compiler {
namespace {

template <class BlockType, class StepType>
std::span<BlockType> blocks_in(StepType& step) {
  if (auto* loop = std::get_if<Loop>(&step.action)) return {&loop->body, 1};
  if (auto* branch = std::get_if<Branch>(&step.action)) return branch->arms;
  return {};
}

}  // namespace

std::optional<ir::ArrayId> base_of(const Kernel& kernel) {
  if (kernel.writing == Writing::to_new_array) return std::nullopt;
  if (const auto* update = std::get_if<ir::Update>(&kernel.collective)) return update->base;
  if (const auto* update = std::get_if<ir::UpdateAt>(&kernel.collective)) return update->base;
  return std::nullopt;
}

std::span<Block> blocks_of(Step& step) { return blocks_in<Block>(step); }
std::span<const Block> blocks_of(const Step& step) { return blocks_in<const Block>(step); }

std::vector<ir::Expr> expressions_of(const Step& step) {
  if (const auto* let = std::get_if<ir::Let>(&step.action)) return {let->value};
  if (const auto* check = std::get_if<Check>(&step.action)) return ir::expressions_of(*check);
  return {};
}

const Band* band_from(const Plan& plan, const Step& step) {
  const auto* const launch = std::get_if<Launch>(&step.action);
  if (launch == nullptr || plan.schedule.kernels.empty()) return nullptr;
  const std::optional<Band>& band = plan.schedule.kernels[launch->kernel].band;
  return band ? &*band : nullptr;
}

std::vector<ir::ArrayId> results_of(const Plan& plan, const Step& step) {
  using Arrays = std::vector<ir::ArrayId>;
  return std::visit(
      ir::Overloaded{[&](const Launch& launch) { return plan.kernels[launch.kernel].results; },
                     [](const Copy& copy) { return Arrays{copy.to}; },
                     [](const Factorise& factorise) { return factorise.results; },
                     [](const Loop& loop) {
                       Arrays all = loop.results;
                       all.insert(all.end(), loop.joined.begin(), loop.joined.end());
                       return all;
                     },
                     [](const Branch& branch) { return branch.results; }, [](const auto&) { return Arrays(); }},
      step.action);
}

}  // namespace weft::compiler
