// The hardware of each operation: its latency and its Verilog.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/graph.hpp"

namespace weft::fpga {

/// In bits. A bool has one.
int width_of(DType type);

/// The value with zeros above its width.
inline ir::Bits lowest_bits(DType type, ir::Bits value) { return value & ~ir::Bits{0} >> (64 - width_of(type)); }

/// "[31:0] ", or nothing for one bit.
std::string bit_range(std::size_t width);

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

struct Operation {
  ir::Op op;
  DType from;  // The type of the last operand.
  DType to;

  bool operator==(const Operation&) const = default;
};

/// The same, for any operands.
Hardware hardware_for(const Operation& operation);

/// The Verilog that declares the signal `name`, of that type, and drives it with the result.
std::string instantiate(const Hardware& hardware, DType type, const std::string& name,
                        const std::vector<std::string>& operands, std::string_view clock = "clock");

/// For any node of a circuit.
int latency_of(const ir::Graph& graph, ir::Expr expr);

}  // namespace weft::fpga
