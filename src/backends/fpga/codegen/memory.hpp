// Arrays in a design's one memory. Each element takes a word, and an array's elements lie in row-major order.
#pragma once

#include <functional>
#include <span>

#include "ir/program.hpp"

namespace weft::fpga {

/// What a load of the memory itself names as its array. Its one operand is the address.
constexpr auto whole_memory = static_cast<ir::ArrayId>(~std::uint32_t{0});

/// Where an array starts, as an int64 that all elements share.
using AddressOf = std::function<ir::Expr(ir::ArrayId)>;

/// An element's address, as a uint32. It needs no legalising.
ir::Expr address_at(ir::Graph& graph, ir::Expr start, std::span<const ir::Expr> shape,
                    std::span<const ir::Expr> position);

/// The load with its edge rules as arithmetic, on a load of the memory. An address out of range does no harm.
ir::Expr load_from_memory(ir::Program& program, ir::Expr load, const AddressOf& address_of);

}  // namespace weft::fpga
