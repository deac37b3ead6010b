// A contraction is a batch of matrix products, once its labels are sorted by which of the arrays have them.
#include <algorithm>

#include "backends/cpu/gemm/product.hpp"
#include "backends/cpu/run/collectives.hpp"

namespace weft::cpu {
namespace {

template <class T>
void contract_as(const ir::Contract& contract, const WholeArrays& on) {
  struct Label {
    std::int64_t extent = 1;
    gemm::Axes::Strides strides{};
  };
  std::array<Label, 2 * ir::max_rank> labels{};
  const auto note = [&](gemm::Side side, ir::ArrayId array, const auto& label_of) {
    const Point& extents = on.frame[array].extents;
    const Point strides = dense_strides(extents, on.rank(array));
    for (std::size_t axis = 0; axis < on.rank(array); ++axis) {
      if (extents[axis] == 1) continue;
      labels.at(label_of(axis)).extent = extents[axis];
      labels.at(label_of(axis)).strides.at(side) += strides[axis];
    }
  };
  const ir::ArrayId result = on.compiled.kernel.results[0];
  for (const gemm::Side side : {gemm::left, gemm::right})
    note(side, contract.operands.at(side), [&](std::size_t axis) { return contract.labels.at(side)[axis]; });
  note(gemm::result, result, std::identity());
  if (std::ranges::count(labels, 0, &Label::extent) > 0)
    return void(std::fill_n(on.result<T>(), on.count(result, 0, on.rank(result)), T{}));

  gemm::Product<T> product{on.elements<T>(contract.operands[0]), on.elements<T>(contract.operands[1]), on.result<T>()};
  for (const auto& [extent, strides] : labels) {
    gemm::Axes& axes = strides[gemm::result] == 0  ? product.depth
                       : strides[gemm::right] == 0 ? product.rows
                       : strides[gemm::left] == 0  ? product.columns
                                                   : product.batch;
    axes.add(extent, strides);
  }
  gemm::multiply(product, on.compiled.processor, on.workers);
}

}  // namespace

void launch(const ir::Contract& contract, const WholeArrays& on) {
  on.type(contract.operands[0]) == DType::float32 ? contract_as<float>(contract, on)
                                                  : contract_as<double>(contract, on);
}

}  // namespace weft::cpu
