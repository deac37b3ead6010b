// A datapath, before it is cut into clock cycles.
//
// It is an expression graph that one element passes through on each cycle. A `variable` node reads the Source of that
// number, and a `load` reads the Bank of that number at the row that its operand gives. There are no `index` nodes, and
// no loops once `flatten` has run. The operations are those that `legalise` leaves.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "ir/program.hpp"

namespace weft::fpga {

/// A register that the host sets before a run.
struct Register {
  std::size_t number;
};

/// Where the scan is along one of its axes, as an int32.
struct Position {
  std::size_t axis;
};

/// Whether the scan is at its end.
struct Last {};

/// A field of the beat (one AXI-Stream transfer) that a stream gives for this position.
struct Field {
  std::size_t stream;
  std::size_t field;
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

using Source = std::variant<Register, Position, Last, Field, Tap, FirstPass, State>;

/// A copy of one field of each row of a table. Each reader has its own, so all can read in one cycle.
struct Bank {
  std::size_t table;
  std::size_t field;
};

struct Circuit {
  ir::Graph graph;
  std::vector<Source> sources;
  std::vector<Bank> banks;

  std::vector<ir::Expr> results;  // The fields of the output.
  ir::Expr is_kept{};             // False while the taps fill.
  ir::Expr is_last{};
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
    all.insert(all.end(), {is_kept, is_last});
    return all;
  }
};

}  // namespace weft::fpga
