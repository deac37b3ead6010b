// The hardware of each operation: its latency and its Verilog.
#pragma once

#include <span>
#include <string>

#include "ir/graph.hpp"

namespace weft::fpga {

/// In bits. A bool has one.
int width_of(DType type);

std::string literal(DType type, ir::Bits value);

struct Hardware {
  int latency = 0;
  /// Either a Verilog expression of $a, $b and $c, followed by `latency` registers, or a library module with the ports
  /// a, b, c and y.
  std::string expression{};
  std::string module{};
  std::string parameters{};
  bool drops_bits = false;  // Whether some bits of $a are unused.
};

/// For an arithmetic node that `legalise` has left.
Hardware hardware_for(const ir::Graph& graph, const ir::Node& node);

/// For any node of a circuit.
int latency_of(const ir::Graph& graph, ir::Expr expr);

}  // namespace weft::fpga
