// A stage with its arrays reduced to addresses: the last form before LLVM.
#pragma once

#include <vector>

#include "backends/cpu/codegen/signature.hpp"
#include "backends/cpu/codegen/target.hpp"

namespace weft::cpu {

/// The expressions are in a graph of their own, in which a variable is a place in the arguments, and a load names an
/// operand and has three parts that add up to an offset in elements.
struct FlatStage {
  enum AddressPart : std::uint8_t { same_in_all_lanes, by_lane, constant };

  /// Values that lie side by side in memory, one for each position of the unrolled axes after the lane axis.
  struct Store {
    ir::Expr place;  // A load that tells the first one's address.
    std::vector<ir::Expr> values;
  };

  ir::Graph graph;
  std::vector<Store> stores;
  Signature signature;
  int rank = 0;
  bool may_stream = false;
  bool is_small = false;  // It has so few elements that the masked loop alone will do.
};

FlatStage flatten_stage(const ir::Program& program, const compiler::Kernel& kernel, std::size_t stage,
                        const Layout& layout);

}  // namespace weft::cpu
