// A datapath, before it is cut into clock cycles.
//
// It is an expression graph that one element passes through on each cycle. A `variable` node reads the Source of that
// number, and each `load` is a port of the memory, whose operand is the address. There are no `index` nodes, and no
// loops once `flatten` has run. The operations are those that `legalise` leaves.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "ir/program.hpp"

namespace weft::fpga {

/// One of the core's arguments, which the sequencer sets before a run.
struct Register {
  std::size_t number;
};

/// Where the scan is along one of its axes, as an int32.
struct Position {
  std::size_t axis;
};

/// The value that `of` had `steps` positions earlier along an axis of the scan. On outer axes `steps` is 1.
struct Tap {
  ir::Expr of;
  std::size_t axis;
  std::int64_t steps;

  auto operator<=>(const Tap&) const = default;
};

/// Whether this is the element's first pass through the pipeline. Loops take several.
struct FirstPass {};

/// The value that `next` had in the element's previous pass.
struct State {
  ir::Expr next;
};

using Source = std::variant<Register, Position, Tap, FirstPass, State>;

struct Circuit {
  ir::Graph graph;
  std::vector<Source> sources;

  std::vector<ir::Expr> results;  // The enable, the address and the value of each write.
  ir::Expr is_kept{};             // False while the taps fill.
  /// With loops: whether the element needs another pass. The results are valid once this is false.
  std::optional<ir::Expr> again{};

  ir::Expr add(const Source& source, DType type) {
    sources.push_back(source);
    return graph.variable(static_cast<ir::VariableId>(sources.size() - 1), type);
  }

  /// The node's source, if it has one of this kind.
  template <class Kind>
  const Kind* source_of(ir::Expr expr) const {
    return graph[expr].op == ir::Op::variable ? std::get_if<Kind>(&sources[graph[expr].payload]) : nullptr;
  }

  /// Whether the value is constant during a run.
  bool is_fixed(ir::Expr expr) const { return graph[expr].op == ir::Op::constant || source_of<Register>(expr); }

  std::vector<ir::Expr> outputs() const {
    std::vector<ir::Expr> all = results;
    all.push_back(is_kept);
    return all;
  }
};

}  // namespace weft::fpga
